"""Stops a query at a cell that is not of its column's type, where the engine would guess.

SQLite, MySQL and Spark compare text such as `$1,200` with a number and say nothing. Others take
NaN for the greatest number.
"""

from __future__ import annotations

from collections.abc import Iterator

from sqlglot import exp

from rulelearn.output.sql.conditions import Writer
from rulelearn.output.sql.dialects import Sql, among, any_of, call, case, cast, compare, number

MESSAGE = "A cell is not of the type that the rules expect of its column"

_text = exp.Literal.string


def guard(writer: Writer) -> Sql | None:
    """A test that is an error on a row with such a cell, and never holds."""
    signs = [sign for name in writer.types for sign in _signs(writer, name)]
    if not signs:
        return None
    wrong = any_of(_merged(signs))
    match writer.dialect.name:
        case "sqlite":  # A bad JSON path is its one error that shows our own words.
            return call("JSON_TYPE", _text("{}"), case([(wrong, _text(MESSAGE))]))
        case "mysql":  # A subquery that stands for one value may not give two rows.
            two_rows = exp.union(exp.select(_text(MESSAGE)), exp.select(_text("")))
            return case([(wrong, exp.Subquery(this=two_rows))])
        case "postgres" | "snowflake":
            return cast(case([(wrong, _text(MESSAGE))]), "BOOLEAN")
        case "spark":
            return case([(wrong, cast(call("RAISE_ERROR", _text(MESSAGE)), "BOOLEAN"))])
    return case([(wrong, call("ERROR", _text(MESSAGE)))])


def _signs(writer: Writer, name: str) -> Iterator[Sql]:
    """Tests that hold of a cell which the engine would misread."""
    dialect, cell = writer.dialect.name, writer.cell(name)
    match writer.types[name], dialect:
        case "number", "sqlite":
            yield compare(_text("text"), "=", call("TYPEOF", cell))
        case "number", "mysql":
            yield compare(call("CHARSET", cell), "!=", _text("binary"))
        case "number", "spark":
            yield compare(_text("string"), "=", call("TYPEOF", cell))
            yield call("ISNAN", writer.cell(name))
        case "number", "duckdb":
            # Parquet's statistics may leave NaN out, and DuckDB then skips a plain ISNAN.
            yield exp.IsNan(this=call("NEXTAFTER", cell, number(0)))
        case "number", "bigquery":
            yield exp.IsNan(this=cell)
        case "number", "postgres" | "snowflake":
            yield compare(_text("NaN"), "=", cast(cell, "DOUBLE"))
        case "date", "sqlite" | "mysql" | "spark":
            yield exp.Not(this=exp.Like(this=cast(cell, "TEXT"), expression=_text("____-__-__%")))


def _merged(signs: list[Sql]) -> Iterator[Sql]:
    """`'x' = a OR 'x' = b` as `'x' IN (a, b)`."""
    equalities = [sign for sign in signs if isinstance(sign, exp.EQ)]
    if equalities:
        yield among(equalities[0].this, [sign.expression for sign in equalities])
    yield from (sign for sign in signs if not isinstance(sign, exp.EQ))
