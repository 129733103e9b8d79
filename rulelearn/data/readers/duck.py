"""The embedded DuckDB that reads files."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_threads: ContextVar[int | None] = ContextVar("threads", default=None)


def connect() -> DuckDBPyConnection:
    """An empty database that neither downloads extensions nor writes beside the user's files."""
    import duckdb

    config: dict[str, Any] = {"autoinstall_known_extensions": False, "temp_directory": ""}
    if threads := _threads.get():
        config["threads"] = min(int(threads), os.cpu_count() or 1)
    connection = duckdb.connect(config=config)
    connection.execute("SET enable_progress_bar = false")
    return connection


@contextmanager
def reading_on(threads: int | None) -> Iterator[None]:
    """Within the block, files are read by at most this many threads."""
    before = _threads.set(threads)
    try:
        yield
    finally:
        _threads.reset(before)


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
