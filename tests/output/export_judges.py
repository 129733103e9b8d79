"""Runs each export of a `Case` in the program that it is meant for, and gives what it said."""

import json
import math
import operator
import shutil
import sqlite3
import subprocess
from contextlib import contextmanager
from datetime import date
from tempfile import NamedTemporaryFile

import duckdb
import numpy as np
import pytest

from rulelearn.language.prolog_words import atom_text, value_text
from rulelearn.language.words import read_value

SQL_TYPES = {
    "number": "DOUBLE PRECISION",
    "single": "REAL",
    "whole": "INTEGER",
    "date": "DATE",
    "timestamp": "TIMESTAMP",
    "boolean": "BOOLEAN",
}


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def _literal(cell, dialect):
    if cell is None:
        return "NULL"
    if isinstance(cell, bool) and dialect == "sqlite":
        return str(int(cell))
    return "'" + str(cell).replace("'", "''") + "'"


def fill(connection, dialect, name, kinds, rows):
    """Make a table. Every cell is written as text, for its column to convert."""
    connection.execute(f"DROP TABLE IF EXISTS {quoted(name)}")
    columns = (f"{quoted(column)} {SQL_TYPES.get(kind, 'TEXT')}" for column, kind in kinds.items())
    connection.execute(f"CREATE TABLE {quoted(name)} ({', '.join(columns)})")
    if values := [f"({', '.join(_literal(cell, dialect) for cell in row)})" for row in rows]:
        connection.execute(f"INSERT INTO {quoted(name)} VALUES {', '.join(values)}")


def database(request, dialect):
    if dialect == "postgres":
        return request.getfixturevalue("postgres")
    return duckdb.connect(config={"threads": 1}) if dialect == "duckdb" else sqlite3.connect("")


def sql_judge(connection, dialect):
    def judge(case):
        fill(connection, dialect, "my rows", case.kinds, (row.values() for row in case.rows))
        query = case.model.export("sql", dialect=dialect, table="my rows")
        return [row[-1] for row in connection.execute(query).fetchall()]

    return judge


def python_judge(case):
    module = {}
    exec(case.model.export("python"), module)
    return list(map(module["predict"], case.rows))


def run_prolog(program, goal):
    """What SWI-Prolog prints. A warning, such as of a singleton variable, is a failure."""
    if not shutil.which("swipl"):
        pytest.skip("SWI-Prolog (swipl) is absent")
    with NamedTemporaryFile("w", encoding="utf-8", suffix=".pl") as file:
        file.write(program + "\n")
        file.flush()
        command = ["swipl", "-q", "-f", "none", "-g", goal, "-t", "halt", file.name]
        done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    if done.stderr:
        raise RuntimeError(done.stderr)
    return done.stdout


def prolog_judge(case):
    def term(cell):
        if isinstance(cell, float) and math.isnan(cell):
            return "1.5NaN"
        return value_text(cell if type(cell) in (int, float) else str(cell))

    facts = [
        f"{atom_text(name)}({row}, {term(cell)})."
        for name, cells in case.columns.items()
        for row, cell in enumerate(cells)
        if cell is not None and name in case.model.kinds
    ]
    ask = f"{atom_text(case.model.rule_set.target)}(Row, Value)"
    show = "format(codes(Codes), '~w', [Value]), format(user_output, '[~w]~n', [Codes])"
    main = f"forall(between(0, {len(case.rows) - 1}, Row), ({ask} -> {show} ; writeln([])))"
    program = [case.model.export("prolog"), ":- encoding(utf8).", *facts, f"main :- {main}."]
    said = map(json.loads, run_prolog("\n".join(program), "main").splitlines())
    texts = ["".join(map(chr, found[0])) if found else None for found in said]
    return [float(t) if t and case.model.rule_set.is_quantity else t for t in texts]


@contextmanager
def pmml_judge():
    """JPMML-Evaluator, in a Java process that serves every case."""
    if not shutil.which("java"):
        pytest.skip("Java is absent")
    jpmml = pytest.importorskip("jpmml_evaluator")
    from jpmml_evaluator.py4j import Py4JBackend

    backend = Py4JBackend()

    def judge(case):
        evaluator = jpmml.make_evaluator(case.model.export("pmml").encode(), backend).verify()
        target = evaluator.getTargetFields()[0].getName()
        rows = [{n: str(c) if isinstance(c, date) else c for n, c in r.items()} for r in case.rows]
        return [evaluator.evaluate(row)[target] for row in rows]

    try:
        yield judge
    finally:
        java = Py4JBackend.gateway.java_process
        Py4JBackend.destroyGateway()
        java.kill()
        java.wait()


OPERATORS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "neg": np.negative,
    "min": np.minimum,
    "max": np.maximum,
    "pi": lambda: math.pi,
}


def json_judge(case):
    """Reads the JSON as the descriptions in its schema say to."""
    document = json.loads(case.model.export("json"))
    rules = [*document["rules"], *filter(None, [document["default"]])]

    def conclusion(raw):
        row = {c["name"]: _json_cell(raw[c["name"]], c["type"]) for c in document["columns"]}
        for rule in rules:
            if all(_json_holds(condition, row) for condition in rule["conditions"]):
                said = rule["conclusion"]
                is_class = document["kind"] == "class"
                return _plain(said["value"]) if is_class else _json_value(said["formula"], row)
        return None

    with np.errstate(all="ignore"):
        return list(map(conclusion, case.rows))


def _plain(value):
    return value["date"] if isinstance(value, dict) else value


def _json_cell(cell, type_):
    if cell is None or (text := str(cell).strip(" ")) in ("", "?"):
        return None
    return float(cell) if type_ == "number" else text[:10] if type_ == "date" else text


def _json_holds(test, row):
    if "or" in test:
        return any(all(_json_holds(part, row) for part in branch) for branch in test["or"])
    if "score" in test:
        total = 0
        for vote in test["score"]:
            total += vote["weight"] * _json_holds(vote["condition"], row)
        return OPERATORS[test["operator"]](total, test["value"])
    cell, sign = row[test["column"]], test["operator"]
    if "missing" in sign:
        return (cell is None) == (sign == "is missing")
    if cell is None:
        return test["or_missing"]
    values = list(map(_plain, test.get("values") or [test["value"]]))
    if sign in OPERATORS:
        return OPERATORS[sign](cell, values[0])
    spelt = read_value(cell) if isinstance(cell, str) else cell
    return (cell in values or spelt in values) == (sign in ("=", "in"))


def _json_value(formula, row):
    def applied(name, *parts):
        result = (OPERATORS.get(name) or getattr(np, name))(*parts)
        return result if np.isfinite([result, *parts]).all() else math.nan

    match formula:
        case {"column": name}:
            return math.nan if row[name] is None else row[name]
        case {"function": name, "arguments": arguments}:
            return applied(name, *(_json_value(part, row) for part in arguments))
        case {"first": first, "then": steps}:
            result = _json_value(first, row)
            for step in steps:
                result = applied(step["operator"], result, _json_value(step["operand"], row))
            return result
    return float(formula)
