"""PostgreSQL: one table or view, read in a single read-only snapshot."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from urllib.parse import unquote

import psycopg
from psycopg.conninfo import conninfo_to_dict

from rulelearn.data.readers.cells import Cells
from rulelearn.data.readers.duck import literal
from rulelearn.databases.database import Database, Field, Held, Query, aliased, first_line
from rulelearn.databases.duck import viewed
from rulelearn.errors import RulelearnError
from rulelearn.output.sql.dialects import dialect_named

_TYPES: dict[str, tuple[Held, str]] = {
    **dict.fromkeys(("int2", "int4", "int8"), ("whole", "BIGINT")),
    "float4": ("real", "FLOAT"),
    "float8": ("real", "DOUBLE"),
    "numeric": ("real", "VARCHAR"),
    "date": ("date", "DATE"),
    "timestamp": ("date", "TIMESTAMP"),
    "timestamptz": ("date", "VARCHAR"),
    "bool": ("boolean", "BOOLEAN"),
}
"""How each type is held, and what it arrives as in DuckDB without losing a digit."""

_PATIENCE = {"connect_timeout": 15, "keepalives_idle": 30, "keepalives_interval": 10}
"""A server that vanishes is noticed within minutes, not hours."""

_SETTINGS = """
    SET LOCAL DateStyle = ISO; SET LOCAL extra_float_digits = 3; SET LOCAL jit = off;
    SET LOCAL standard_conforming_strings = on; SET LOCAL synchronize_seqscans = off
"""


@contextmanager
def connected(url: str, table: str | None, scratch: Path) -> Iterator[Postgres]:
    """The table, for as long as the block runs. No error shows the password."""
    settings = _settings(url)
    if table is None:
        raise RulelearnError("a database holds many tables. Name one with --table.")
    source = f"table {table} in PostgreSQL"
    connection = None
    try:
        connection = psycopg.connect(**{**_PATIENCE, **settings, "client_encoding": "UTF8"})  # type: ignore[arg-type]
        connection.read_only = True
        connection.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ
        connection.execute(_SETTINGS)
        yield Postgres(connection, table, scratch, source)
    except psycopg.Error as error:
        cause = first_line(error)
        if password := settings.get("password"):
            cause = re.sub(rf"(?<!\w){re.escape(password)}(?!\w)", "***", cause)
        if connection is None:
            message = f"cannot connect ({cause}). Check the URL, and that the server is running."
        elif connection.broken:
            message = f"the connection was lost ({cause}). Nothing was written; try again."
        elif isinstance(error, psycopg.errors.UndefinedTable):
            message = "there is no such table. Give NAME or SCHEMA.NAME, in its own letter case."
        else:
            message = f"the server stopped the query: {cause}."
        raise RulelearnError(message, source) from None
    finally:
        if connection:
            connection.close()


def _settings(url: str) -> dict[str, str]:
    """The parts of a URL. A password with a bare `@` or `/` would pass for a host or a database,
    which errors name, so such a URL is refused."""
    url = re.sub(r"^postgres(ql)?(\+\w+)?:", "postgresql:", url, flags=re.IGNORECASE)
    try:
        settings = {key: str(value) for key, value in conninfo_to_dict(url).items()}
    except psycopg.Error:
        settings = {"port": "?"}
    place = url.partition("://")[2].partition("?")[0]
    is_misread = "@" in place.partition("/")[2] or "@" in unquote(settings.get("host", ""))
    if is_misread or not re.fullmatch(r"[\d,]*", settings.get("port", "")):
        raise RulelearnError(
            "this URL is malformed. Write postgresql://USER@HOST:PORT/DATABASE, and put the "
            "password in PGPASSWORD, or write its @ / ? % as %40 %2F %3F %25."
        )
    return settings


class Postgres(Database):
    dialect = dialect_named("postgres")

    def __init__(
        self, connection: psycopg.Connection, table: str, scratch: Path, source: str
    ) -> None:
        self._connection, self._scratch, self.source = connection, scratch, source
        self._table = self.dialect.text(self.dialect.table(table))
        described = self._described(f"SELECT * FROM {self._table}")
        self.fields = {name.strip(): Field(name, held) for name, held, _ in described}

    def chance(self, seed: int) -> str:
        # Only the leading process may call random(), so rows meet it in the table's order.
        self._connection.execute("SELECT setseed(%s)", [1 / (seed + 2)])
        return "random()"

    def fetch(self, query: Query) -> Cells:
        sums = [f"sum({sql})::float8" for sql in query.sums]
        sql = f"SELECT {', '.join(aliased([*query.columns, *sums]))} FROM {self._table}"
        sql += f" WHERE {query.where}" if query.where else ""
        if sums and query.columns:
            sql += f" GROUP BY {', '.join(str(n + 1) for n in range(len(query.columns)))}"
        sql += "" if query.limit is None else f" LIMIT {query.limit}"
        return self._cells(self._described(sql), self._lines(sql), copy=False)

    def batches(self, rows: int) -> Iterator[Cells]:
        sql = f"SELECT * FROM {self._table}"
        described, lines = self._described(sql), self._lines(sql)
        yield self._cells(described, islice(lines, rows), copy=True)
        for first in lines:
            yield self._cells(described, chain([first], islice(lines, rows - 1)), copy=True)

    def _described(self, sql: str) -> list[tuple[str, Held, str]]:
        """Each column's name and types, without running the query."""
        cursor = self._connection.execute(f"SELECT * FROM ({sql}) AS result LIMIT 0".encode())
        kinds = {self._connection.adapters.types[name].oid: pair for name, pair in _TYPES.items()}
        columns = cursor.description or []
        return [(c.name, *kinds.get(c.type_code, ("text", "VARCHAR"))) for c in columns]

    def _lines(self, sql: str) -> Iterator[psycopg.abc.Buffer]:
        statement = rf"COPY ({sql}) TO STDOUT (FORMAT csv, NULL '\N')"
        with self._connection.cursor().copy(statement.encode()) as rows:
            yield from rows

    def _cells(
        self,
        described: Sequence[tuple[str, Held, str]],
        lines: Iterable[psycopg.abc.Buffer],
        copy: bool,
    ) -> Cells:
        path = self._scratch / "result.csv"
        with path.open("wb") as file:
            file.writelines(lines)
        types = ", ".join(f"c{index}: '{kind}'" for index, (*_, kind) in enumerate(described))
        query = rf"""
            FROM read_csv(
                {literal(str(path))}, columns = {{{types}}}, auto_detect = false, header = false,
                delim = ',', quote = '"', escape = '"', new_line = '\n', nullstr = '\N',
                allow_quoted_nulls = false, hive_partitioning = false
            )
        """
        if not copy:  # It is scanned once for each column of words, and Parquet makes that cheap.
            parquet = literal(str(path.with_suffix(".parquet")))
            viewed(query, [], self.source).connection.execute(f"COPY cells TO {parquet}")
            query = f"FROM read_parquet({parquet}, hive_partitioning = false)"
        return viewed(query, [name.strip() for name, *_ in described], self.source, copy)
