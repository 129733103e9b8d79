"""A fast path: SQL that reads a column's text as numbers, modelled on its first cells.

Each cast gives NaN for a gap, and infinity for a cell that it leaves to `Typist`.
"""

from __future__ import annotations

import re
from collections import Counter
from typing import NamedTuple

from rulelearn.data.column_types import CODE
from rulelearn.data.readers.duck import literal
from rulelearn.data.spelling import MISSING_MARKS, decimal_mark, match_amount, read_amount
from rulelearn.language.words import NUMBER

FEW_AMOUNTS = 30
"""With fewer different amounts in the sample, the column's dictionary is likely quick to read."""

_GAPS = literal(f" *({'|'.join(map(re.escape, sorted(MISSING_MARKS)))})? *")
_PLAIN = re.compile(f"(?!(?:{CODE.pattern})$){NUMBER}")


class Cast(NamedTuple):
    """`is_plain` says that the sample holds bare numbers only, which `Typist` need not confirm."""

    sql: str
    decimal: str | None
    is_plain: bool


def number_cast(column: str, sample: set[str], decimal: str | None) -> Cast | None:
    """The cast for a column with these cells, unless they are words or few."""
    cells = sorted(sample - MISSING_MARKS - {""})
    # Any other mark must fail, so that the cell is looked at more closely.
    changes = {".": [], ",": [(".", "x"), (",", ".")], None: [(".", "x")]}[decimal]
    if cells and all(_PLAIN.fullmatch(_changed(cell, changes)) for cell in cells):
        return Cast(_or_left(column, _converted(column, changes)), decimal, is_plain=True)
    if len(cells) < FEW_AMOUNTS or not (mark := decimal_mark(cells) or decimal):
        return None
    amounts = [cell for cell in cells if read_amount(cell, mark)]
    if 2 * len(amounts) <= len(cells):
        return None
    return Cast(_or_left(column, _amounts(column, amounts, mark)), mark, is_plain=False)


def _amounts(column: str, amounts: list[str], mark: str) -> str:
    """A case for each of the commonest ways to write one, such as `$1,200` and `($3.50)`."""
    dresses, groups = Counter[tuple[str, str]](), Counter[str]()
    for text in amounts:
        if found := match_amount(text, mark):
            dresses[text[: found.start("number")], text[found.end("number") :]] += 1
            groups.update(re.findall(rf"[^-+\deE{mark}]", found["number"]))
    group = max(groups, key=groups.__getitem__, default="," if mark == "." else ".")
    number = rf"([1-9]\d{{0,2}}([{group}]\d{{3}})+|\d{{1,15}})([{mark}]\d+)?"
    cases = []
    for (before, after), _ in dresses.most_common(3):
        if "\0" not in after and (one := read_amount(f"{before}1{after}", mark)):
            pattern = literal(re.escape(before) + number + re.escape(after))
            changes = [(after, ""), (before, ""), (group, ""), (mark, ".")]
            value = f"{one.number} * {_converted(column, changes)}"
            cases.append(f"WHEN regexp_full_match({column}, {pattern}) THEN {value}")
    return f"CASE {' '.join(cases)} END" if cases else "NULL"


def _changed(text: str, changes: list[tuple[str, str]]) -> str:
    for old, new in changes:
        text = text.replace(old, new)
    return text


def _converted(text: str, changes: list[tuple[str, str]]) -> str:
    for old, new in changes:
        if old != new:
            text = f"replace({text}, {literal(old)}, {literal(new)})"
    return f"TRY_CAST({text} AS DOUBLE)"


def _or_left(column: str, number: str) -> str:
    is_gap = f"{column} IS NULL OR regexp_full_match({column}, {_GAPS})"
    return f"coalesce({number}, (CASE WHEN {is_gap} THEN 'NaN' ELSE 'Infinity' END)::DOUBLE)"
