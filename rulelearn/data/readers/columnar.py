"""Parquet and JSON Lines: files whose columns come with their types."""

from __future__ import annotations

import glob
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from rulelearn.data.readers.cells import Cells
from rulelearn.data.readers.duck import connect, literal
from rulelearn.errors import RulelearnError

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_SAMPLE_ROWS = 2000

# No guessed date format: that would settle 01/02/2024 in silence.
_JSON = "records = true, dateformat = 'iso', timestampformat = 'iso', hive_partitioning = false"

_DIGITS = "{0}::VARCHAR"
_TEXT = (  # Text without an escape only has to lose its quotes, which is quicker than parsing it.
    rf"""CASE WHEN prefix({_DIGITS}, '"') AND NOT contains({_DIGITS}, '\') """
    f"""THEN replace({_DIGITS}, '"', '') ELSE {{0}} ->> '$' END"""
)
_STRICTLY = {
    **dict.fromkeys(("VARCHAR", "JSON"), _TEXT),
    **{kind: f"({_TEXT})::{kind}" for kind in ("DATE", "TIMESTAMP")},
    **{kind: f"{_DIGITS}::{kind}" for kind in ("DOUBLE", "BOOLEAN")},
    **{  # A cast alone would round 1.5.
        kind: f"replace(replace({_DIGITS}, '.', 'x'), 'e', 'x')::{kind}"
        for kind in ("BIGINT", "HUGEINT")
    },
}
"""From a JSON value to each type, failing on a value of another."""


def read_parquet(path: Path) -> Cells:
    with _explained("Parquet", str(path), path):
        return _cells(connect(), f"read_parquet({_named(path)})", str(path))


def read_uniform_json(path: Path) -> Cells | None:
    """A fast path: flat objects in UTF-8, whose keys and types are those of the first few."""
    import duckdb

    connection = connect()
    rows = f"read_json({_named(path)}, {_JSON}, sample_size = {_SAMPLE_ROWS}"
    try:
        sample = connection.sql(f"FROM {rows})")
        columns = (
            f"{_STRICTLY[str(kind)].format(f'#{index + 1}')} AS c{index}"
            for index, kind in enumerate(sample.types)
        )
        connection.execute(
            f"CREATE TABLE cells AS SELECT {', '.join(columns)} FROM {rows}, maximum_depth = 1)"
        )
    except (duckdb.Error, KeyError):
        return None
    cells = Cells(connection, [name.strip() for name in sample.columns], str(path), is_text=False)
    return cells if len(cells) else None


def read_json(text: str, source: str) -> Cells:
    """One object a line, or an array of objects. Nested values are read as their text."""
    if not text.strip():
        raise RulelearnError("the file is empty. Write one object on each line.", source)
    connection = connect()
    with TemporaryDirectory() as folder:
        path = Path(folder, "rows.json")
        path.write_text(text, encoding="utf-8", errors="replace")
        with _explained("JSON Lines", source, path):
            # Into a table first, because each mention of the file has all its types found anew.
            connection.execute(
                f"CREATE TABLE raw AS FROM read_json({_named(path)}, {_JSON}, sample_size = -1)"
            )
    cells = _cells(connection, "raw", source)
    connection.execute("DROP TABLE raw")
    return cells


def _named(path: Path) -> str:
    """DuckDB takes a name for a pattern, and `t[1].pq` would be the file `t1.pq`."""
    return literal(glob.escape(str(path.absolute())))


@contextmanager
def _explained(form: str, source: str, path: Path) -> Iterator[None]:
    import duckdb

    try:
        yield
    except duckdb.Error as error:
        cause = (
            str(error).partition("\n")[0].partition(": ")[2].replace(str(path.absolute()), source)
        )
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
