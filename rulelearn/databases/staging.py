"""Copies files into Parquet in a scratch folder, so that their text is parsed only once."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import cast

import numpy as np
from duckdb import DuckDBPyConnection
from numpy.typing import NDArray

from rulelearn.data.readers.cells import Cells
from rulelearn.data.readers.duck import literal
from rulelearn.data.readers.sources import check_same_columns
from rulelearn.data.reading import Reading
from rulelearn.data.table import Kind, Numbers, Series, as_number, find_name
from rulelearn.databases.chunks import read_chunks
from rulelearn.databases.database import aliased
from rulelearn.databases.duck import Files, scan, translated
from rulelearn.databases.view import HEAD_ROWS, order_of

_SPACES = "".join(filter(str.isspace, map(chr, range(0x3001))))

_QUICKLY = "DICTIONARY_SIZE_LIMIT 1000, WRITE_BLOOM_FILTER false"
"""Spares the Parquet writer from indexing the values of a column of measurements."""


class TextFiles(Files):
    """CSV files, every cell still text. `names` may be empty, as a header's may."""

    names: list[str]
    decimal: str | None

    def _as_read(self, cells: Cells) -> Cells:
        return replace(cells, names=self.names, decimal=self.decimal, is_text=True)


def staged(
    paths: Sequence[Path],
    encoding: str | None,
    size: int,
    engine: DuckDBPyConnection,
    scratch: Path,
) -> TextFiles:
    """The rows of CSV files, read in chunks of `size` bytes."""
    names, decimal, parts = list[str](), None, list[Path]()
    for path in paths:
        for cells in read_chunks(path, encoding, size):
            names, decimal = (names, decimal) if parts else (cells.names, cells.decimal)
            check_same_columns(names, cells.names, str(paths[0]), str(path))
            places = {name: f"c{index}" for index, name in enumerate(cells.names)}
            in_order = [places.get(name, "NULL::VARCHAR") for name in names]
            columns = [f"c{n}" for n in range(len(names))] if names == cells.names else in_order
            parts.append(_saved(cells, columns, "cells", scratch / f"text{len(parts)}.parquet"))
    files = TextFiles(parts, engine, scratch, ", ".join(map(str, paths)))
    files.names, files.decimal = names, decimal
    files.renamed([name or f"unnamed {index + 1}" for index, name in enumerate(names)])
    return files


def _saved(cells: Cells, columns: Sequence[str], rows: str, path: Path) -> Path:
    query = f"SELECT {', '.join(aliased(columns))} FROM {rows}"
    with translated(cells.source):
        cells.connection.execute(f"COPY ({query}) TO {literal(str(path))} ({_QUICKLY})")
    return path


class Context:
    """A sample of the files, typed along with each batch. A batch alone may be too uniform to
    show its decimal mark, the order of its dates, or that a word among its numbers is rare."""

    def __init__(self, files: Files, scratch: Path) -> None:
        self.sample = files.sample(HEAD_ROWS)
        columns = [f"c{index}" for index in range(len(self.sample.names))]
        self._path = _saved(self.sample, columns, "cells", scratch / "sample.parquet")

    @contextmanager
    def beside(self, cells: Cells) -> Iterator[slice]:
        """The batch has the sample after its own rows, which the slice picks."""
        rows = len(cells)
        cells.connection.execute(f"INSERT INTO cells FROM {scan([self._path], hive=False)}")
        yield slice(rows)
        cells.connection.execute(f"DELETE FROM cells WHERE rowid >= {rows}")


class _KindChangedError(Exception):
    """A batch shows that a column is not what the sample suggested."""


def typed(files: Files, reading: Reading, batch_rows: int, scratch: Path) -> Files:
    """The wanted columns, with text that spells numbers or dates converted as in memory."""
    context = Context(files, scratch)
    sample = context.sample.table(reading)
    names = [name for name in sample.names if name]
    texts = (sample[name] for name in names if files.fields[name].held == "text")
    kinds = {column.name: _kind_of(column) for column in texts}
    notes = list(sample.notes)

    def converted(cells: Cells, path: Path) -> Path:
        given = {find_name(name, names): kind for name, kind in reading.kinds.items()}
        asked = {name: given.get(name) for name in kinds if kinds[name] != "text"}
        only = replace(reading, ignore=(), kinds=cast(Mapping[str, Kind], asked), only_kinds=True)
        with context.beside(cells) as own:
            table = cells.table(only)
        notes.extend(table.notes)
        for name in asked:
            if (found := _kind_of(table[name])) not in (None, kinds[name]):
                kinds[name] = "text" if kinds[name] else found
                raise _KindChangedError
        arrays = {name: _numbers(table[name].take(own)) for name in asked if kinds[name]}
        return _rewritten(cells, list(files.fields), names, kinds, arrays, path)

    while True:
        try:
            batches = enumerate(files.batches(batch_rows))
            parts = [converted(cells, scratch / f"typed{n}.parquet") for n, cells in batches]
            break
        except _KindChangedError:
            continue
    result = Files(parts, files.engine, scratch, files.source).renamed(names)
    result.notes = summed_up(notes)
    if isinstance(files, TextFiles):
        result.declared = {name: "text" for name in kinds if kinds[name] == "text"}
        for path in files.paths:
            path.unlink()
    return result


def _kind_of(column: Series) -> Kind | None:
    """None for a column that is empty so far."""
    return order_of(column) or (None if column.missing.all() else "text")


def _numbers(column: Series) -> NDArray[np.float64]:
    if isinstance(column, Numbers):
        return column.numbers
    numbers = [as_number(cast(float, value)) for value in column.values]
    return np.take([*numbers, np.nan], column.codes)


def _rewritten(
    cells: Cells,
    known: list[str],
    names: list[str],
    kinds: Mapping[str, Kind | None],
    arrays: Mapping[str, NDArray[np.float64]],
    path: Path,
) -> Path:
    places = {name: index for index, name in enumerate(known)}

    def column(name: str) -> str:
        cell, number = f"c{places[name]}", f"nullif(a{places[name]}, 'NaN')"
        if name in arrays:
            return f"DATE '1970-01-01' + {number}::INTEGER" if kinds[name] == "date" else number
        return _stripped(cell) if cells.is_text else cell

    if arrays:
        cells.connection.register("numbers", {f"a{places[n]}": a for n, a in arrays.items()})
    rows = "cells POSITIONAL JOIN numbers" if arrays else "cells"
    return _saved(cells, list(map(column, names)), rows, path)


def _stripped(cell: str) -> str:
    """As `str.strip`. A trim of so many characters is slow, so only cells that need it get it."""
    is_odd = f"regexp_matches(trim({cell}), {literal(f'^[{_SPACES}]|[{_SPACES}]$')})"
    return f"CASE WHEN {is_odd} THEN trim({cell}, {literal(_SPACES)}) ELSE trim({cell}) END"


def summed_up(notes: Iterable[str]) -> list[str]:
    """The notes of many batches, each once, and without a count that is one batch's alone."""
    general = [re.sub(r"^Took [\d,]+ cells?", "Took some cells", note) for note in notes]
    return list({note.partition(": ")[0]: note for note in general}.values())
