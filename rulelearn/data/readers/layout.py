"""Finds the separator and the header of a table saved as text."""

from __future__ import annotations

import csv
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from rulelearn.data.readers.spaced import is_spaced, single_spaced
from rulelearn.data.spelling import decimal_mark, read_amount
from rulelearn.errors import RulelearnError

SEPARATORS = "\t;,|，"
SAMPLE_ROWS, FEWEST_SAMPLE_ROWS, SAMPLE_CELLS = 200, 20, 50_000
MOST_COLUMNS = 20_000
LONGEST_LINE = 2_000_000


class Record(NamedTuple):
    """A row's cells without spaces around them, and the lines up to its end."""

    cells: list[str]
    lines: int
    is_prose: bool
    """Whether a space follows each separator, as it does a comma in a sentence."""

    @property
    def filled(self) -> set[int]:
        return {index for index, cell in enumerate(self.cells) if cell}


@dataclass(frozen=True)
class Layout:
    """`names` has one entry for each cell of a row, empty where the header is."""

    separator: str
    names: list[str]
    header_lines: int
    decimal: str | None
    repeats_header: bool


def find_layout(text: str, source: str, wanted: Collection[str] = ()) -> Layout:
    """The layout, from the first rows. A title or notes above the header are passed over.

    A header that is the name of a `wanted` column is not cut at its spaces.
    """
    separator, records = _separated(text, source, wanted)
    if not records:
        raise RulelearnError("the file is empty. It needs a header and some rows.", source)
    width = _usual_width(records)
    start = _header_index(records, width)
    header, rows = records[start], [record.cells for record in records[start + 1 :]]
    width = max(width, max(header.filled) + 1)
    if any(any(row[len(header.cells) :]) for row in rows):
        width = len(header.cells)
    if width > MOST_COLUMNS:
        message = f"there are {width:,} columns, and the limit is {MOST_COLUMNS:,}."
        raise RulelearnError(message, source, header.lines)
    names = [*header.cells, *[""] * width][:width]
    data = [row for row in rows if row != header.cells]
    like_data = _like_data(header.cells, data)
    if data and all(like_data) and _cannot_be_names(names, data):
        message = "this is a row of data, so the header is missing. Add a first line of names."
        raise RulelearnError(message, source, header.lines)
    decimal = decimal_mark(cell for row in data[:50] for cell in row[:100])
    if separator == "," or (decimal is None and separator != ";" and not _has_comma(data)):
        decimal = decimal or "."
    repeats = width > 2 and len(data) > 3 and not any(like_data)
    return Layout(separator, names, header.lines, decimal, repeats)


def _separated(text: str, source: str, wanted: Collection[str]) -> tuple[str, list[Record]]:
    """The separator, and the first rows as it cuts them."""
    start = text[:LONGEST_LINE]
    samples = {mark: _records(text, mark, source) for mark in SEPARATORS if mark in start}
    declared = re.match(r'"?sep=(.)"?\n', text)
    if declared and declared[1] in samples:
        return declared[1], samples[declared[1]][1:]
    best = max(samples, key=lambda mark: _regularity(samples[mark]), default=",")
    if _regularity(samples.get(best, []))[0] < 0.5:
        first = text[: 5 * LONGEST_LINE].split("\n", SAMPLE_ROWS)[:SAMPLE_ROWS]
        lines, names = list(filter(str.strip, first)), set(map(str.casefold, wanted))
        if lines and lines[0].strip().casefold() not in names and is_spaced(lines):
            header, *rows = _records(single_spaced("\n".join(first)), " ", source)
            unnamed = [""] * (len(rows[0].cells) - len(header.cells)) if rows else []
            return " ", [header._replace(cells=unnamed + header.cells), *rows]
    return best, samples.get(best) or _records(text, best, source)


def _records(text: str, separator: str, source: str) -> list[Record]:
    line = ""
    lines = (line := found[0] for found in re.finditer(r".*\n|.+", text[: 5 * LONGEST_LINE]))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    records = (
        Record(
            [c.strip() for c in row], reader.line_num, line.count(f"{separator} ") == len(row) - 1
        )
        for row in reader
    )
    found: list[Record] = []
    try:
        for record in islice((record for record in records if any(record.cells)), SAMPLE_ROWS):
            found.append(record)
            if len(found) >= FEWEST_SAMPLE_ROWS and len(found) * len(record.cells) > SAMPLE_CELLS:
                break
    except csv.Error:  # A cell too long for this reader; the full read says what is wrong.
        if not found and separator == ",":
            message = f"a cell is over {csv.field_size_limit():,} characters. Close its quote."
            raise RulelearnError(message, source, 1) from None
    return found


def _usual_width(records: list[Record]) -> int:
    widths = Counter(len(record.cells) for record in records if len(record.filled) > 1)
    return widths.most_common(1)[0][0] if widths else 1


def _regularity(records: list[Record]) -> tuple[float, int]:
    """The share of rows that a separator cuts into the usual number of cells, and how soon."""
    width = _usual_width(records)
    is_even = [len(record.cells) == width > 1 for record in records]
    return (sum(is_even) / len(is_even), -is_even.index(True)) if any(is_even) else (0, 0)


def _header_index(records: list[Record], width: int) -> int:
    """The first row that fills most columns, unless a fuller row of names soon follows."""
    used = set().union(*(record.filled for record in records if len(record.cells) == width))
    full = [n for n, record in enumerate(records) if 2 * len(record.filled) > len(used)] or [0]

    def names_every_column(record: Record) -> bool:
        return used - {min(used, default=0)} <= record.filled and max(record.filled) < width

    first, after = records[full[0]], records[min(full[0] + 1, len(records) - 1)]
    may_be_title = first.is_prose and not after.is_prose
    if names_every_column(first) and not may_be_title:
        return full[0]
    for index in full[1:6]:
        if names_every_column(records[index]):
            rows = [record.cells for record in records[index + 1 :]]
            is_header = len(rows) > 1 and not any(_like_data(records[index].cells, rows))
            return index if is_header else full[0]
    return full[0]


def _is_number(cell: str) -> bool:
    return bool(read_amount(cell, ".") or read_amount(cell, ","))


def _like_data(cells: list[str], rows: list[list[str]]) -> list[bool]:
    """For each filled cell, whether it is a number or recurs in its column."""
    return [
        _is_number(cell) or any(row[index : index + 1] == [cell] for row in rows)
        for index, cell in enumerate(cells)
        if cell
    ]


def _cannot_be_names(names: list[str], rows: list[list[str]]) -> bool:
    """Columns may be numbered from 0 or 1, and in a small table a name may recur by chance."""
    if any(names == [str(n + first) for n in range(len(names))] for first in (0, 1)):
        return False
    return any(map(_is_number, names)) or (len(names) > 2 and len(rows) >= 10)


def _has_comma(rows: list[list[str]]) -> bool:
    return any("," in cell and _is_number(cell) for row in rows for cell in row)
