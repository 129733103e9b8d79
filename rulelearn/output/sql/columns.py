"""Rules about a column as one SQL expression, laid out with a line for each rule."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cache

from sqlglot import exp

from rulelearn.language.conditions import Condition
from rulelearn.language.rules import RuleSet
from rulelearn.language.words import name_text
from rulelearn.output.expected import columns_tested_for, expected_types, reachable
from rulelearn.output.sql.conditions import Writer
from rulelearn.output.sql.dialects import Dialect, Sql, all_of, comment
from rulelearn.output.sql.guards import guard

_TYPE_WORDS = {"text": "text", "number": "number", "date": "date or timestamp", "any": "any type"}


def column_sql(rule_set: RuleSet, dialect: Dialect, table: str | None) -> str:
    """A comment that states each column's type, then the expression or a SELECT around it."""
    types = expected_types(rule_set)
    dialect.check_names(types, "columns")
    writer = Writer(dialect, types, columns_tested_for(rule_set, dialect.is_truth))
    check = guard(writer)
    lines = list(_expression(rule_set, writer, check))
    if table is not None:
        lines[-1] += f" AS {prediction_name(types)}"
        source = dialect.text(dialect.table(table))
        lines = ["SELECT", "  *,", *(f"  {line}" for line in lines), f"FROM {source}"]
    return "\n".join([comment(_heading(rule_set, writer, check is not None)), *lines])


def prediction_name(columns: Iterable[str]) -> str:
    """What to call the added column, beside these."""
    name, taken = "prediction", set(map(str.lower, columns))
    while name in taken:
        name += "_"
    return name


def _heading(rule_set: RuleSet, writer: Writer, is_guarded: bool) -> list[str]:
    lines = [f"Predicts {name_text(rule_set.target or 'nothing')}, in {writer.dialect.title}."]
    if writer.types:
        lines[0] += " Expects these columns, with NULL for a missing value:"
    for name, type_ in writer.types.items():
        is_either = name in writer.maybe_boolean
        lines.append(f"  {name_text(name)}: {_TYPE_WORDS[type_]}{' or Boolean' * is_either}")
    if is_guarded:
        lines.append("The first WHEN stops the query at NaN, or at a cell of another type.")
    return lines


def _expression(rule_set: RuleSet, writer: Writer, check: Sql | None) -> Iterator[str]:
    text, outcome = writer.dialect.text, writer.outcomes(rule_set)
    rules, default = reachable(rule_set)
    last = text(outcome(default) if default else exp.Null())
    if not rules and check is None:
        yield last
        return

    @cache
    def written(condition: Condition) -> str:
        # A large tree repeats few conditions many times, and sqlglot is slow to write one.
        sql = writer.holds(condition)
        return text(exp.Paren(this=sql) if isinstance(sql, exp.Or) else sql)

    yield "CASE"
    if check is not None:
        yield f"  WHEN {text(check)} THEN NULL"
    for rule in rules:
        test = all_of(exp.Var(this=written(condition)) for condition in rule.conditions)
        yield f"  WHEN {text(test)} THEN {text(outcome(rule))}"
    if default:
        yield f"  ELSE {last}"
    yield "END"
