"""Parquet and JSON Lines: files whose columns come with their types."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from rulelearn.data.readers.cells import Cells, connect, literal
from rulelearn.errors import RulelearnError

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection


def read_parquet(path: Path) -> Cells:
    with _explained("Parquet", str(path), path):
        return _cells(connect(), f"read_parquet({literal(str(path))})", str(path))


def read_json(text: str, source: str) -> Cells:
    """One object a line, or an array of objects. Nested values are read as their text."""
    if not text.strip():
        raise RulelearnError("the file is empty. Write one object on each line.", source)
    connection = connect()
    with TemporaryDirectory() as folder:
        path = Path(folder, "rows.json")
        path.write_text(text, encoding="utf-8", errors="replace")
        # No guessed date format: that would settle 01/02/2024 in silence.
        options = "records = true, sample_size = -1, dateformat = 'iso', timestampformat = 'iso'"
        with _explained("JSON Lines", source, path):
            # Into a table first, because each mention of the file has all its types found anew.
            connection.execute(
                f"CREATE TABLE raw AS FROM read_json({literal(str(path))}, {options})"
            )
    cells = _cells(connection, "raw", source)
    connection.execute("DROP TABLE raw")
    return cells


@contextmanager
def _explained(form: str, source: str, path: Path) -> Iterator[None]:
    import duckdb

    try:
        yield
    except duckdb.Error as error:
        cause = str(error).partition("\n")[0].partition(": ")[2].replace(str(path), source)
        raise RulelearnError(f"this cannot be read as {form}: {cause}", source) from None


def _cells(connection: DuckDBPyConnection, rows: str, source: str) -> Cells:
    relation = connection.sql(f"FROM {rows}")
    if all(re.search(r"\[\]$|^STRUCT|^MAP", str(kind)) for kind in relation.types):
        message = "each column here is a list or an object. Save one flat object for each row."
        raise RulelearnError(message, source)
    # A column that mixes numbers and text comes as JSON; its text is wanted without quotes.
    columns = (
        f"#{index + 1}{' ->> ' + literal('$') if str(kind) == 'JSON' else ''} AS c{index}"
        for index, kind in enumerate(relation.types)
    )
    connection.execute(f"CREATE TABLE cells AS SELECT {', '.join(columns)} FROM {rows}")
    return Cells(connection, [name.strip() for name in relation.columns], source, is_text=False)
