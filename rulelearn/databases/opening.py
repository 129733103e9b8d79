"""Opens whatever holds the data, and leaves nothing behind."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from rulelearn.data.locations import engine_of, files_of, is_parquet, url_of
from rulelearn.data.memory import BYTES_PER_CELL, room
from rulelearn.data.readers.cells import wanted_kinds
from rulelearn.data.reading import Reading
from rulelearn.databases.database import Database
from rulelearn.databases.duck import Files, Relation, embedded, translated
from rulelearn.databases.staging import TextFiles, staged, typed
from rulelearn.databases.view import HEAD_ROWS, View, order_of
from rulelearn.errors import RulelearnError, listing
from rulelearn.operators.log import Log

SMALLEST_CHUNK, LARGEST_CHUNK = 2**20, 2**25
"""Bytes of a CSV file. The first chunk must show the layout."""

LARGEST_BATCH = 5_000_000
"""Cells. Larger batches are no quicker."""


@dataclass(frozen=True)
class Opened:
    """A database, a folder for temporary files, and the bytes that data may take in memory."""

    database: Database
    scratch: Path
    room: int

    @property
    def batch_rows(self) -> int:
        cells = min(LARGEST_BATCH, self.room // (3 * BYTES_PER_CELL))
        return max(1000, cells // len(self.database.fields))

    def view(self, reading: Reading, log: Log) -> View:
        """The table, ready for many passes. Files have their text typed first, if it needs it."""
        database = self.database
        if isinstance(database, Files) and _spells_numbers(database, reading):
            with log.progress("Typing the columns"):
                database = typed(database, reading, self.batch_rows, self.scratch)
        return View(database)


@contextmanager
def opened(data: Any, reading: Reading, log: Log, threads: int | None = None) -> Iterator[Opened]:
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(TemporaryDirectory(prefix="rulelearn-")))
        try:
            with translated(""):
                database = _database(data, reading, scratch, stack, threads, log)
                yield Opened(database, scratch, room(reading.memory))
        except KeyboardInterrupt:
            log.note("Interrupted. Nothing was written.")
            raise


def _database(
    data: Any, reading: Reading, scratch: Path, stack: ExitStack, threads: int | None, log: Log
) -> Database:
    if url := url_of(data):
        if not re.match(r"postgres(ql)?(\+\w+)?://", url, re.IGNORECASE):
            scheme = url.partition("://")[0]
            raise RulelearnError(
                f"{scheme}:// cannot be read. Give a path, or a postgresql:// URL."
            )
        if not find_spec("psycopg"):
            raise RulelearnError(
                "PostgreSQL needs its driver. Install rulelearn's extra `postgres`."
            )
        from rulelearn.databases.postgres import connected

        return stack.enter_context(connected(url, reading.table, scratch))
    if engine_of(data) == "spark":
        from rulelearn.databases.spark import Spark

        return Spark(data)
    if engine_of(data) == "duckdb":
        return Relation(data, scratch)
    paths, free = files_of(data), room(reading.memory)
    engine = stack.enter_context(embedded(scratch, free // 4, threads))
    if is_parquet(paths[0]):
        given = data if isinstance(data, list | tuple) else [data]
        return Files(paths, engine, scratch, listing(map(os.fspath, given), 3))
    with log.progress("Reading the rows"):
        size = min(max(free // 20, SMALLEST_CHUNK), LARGEST_CHUNK)
        size -= size % 4  # UTF-16 must be cut between characters.
        return staged(paths, reading.encoding, size, engine, scratch)


def _spells_numbers(files: Files, reading: Reading) -> bool:
    if isinstance(files, TextFiles):
        return True
    wanted = wanted_kinds(list(files.fields), reading, files.source)
    texts = {n: kind for n, kind in wanted.items() if files.fields[n].held == "text"}
    asked = {name: kind for name, kind in texts.items() if kind}
    if {"number", "date"} & set(asked.values()):
        return True
    plain = Reading(decimal=reading.decimal or ".", dates=reading.dates or "dmy", kinds=asked)
    return any(
        order_of(c)
        for c in View(files).table(list(texts), plain, limit=HEAD_ROWS).columns
        if c.name
    )
