"""A database's table as rules see it: each cell means what it would in memory."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Literal

from sqlglot import exp

from rulelearn.data.reading import Reading
from rulelearn.data.table import Numbers, Series, Table
from rulelearn.databases.database import Database, Query
from rulelearn.output.expected import Type
from rulelearn.output.sql.conditions import Writer
from rulelearn.output.sql.dialects import Sql, call, case, cast, is_null

HEAD_ROWS = 5000

_SPELLINGS: dict[Type, str] = {
    "number": "^[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]+)?$",
    "date": "^[0-9]{4}-[0-9]{2}-[0-9]{2}([ T][0-9].*)?$",
}

_text = exp.Literal.string


@dataclass
class View:
    """`spelt` are the columns of text that are read as numbers or as dates."""

    database: Database
    spelt: dict[str, Type] = field(default_factory=dict)

    def type_of(self, name: str) -> Type:
        held = self.database.fields[name].held
        natural: Type = (
            "number" if held in ("whole", "real") else "date" if held == "date" else "text"
        )
        return self.spelt.get(name, natural)

    def cell(self, name: str) -> Sql:
        """A number, a date or text; NULL for NaN."""
        known, held = self.database.fields[name]
        column = self.database.dialect.column(known)
        match held:
            case "whole":
                return column
            case "real":
                return call("NULLIF", self.database.double(column), cast(_text("NaN"), "DOUBLE"))
            case "date":
                return cast(column, "DATE")
            case "boolean":
                truths = [(is_null(column.copy()), exp.Null()), (column, _text("True"))]
                return case(truths, _text("False"))
        text = cast(column, "TEXT")
        return self._parsed(name, call("TRIM", text)) if name in self.spelt else text

    def _parsed(self, name: str, text: Sql) -> Sql:
        """A word such as `unknown` is missing. Any other spelling with a digit stops the query."""
        kind, dialect = self.spelt[name], self.database.dialect
        sql_type = "DOUBLE" if kind == "number" else "DATE"
        plain = (
            text.copy() if kind == "number" else call("LEFT", text.copy(), exp.Literal.number(10))
        )
        cure = f"column {name!r} must be cast to a {kind} in the source, since it holds "
        message = exp.DPipe(this=dialect.literal(cure), expression=text.copy())
        stop = {"duckdb": "ERROR", "spark": "RAISE_ERROR"}.get(dialect.name)
        patterns = _SPELLINGS[kind], "[0-9]"
        tests = (exp.RegexpLike(this=text.copy(), expression=_text(p)) for p in patterns)
        results = plain, call(stop, message) if stop else message
        return case(zip(tests, (cast(result, sql_type) for result in results), strict=True))

    def writer(self, names: dict[str, str]) -> Writer:
        """For rules that call the table's columns (the values) by these names (the keys)."""
        types = {alias: self.type_of(name) for alias, name in names.items()}
        cells = {alias: self.cell(name) for alias, name in names.items()}
        return Writer(self.database.dialect, types, cells=cells)

    def sql(self, name: str) -> str:
        return self.database.dialect.text(self.cell(name))

    def value(self, name: str) -> str:
        """SQL for a cell to group by or to compute with: trimmed text, a double or a date."""
        value = self.writer({name: name}).value(name)
        is_number = self.type_of(name) == "number"
        return self.database.dialect.text(cast(value, "DOUBLE") if is_number else value)

    def table(
        self,
        names: Sequence[str],
        reading: Reading,
        where: str | None = None,
        limit: int | None = None,
    ) -> Table:
        """Some columns of some rows, typed as a file's would be."""
        query = Query([self.sql(name) for name in names] or ["1"], where=where, limit=limit)
        cells = self.database.fetch(query)
        return replace(cells, names=list(names), declared=self.database.declared).table(reading)

    def learn_spellings(self, table: Table) -> None:
        """From now on, read as numbers or dates the text that was typed so in these rows."""
        for column in table.columns:
            if self.type_of(column.name) == "text":
                self.spelt |= {column.name: kind} if (kind := order_of(column)) else {}


def order_of(column: Series) -> Literal["number", "date"] | None:
    """Whether a column holds numbers or dates, even as categories."""
    if isinstance(column, Numbers):
        return "date" if column.are_dates else "number"
    if not column.values or any(isinstance(value, str) for value in column.values):
        return None
    return "date" if isinstance(column.values[0], date) else "number"
