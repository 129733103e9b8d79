"""A table's rows as CSV, each with what the rules say of it."""

from __future__ import annotations

import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TextIO

import numpy as np
from numpy.typing import NDArray

from rulelearn.data.readers.cells import Cells
from rulelearn.data.readers.delimited import csv_line, read_rows
from rulelearn.data.readers.duck import literal
from rulelearn.data.table import Categories, Series, Table

FORMULA_START = r"^([=@].|[-+].*[(|!*]|[-+][A-Za-z]+[0-9]+[-+/])"
"""Text that a spreadsheet would run. `-3`, `+` and `-ve` are left as they are."""

_NEEDS_QUOTES = r'[",\n\r]'
_MAY_NEED_CARE = r'["\n\r]|(^|,)([=@]|[-+]([A-Za-z]|[^,]*[(|!*]))'


def as_cells(table: Table) -> Cells:
    """A typed table as text, so that it can be written like a file's own rows."""
    rows = zip(*(column.cells() for column in table.columns), strict=True)
    texts = (["?" if cell is None else str(cell) for cell in row] for row in rows)
    return read_rows(table.names, texts, table.source)


def write_predictions(
    cells: Cells, added: Sequence[Series], file: TextIO, header: bool = True
) -> None:
    """The cells as they were read, then the added columns. A formula gets a `'` before it."""
    names, arrays, texts = list(cells.names), {}, []
    for index, column in enumerate(added):
        names.append(next(name for name in _variants(column.name) if name not in names))
        arrays[f"a{index}"], text = _added(column, f"a{index}")
        texts.append(text)
    cells.connection.register("added", arrays)
    if header:
        file.write(",".join(map(_written, names)) + "\n")
    own = [f"c{index}::VARCHAR" for index in range(len(cells.names))]
    rows = f"SELECT *, {_joined(own)} AS line FROM cells POSITIONAL JOIN added"
    # Looking at a whole line once is twice as quick as having the writer look at each cell.
    commas = "strlen(line) - strlen(replace(line, ',', ''))"
    is_plain = f"{commas} = {len(own) - 1} AND NOT regexp_matches(line, {literal(_MAY_NEED_CARE)})"
    line = f"CASE WHEN {is_plain} THEN line ELSE {_joined(map(_written_in_sql, own))} END"
    with TemporaryDirectory() as folder:
        path = Path(folder, "rows.csv")
        cells.connection.execute(
            f"COPY (SELECT {_joined([line, *texts])} FROM ({rows})) TO {literal(str(path))} "
            "(HEADER false, QUOTE '', ESCAPE '')"
        )
        with path.open(encoding="utf-8", newline="") as written:
            shutil.copyfileobj(written, file, 2**20)


def _added(column: Series, name: str) -> tuple[NDArray[Any], str]:
    """An array to register under the name, and the SQL that makes cells of it."""
    if isinstance(column, Categories):
        column = column.trimmed()
        words = ", ".join(literal(_written(str(value))) for value in column.values)
        return column.codes.astype(np.int32), f"([{words}]::VARCHAR[])[nullif({name} + 1, 0)]"
    is_whole = f"{name} = round({name}) AND abs({name}) < 1e15"
    return column.numbers, (
        f"CASE WHEN isnan({name}) THEN NULL WHEN {is_whole} THEN {name}::BIGINT::VARCHAR "
        f"ELSE {name}::VARCHAR END"
    )


def _joined(cells: Iterable[str]) -> str:
    return "concat(" + ", ',', ".join(cells) + ")"


def _variants(name: str) -> Iterator[str]:
    while True:
        yield name
        name += "_"


def _written(text: str) -> str:
    text = f"'{text}" if re.match(FORMULA_START, text) else text
    return csv_line([text]) if re.search(_NEEDS_QUOTES, text) else text


def _written_in_sql(text: str) -> str:
    guard = f"if(regexp_matches({text}, {literal(FORMULA_START)}), '''', '')"
    quote = f"if(regexp_matches({text}, {literal(_NEEDS_QUOTES)}), '\"', '')"
    return f"{quote} || {guard} || replace({text}, '\"', '\"\"') || {quote}"
