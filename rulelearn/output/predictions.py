"""A table's rows as CSV, each with what the rules say of it."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TextIO

import numpy as np

from rulelearn.data.readers.cells import Cells, literal
from rulelearn.data.readers.delimited import read_rows
from rulelearn.data.table import Categories, Series, Table

FORMULA_START = r"^([=@].|[-+].*[(|!*]|[-+][A-Za-z]+[0-9]+[-+/])"
"""Text that a spreadsheet would run. `-3`, `+` and `-ve` are left as they are."""


def as_cells(table: Table) -> Cells:
    """A typed table as text, so that it can be written like a file's own rows."""
    rows = zip(*(column.cells() for column in table.columns), strict=True)
    texts = (["?" if cell is None else str(cell) for cell in row] for row in rows)
    return read_rows(table.names, texts, table.source)


def write_predictions(
    cells: Cells, added: Sequence[Series], file: TextIO, header: bool = True
) -> None:
    """The cells as they were read, then the added columns. A formula gets a `'` before it."""
    names = list(cells.names)
    columns = [_guarded(f"c{index}::VARCHAR") for index in range(len(names))]
    arrays: dict[str, object] = {}
    for index, column in enumerate(added):
        names.append(next(name for name in _variants(column.name) if name not in names))
        if isinstance(column, Categories):
            arrays[f"a{index}"] = column.codes.astype(np.int32)
            words = ", ".join(literal(_guard(str(value))) for value in column.values)
            columns.append(f"([{words}]::VARCHAR[])[nullif(a{index} + 1, 0)]")
        else:
            arrays[f"a{index}"] = column.numbers
            whole = f"a{index} = round(a{index}) AND abs(a{index}) < 1e15"
            columns.append(
                f"CASE WHEN isnan(a{index}) THEN NULL WHEN {whole} THEN a{index}::BIGINT::VARCHAR "
                f"ELSE a{index}::VARCHAR END"
            )
    cells.connection.register("added", arrays)
    if header:
        csv.writer(file, lineterminator="\n").writerow(map(_guard, names))
    with TemporaryDirectory() as folder:
        path = Path(folder, "rows.csv")
        query = f"SELECT {', '.join(columns)} FROM cells POSITIONAL JOIN added"
        cells.connection.execute(f"COPY ({query}) TO {literal(str(path))} (HEADER false)")
        with path.open(encoding="utf-8", newline="") as rows:
            file.writelines(_blocks(rows))


def _blocks(file: TextIO) -> Iterable[str]:
    return iter(lambda: file.read(2**20), "")


def _variants(name: str) -> Iterator[str]:
    while True:
        yield name
        name += "_"


def _guard(text: str) -> str:
    return f"'{text}" if re.match(FORMULA_START, text) else text


def _guarded(text: str) -> str:
    is_formula = f"regexp_matches({text}, {literal(FORMULA_START)})"
    # Most cells fail on their first character, which is far quicker to see.
    may_be = f"ascii({text}) IN ({', '.join(str(ord(mark)) for mark in '=@+-')})"
    return f"CASE WHEN {may_be} AND {is_formula} THEN '''' || {text} ELSE {text} END"
