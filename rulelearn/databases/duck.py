"""DuckDB: a user's relation, or Parquet files under the embedded engine."""

from __future__ import annotations

import glob
import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import duckdb
from duckdb import DuckDBPyConnection, DuckDBPyRelation

from rulelearn.data.readers.cells import Cells, check_names
from rulelearn.data.readers.duck import connect, literal
from rulelearn.databases.database import Database, Field, Held, Query, aliased, first_line
from rulelearn.errors import RulelearnError, listing
from rulelearn.output.sql.dialects import Sql, call, cast, dialect_named

_PLACE = '"rulelearn row"'

_HELD: dict[Held, str] = {
    "whole": r"U?(TINY|SMALL|BIG|HUGE)?INT(EGER)?",
    "real": r"FLOAT|DOUBLE|DECIMAL\(.*\)",
    "date": r"DATE|TIMESTAMP[A-Z_ ]*",
    "boolean": "BOOLEAN",
}


class Relation(Database):
    """A relation. Results pass through a file in `scratch`, so its database is never written."""

    dialect = dialect_named("duckdb")

    def __init__(self, relation: DuckDBPyRelation, scratch: Path, source: str = "") -> None:
        self._relation, self._scratch, self.source = relation, scratch, source
        with translated(source):
            self._placed = relation.project(f"*, row_number() OVER () AS {_PLACE}")
        pairs = list(zip(relation.columns, map(str, relation.types), strict=True))
        check_names([name.strip() for name, _ in pairs], source)
        self.fields = {name.strip(): Field(name, _held(kind)) for name, kind in pairs}

    def chance(self, seed: int) -> str:
        return f"hash({_PLACE} + {seed << 56}) / {2.0**64}"

    def double(self, column: Sql) -> Sql:
        # DuckDB rules out NaN where a Parquet file's statistics show none, but most writers leave
        # it out of them. This function changes no number, and hides the statistics.
        return call("NEXTAFTER", cast(column, "DOUBLE"), cast(column.copy(), "DOUBLE"))

    def fetch(self, query: Query) -> Cells:
        path = self._scratch / "result.parquet"
        with translated(self.source):
            rows = self._placed if _PLACE in (query.where or "") else self._relation
            rows = rows.filter(query.where) if query.where else rows
            rows = rows.project(", ".join(aliased([*query.columns, *query.sums])))
            if query.sums:
                keys = [f"c{index}" for index in range(len(query.columns))]
                sums = [f"sum(c{len(keys) + index})::DOUBLE" for index in range(len(query.sums))]
                rows = rows.aggregate(", ".join(aliased([*keys, *sums])), ", ".join(keys))
            rows = rows if query.limit is None else rows.limit(query.limit)
            rows.to_parquet(str(path), compression="uncompressed", row_group_size=30_000)
        return viewed(f"FROM {scan([path], hive=False)}", [], self.source)

    def with_column(self, name: str, sql: str) -> DuckDBPyRelation:
        with translated(self.source):
            return self._relation.project(f"*, {sql} AS {name}")


class Files(Relation):
    """Parquet files with the same columns, whose rows can be numbered in parallel."""

    scans_by_column = True

    def __init__(
        self, paths: Sequence[Path], engine: DuckDBPyConnection, scratch: Path, source: str
    ) -> None:
        self.paths, self.engine = paths, engine
        self._is_hive = not paths[0].is_relative_to(scratch)
        files = scan(paths, self._is_hive)
        with translated(source):
            _check_same_columns(paths, engine)
            super().__init__(engine.sql(f"FROM {files}"), scratch, source)
            place = "(file_index::BIGINT << 36) + file_row_number::BIGINT"
            self._placed = engine.sql(f"SELECT *, {place} AS {_PLACE} FROM {files}")

    def double(self, column: Sql) -> Sql:
        return cast(column, "DOUBLE")  # Our own scans are told to expect NaN.

    def renamed(self, names: Sequence[str]) -> Files:
        """Our own files have plain names, which stand for any that a user's file has."""
        self.fields = dict(zip(names, self.fields.values(), strict=True))
        return self

    def sample(self, rows: int) -> Cells:
        """About so many rows as they are, from all over the files."""
        where = f"{self.chance(0)} < {rows / max(1, self.count())}"
        return self._as_read(self.fetch(Query(self._columns, where=where)))

    def batches(self, rows: int) -> Iterator[Cells]:
        pairs = zip(self._columns, self._relation.types, strict=True)
        columns = ", ".join(aliased([f"{column}::{kind}" for column, kind in pairs]))
        for path in self.paths:
            one = scan([path], self._is_hive)
            with translated(self.source):
                size = self.engine.sql(f"SELECT count(*) FROM {one}").fetchall()[0][0]
            step = math.ceil(size / max(1, round(size / rows))) or 1  # No small batch is left over.
            for start in range(0, size or 1, step):
                within = f"file_row_number BETWEEN {start} AND {start + step - 1}"
                query = f"SELECT {columns} FROM {one} WHERE {within}"
                yield self._as_read(viewed(query, [], self.source, copy=True))

    @property
    def _columns(self) -> list[str]:
        return [self.dialect.text(self.dialect.column(name)) for name in self._relation.columns]

    def _as_read(self, cells: Cells) -> Cells:
        return replace(cells, names=list(self.fields))


