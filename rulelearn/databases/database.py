"""The little that differs between the engines that hold a table."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeAlias

from rulelearn.data.readers.cells import Cells
from rulelearn.data.table import Kind
from rulelearn.output.sql.dialects import Dialect, Sql, cast

Held: TypeAlias = Literal["whole", "real", "date", "boolean", "text"]
"""How an engine holds a column. Any type that is none of the others is read as its text."""


class Field(NamedTuple):
    """A column, by the name that the engine knows."""

    name: str
    held: Held


@dataclass(frozen=True)
class Query:
    """SQL for each column of a result. With `sums`, rows are grouped by the `columns`."""

    columns: Sequence[str]
    sums: Sequence[str] = ()
    where: str | None = None
    limit: int | None = None


class Database(ABC):
    """One table, which is only ever read. `source` names it in messages."""

    source: str
    dialect: Dialect
    fields: Mapping[str, Field]

    most_cells: float = math.inf
    """How many cells may be fetched at once, however much memory this process has."""

    scans_by_column = False
    """Whether a query on each column costs less than one query on all of them."""

    declared: Mapping[str, Kind] = {}
    """The kinds of the columns that were typed on the way into the engine."""

    notes: Sequence[str] = ()
    """What was changed on the way into the engine."""

    @abstractmethod
    def fetch(self, query: Query) -> Cells:
        """The result in columns `c0`, `c1`…, which the caller names. It lasts until the next."""

    @abstractmethod
    def chance(self, seed: int) -> str:
        """SQL for a number from 0 to 1, random for each row and the same on every run."""

    def double(self, column: Sql) -> Sql:
        """A column that may hold fractions and NaN, in double precision."""
        return cast(column, "DOUBLE")

    def batches(self, rows: int) -> Iterator[Cells]:
        """All the rows as they are, in order, about so many at a time. There is at least one."""
        raise NotImplementedError

    def with_column(self, name: str, sql: str) -> Any:
        """The user's lazy table, with one more column."""
        raise NotImplementedError

    def rows(self, query: Query) -> list[tuple[Any, ...]]:
        """A small result."""
        return self.fetch(query).connection.execute("FROM cells").fetchall()

    def count(self) -> int:
        return int(self.rows(Query([], ["1"]))[0][0] or 0)


def aliased(expressions: Sequence[str]) -> list[str]:
    return [f"{sql} AS c{index}" for index, sql in enumerate(expressions)]


def first_line(error: object) -> str:
    return str(error).strip().partition("\n")[0].rstrip(".")
