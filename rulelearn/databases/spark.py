"""Spark: a user's data frame, in its own session."""

from __future__ import annotations

from typing import Any

from py4j.protocol import Py4JError
from pyspark.errors import PySparkException
from pyspark.sql import functions, types

from rulelearn.data.readers.cells import Cells, check_names
from rulelearn.data.readers.duck import connect
from rulelearn.databases.database import Database, Field, Held, Query, aliased, first_line
from rulelearn.errors import RulelearnError
from rulelearn.output.sql.dialects import dialect_named

_HELD: dict[Held, Any] = {
    "whole": types.IntegralType,
    "real": types.FractionalType,
    "date": types.DateType | types.TimestampType | types.TimestampNTZType,
    "boolean": types.BooleanType,
}


class Spark(Database):
    source = ""
    dialect = dialect_named("spark")

    most_cells = 20_000_000
    """Every result passes through the driver, whose heap is 1 GB by default."""

    def __init__(self, frame: Any) -> None:
        self._frame = frame
        check_names([name.strip() for name in frame.columns], "")
        self.fields = {c.name.strip(): Field(c.name, _held(c.dataType)) for c in frame.schema}

    def chance(self, seed: int) -> str:
        # Spark adds the partition's number to the seed, so near seeds would repeat each other.
        return f"rand({seed << 24})"

    def fetch(self, query: Query) -> Cells:
        try:
            rows = self._frame.filter(query.where) if query.where else self._frame
            rows = rows.selectExpr(*aliased([*query.columns, *query.sums]))
            if query.sums:
                keys = rows.columns[: len(query.columns)]
                values = rows.columns[len(query.columns) :]
                sums = (functions.sum(name).cast("double").alias(name) for name in values)
                rows = rows.groupBy(*keys).agg(*sums)
            result = (rows if query.limit is None else rows.limit(query.limit)).toArrow()
        except (Py4JError, ConnectionError, EOFError, PySparkException) as error:
            cause = first_line(getattr(error, "java_exception", error))
            raise RulelearnError(f"Spark stopped the query: {cause}.") from None
        connection = connect()
        connection.register("cells", result)
        return Cells(connection, [], self.source, is_text=False)

    def with_column(self, name: str, sql: str) -> Any:
        return self._frame.selectExpr("*", f"{sql} AS {name}")


def _held(kind: types.DataType) -> Held:
    return next((held for held, classes in _HELD.items() if isinstance(kind, classes)), "text")