def embedded(scratch: Path, memory: int, threads: int | None) -> DuckDBPyConnection:
    """An engine of our own, which keeps within some memory by spilling into `scratch`."""
    engine = connect()
    memory = max(memory, 200 * 10**6)
    cores = engine.execute("SELECT current_setting('threads')").fetchall()[0][0]
    engine.execute(f"SET threads = {min(threads or cores, memory // (50 * 10**6))}")
    engine.execute(f"SET memory_limit = '{memory}B'")
    engine.execute(f"SET temp_directory = {literal(str(scratch / 'spill'))}")
    engine.execute("SET enable_external_file_cache = false")
    return engine


def scan(paths: Sequence[Path], hive: bool = True) -> str:
    """Folders such as `year=2024` add columns, unless the files are our own."""
    settings = "union_by_name = true, can_have_nan = true"
    settings += "" if hive else ", hive_partitioning = false"
    return f"read_parquet({_listed(paths)}, {settings})"


def viewed(query: str, names: Sequence[str], source: str, copy: bool = False) -> Cells:
    """A query's rows as `Cells`, in a connection of their own."""
    connection = connect()
    with translated(source):
        connection.execute("SET enable_external_file_cache = false")
        connection.execute(f"CREATE {'TABLE' if copy else 'VIEW'} cells AS {query}")
    return Cells(connection, list(names), source, is_text=False)


@contextmanager
def translated(source: str) -> Iterator[None]:
    """DuckDB's errors as ours, and its report of Ctrl-C as Python's."""
    try:
        yield
    except duckdb.OutOfMemoryException:
        message = "there is not enough memory. Raise --memory, or --ignore some columns."
        raise RulelearnError(message, source) from None
    except duckdb.Error as error:
        cause = first_line(error).partition(" Error: ")[2] or first_line(error)
        raise RulelearnError(f"DuckDB stopped: {cause}.", source) from None
    except RuntimeError as error:
        if "interrupted" in str(error):
            raise KeyboardInterrupt from None
        raise


def _held(kind: str) -> Held:
    return next((held for held, pattern in _HELD.items() if re.fullmatch(pattern, kind)), "text")


def _listed(paths: Sequence[Path]) -> str:
    return f"[{', '.join(literal(glob.escape(str(path.absolute()))) for path in paths)}]"


def _check_same_columns(paths: Sequence[Path], engine: DuckDBPyConnection) -> None:
    """Left to itself, DuckDB would fill in a column that one file lacks."""
    groups = f"""
        SELECT min(file_name), names FROM (
            SELECT file_name, list_sort(list(DISTINCT split_part(path_in_schema, ', ', 1))) AS names
            FROM parquet_metadata({_listed(paths)}) GROUP BY file_name
        ) GROUP BY names ORDER BY 1 LIMIT 2
    """
    if len(paths) > 1 and len(found := engine.execute(groups).fetchall()) > 1:
        (first, names), (second, others) = found
        odd = listing(sorted({*names} ^ {*others}))
        message = f"its columns are not those of {first}: only one has {odd}."
        raise RulelearnError(f"{message} Give tables with the same columns.", second)
