"""Parquet and JSON Lines: files whose columns come with their types."""

from __future__ import annotations

import re
from pathlib import Path
from tempfile import TemporaryDirectory

from rulelearn.data.readers.cells import Cells, connect, literal
from rulelearn.errors import RulelearnError


def read_parquet(path: Path) -> Cells:
    return _read(f"read_parquet({literal(str(path))})", "Parquet", str(path))


def read_json(text: str, source: str) -> Cells:
    """One object a line, or an array of objects. Nested values are read as their text."""
    if not text.strip():
        raise RulelearnError("the file is empty. Write one object on each line.", source)
    with TemporaryDirectory() as folder:
        path = Path(folder, "rows.json")
        path.write_text(text, encoding="utf-8", errors="replace")
        # No guessed date format: that would settle 01/02/2024 in silence.
        options = "records = true, sample_size = -1, dateformat = 'iso', timestampformat = 'iso'"
        try:
            return _read(f"read_json({literal(str(path))}, {options})", "JSON Lines", source)
        except RulelearnError as error:
            raise RulelearnError(str(error).replace(str(path), source)) from None


def _read(function: str, form: str, source: str) -> Cells:
    import duckdb

    connection = connect()
    try:
        relation = connection.sql(f"FROM {function}")
        names = relation.columns
        if all(re.search(r"\[\]$|^STRUCT|^MAP", str(kind)) for kind in relation.types):
            message = "each column here is a list or an object. Save one flat object for each row."
            raise RulelearnError(message, source)
        # A column that mixes numbers and text comes as JSON; its text is wanted without quotes.
        columns = (
            f"#{index + 1}{' ->> ' + literal('$') if str(kind) == 'JSON' else ''} AS c{index}"
            for index, kind in enumerate(relation.types)
        )
        connection.execute(f"CREATE TABLE cells AS SELECT {', '.join(columns)} FROM {function}")
    except duckdb.Error as error:
        cause = str(error).partition("\n")[0].partition(": ")[2]
        raise RulelearnError(f"this cannot be read as {form}: {cause}", source) from None
    return Cells(connection, [name.strip() for name in names], source, is_text=False)
