"""What is particular to SQL for rules about a column. `test_exports` runs it against `predict`."""

import math
import sqlite3

import duckdb
import pandas as pd
import pyarrow.parquet
import pytest
import sqlglot
from hypothesis import assume, given, settings

import rulelearn
from rulelearn.databases import choices
from rulelearn.engine.cover import deciding_rule
from rulelearn.language.rules import RuleSet
from rulelearn.output.expected import columns_tested_for, expected_types
from rulelearn.output.sql import to_sql
from rulelearn.output.sql.conditions import Writer
from rulelearn.output.sql.dialects import DIALECTS
from tests.output.export_cases import cases
from tests.output.export_judges import fill

RULES = "IF outlook = sunny AND humidity > 77.5 THEN play = no\nELSE play = yes"


def test_the_text_states_the_types_and_has_a_line_for_each_rule():
    lines = rulelearn.parse(RULES).export("sql", dialect="postgres").splitlines()
    assert [line.strip() for line in lines[1:3]] == ["outlook: text", "humidity: number"]
    assert lines[-3:] == [
        """  WHEN TRIM("outlook") = 'sunny' AND "humidity" > 77.5 THEN 'no'""",
        "  ELSE 'yes'",
        "END",
    ]


def test_the_output_is_an_expression(run, write):
    sql = run("convert", write("m.rules", RULES), "--as", "sql").stdout
    rows = "SELECT 'sunny' AS outlook, 80 AS humidity"
    assert duckdb.sql(f"SELECT {sql} FROM ({rows}) WHERE ({sql}) = 'no'").fetchall() == [("no",)]


@settings(max_examples=25)
@given(case=cases)
def test_every_dialect_parses_back_with_the_same_names(case):
    for dialect in DIALECTS:
        if dialect == "bigquery" and "a.b" in case.kinds:  # None of its columns has a dot.
            continue
        query = sqlglot.parse_one(case.model.export("sql", dialect=dialect, table="s.t"), dialect)
        assert {column.name for column in query.find_all(sqlglot.exp.Column)} <= {*case.model.kinds}
        assert [(t.db, t.name) for t in query.find_all(sqlglot.exp.Table)] == [("s", "t")]


@pytest.mark.parametrize("dialect", ["bigquery", "snowflake"])
@settings(max_examples=15)
@given(case=cases)
def test_a_hosted_dialect_means_the_same_when_translated_for_duckdb(dialect, case):
    assume("a.b" not in case.kinds)
    connection = duckdb.connect(config={"threads": 1})
    fill(connection, "duckdb", "t", case.kinds, (row.values() for row in case.rows))
    (query,) = sqlglot.transpile(case.model.export("sql", dialect=dialect), dialect, "duckdb")
    case.check([said for (said,) in connection.execute(f"SELECT {query} FROM t").fetchall()])


def test_duckdb_reads_a_data_frame_as_predict_does():
    frame = pd.DataFrame(
        {"c": pd.Categorical(["a", " b", None]), "b": [True, False, True], "x": [1.5, None, 3]}
    )
    model = rulelearn.parse("IF c = b AND b = False THEN y = True\nIF x > 2 THEN y = False")
    query = f"SELECT {model.export('sql')} FROM t"
    found = [said for (said,) in duckdb.from_df(frame).query("t", query).fetchall()]
    assert found == model.predict(frame).tolist() == [None, True, False]


def test_duckdb_stops_at_a_nan_that_parquet_statistics_leave_out(tmp_path):
    pyarrow.parquet.write_table(pyarrow.table({"x": [1.0, math.nan, 7.0]}), tmp_path / "a.parquet")
    query = rulelearn.parse("IF x > 5 THEN y = a").export("sql", table="t")
    with pytest.raises(duckdb.Error, match="expect"):
        duckdb.read_parquet(str(tmp_path / "a.parquet")).query("t", query).fetchall()


def test_spark_is_given_no_variable_to_substitute():
    assert "${" not in rulelearn.parse('IF a = "${x}" THEN y = b').export("sql", dialect="spark")


