"""Tables whose cells are set apart by spaces: aligned columns, or what R's `write.table` saves."""

from __future__ import annotations

import re

from rulelearn.data.spelling import read_amount, read_day

_CELL = re.compile(r'"(?:[^"\\]|\\.|"")*+"(?![^ \t])|[^ \t]+')


def is_spaced(lines: list[str]) -> bool:
    """Whether spaces cut these first lines evenly, and they are not one column of phrases."""
    header, *rows = map(_CELL.findall, lines)
    widths = set(map(len, rows))
    if len(widths) != 1 or min(widths) < 2 or min(widths) - len(header) not in (0, 1):
        return False
    if not "".join(header).strip('" ') or _are_values([line.strip() for line in lines[1:]]):
        return False
    is_marked = any(cell[0] == '"' for cell in header) or any("  " in s.strip() for s in lines)
    has_numbers = any(all(read_amount(c, ".") for c in cells) for cells in zip(*rows, strict=True))
    if len(header) < min(widths):  # R gives the rows names, by default their numbers.
        names = [row[0] for row in rows]
        are_counted = len(rows) > 1 and names == [str(n + 1) for n in range(len(rows))]
        return are_counted or (is_marked and len(set(names)) == len(names))
    return is_marked or has_numbers or len(header) > 2


def _are_values(lines: list[str]) -> bool:
    """Such as `1 Mar 2024` or `12 kg`."""
    units = {amount.unit if (amount := read_amount(line, ".")) else None for line in lines}
    return (len(units) == 1 and None not in units) or all(map(read_day, lines))


def single_spaced(text: str) -> str:
    """The same lines as CSV whose separator is one space."""
    return "\n".join(map(_single_spaced, text.split("\n")))


def _single_spaced(line: str) -> str:
    if '"' in line:
        return " ".join(_CELL.findall(line)).replace('\\"', '""')
    return " ".join(filter(None, line.replace("\t", " ").split(" ")))