@settings(max_examples=20)
@given(case=cases)
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_shared_tests_give_the_prediction_and_the_deciding_rule(case):
    connection, rule_set = duckdb.connect(config={"threads": 1}), case.model.rule_set
    fill(connection, "duckdb", "t", case.kinds, (row.values() for row in case.rows))
    dialect = DIALECTS["duckdb"]
    truths = columns_tested_for(rule_set, dialect.is_truth)
    writer = Writer(dialect, expected_types(rule_set), truths)
    listed = f"{choices.prediction(rule_set, writer)}, {choices.deciding_rule(rule_set, writer)}"
    said, decided = zip(*connection.execute(f"SELECT {listed} FROM t").fetchall(), strict=True)
    case.check(said)
    assert list(decided) == deciding_rule(rule_set, case.model.table(case.columns)).tolist()


def test_operands_suit_a_column_of_another_known_type():
    rule_set = rulelearn.parse('IF doors IN {"2", "4.0", more} THEN y = a').rule_set
    sql = choices.prediction(rule_set, Writer(DIALECTS["duckdb"], {"doors": "number"}))
    found = duckdb.sql(f"SELECT {sql} FROM (VALUES (2), (4)) AS t(doors)").fetchall()
    assert found == [("a",), (None,)]


@pytest.mark.parametrize("words", [("Yes", "No"), ("TRUE", "FALSE"), ("t", "f")])
def test_a_file_whose_answers_duckdb_loads_as_booleans(write, words):
    path = write("a.csv", "a,b,y\n{0},{0},p\n{0},{1},q\n{1},{1},q\n".format(*words))
    model = rulelearn.parse("IF a = {} AND b != {} THEN y = p\nELSE y = q".format(*words))
    rows = duckdb.read_csv(str(path))
    assert str(rows.types[0]) == "BOOLEAN"
    assert rows.query("t", f"SELECT {model.export('sql')} FROM t").fetchall() == [
        (value,) for value in model.predict(path)
    ]


def test_sqlite_heeds_case_in_a_nocase_column_and_stops_at_a_lacking_one():
    connection, model = sqlite3.connect(""), rulelearn.parse("IF c = red THEN y = a\nELSE y = b")
    connection.executescript(
        "CREATE TABLE t (c TEXT COLLATE NOCASE); INSERT INTO t VALUES ('RED'); CREATE TABLE u (d)"
    )
    found = connection.execute(model.export("sql", dialect="sqlite", table="t")).fetchall()
    assert found == [("RED", "b")]
    with pytest.raises(sqlite3.OperationalError, match="no such column: c"):
        connection.execute(model.export("sql", dialect="sqlite", table="u"))


def test_sqlite_stops_at_one_cell_of_text_among_numbers():
    connection = sqlite3.connect("")
    connection.executescript("CREATE TABLE t (x REAL); INSERT INTO t VALUES (1), ('$1,200')")
    query = rulelearn.parse("IF x > 5000 THEN y = a").export("sql", dialect="sqlite", table="t")
    with pytest.raises(sqlite3.OperationalError, match="expect"):
        connection.execute(query).fetchall()


@pytest.mark.parametrize("dialect", ["mysql", "tsql"])
def test_text_gets_a_binary_collation_where_the_default_ignores_case(dialect):
    assert "_bin" in rulelearn.parse(RULES).export("sql", dialect=dialect).lower()


def test_no_rules_give_null():
    assert duckdb.sql(f"SELECT {to_sql(RuleSet(()))}").fetchall() == [(None,)]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (RULES, {"dialect": "postgress"}, "Did you mean 'postgres'"),
        (RULES, {"table": "a..b"}, "no table's name"),
        ("IF a = 1 AND A = 2 THEN y = b", {}, "cannot tell the columns 'a' and 'A' apart"),
        ('IF a = "\\u0000" THEN y = b', {}, "NUL"),
        (f"y = {'sqrt(' * 40}x{')' * 40}", {}, "nests too many"),
    ],
)
def test_refusals(text, options, message):
    with pytest.raises(rulelearn.RulelearnError, match=message):
        rulelearn.parse(text).export("sql", **options)
