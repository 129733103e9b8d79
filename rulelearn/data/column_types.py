"""Decides whether a column of text holds words, numbers or dates, and converts it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import compress, repeat
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from rulelearn.data.spelling import (
    MISSING_MARKS,
    decimal_mark,
    read_amount,
    read_amounts,
    read_day,
    without_clocks,
)
from rulelearn.data.table import Categories, Kind, Numbers, Series, as_number
from rulelearn.errors import RulelearnError, counted, listing
from rulelearn.language.terms import Value
from rulelearn.language.words import read_value

CODE = re.compile(r"[-+]?0\d.*|[-+]?\d{16,}")
"""Digits that a number would not keep: a leading zero, or more than a float holds."""

FEW_VALUES = 8
"""With fewer distinct numbers than this, a word among them makes the column words."""

MOST_CODES = 50
"""With more distinct values than this, all of one length, leading zeros are padding."""

MOST_LABELS = 20
"""Text in a data frame that spells no more numbers than this is taken as meant."""

Meanings = NDArray[np.float64]
"""Some texts as `Numbers` holds them; NaN for one that cannot be read."""


def tidy(column: Categories) -> Categories:
    """Text without the spaces around it; empty text and `?` are missing."""

    if set(map(type, column.values)) == {str}:  # A fast path, for a word in each row.
        text = "\0".join(("", *cast(tuple[str, ...], column.values), ""))
        if not any(mark in text for mark in ("\0 ", " \0", "\0\0", "\0?\0")):
            return column

    def tidied(value: Value) -> Value | None:
        if not isinstance(value, str):
            return value
        return None if (text := value.strip(" ")) in ("", "?") else text

    return column.mapped(tidied)


@dataclass
class Typist:
    """Types the columns of one source, and notes what it changed.

    `decimal` and `dates` settle what a column does not tell by itself.
    """

    source: str = ""
    decimal: str | None = "."
    dates: str | None = None
    notes: list[str] = field(default_factory=list)

    def typed(self, column: Series, kind: Kind | None = None) -> Series:
        """The column as the given kind or, without one, as what its cells hold."""
        if kind == "text":
            return tidy(column.as_categories().mapped(str))
        if isinstance(column, Numbers):
            if kind in ("number", "date") and (kind == "date") != column.are_dates:
                return self.typed(column.as_categories(), kind)
            return column.as_categories() if kind == "value" else column
        words = tidy(column.mapped(str))
        ordered = self._ordered(words, kind)
        if kind != "value":
            return words if ordered is None else ordered
        return words if ordered is None else ordered.as_categories()

    def typed_already(self, column: Series) -> Series:
        """A column from a source with types. Text stays text, unless it spells dates or more
        numbers than labels would."""
        if isinstance(column, Numbers) or not set(map(type, column.values)) <= {str}:
            return column
        is_many = len(column.values) > MOST_LABELS
        if not (is_many or _most(cast(list[str], list(column.values)), read_day)):
            return column
        ordered = self._ordered(tidy(column), None)
        return column if ordered is None else ordered

    def conformed(self, column: Series, kind: Kind) -> Series:
        """The column as rules of this kind compare it."""
        typed = self.typed(column, kind)
        return cast(Categories, typed).mapped(_meaning) if kind == "value" else typed

    def _ordered(self, column: Categories, kind: Kind | None) -> Numbers | None:
        """The column as numbers or dates, or None where it is words."""
        counts = column.counts()
        is_gap = np.fromiter(map(MISSING_MARKS.__contains__, column.values), bool, len(counts))
        is_used = (counts > 0) & ~is_gap
        texts = cast(list[str], list(compress(column.values, is_used.tolist())))
        sample = texts[:: max(1, len(texts) // 200)]
        are_dates = kind == "date" or (kind != "number" and _most(sample, read_day))
        if not (kind == "number" or are_dates or _look_like_numbers(sample, len(texts), kind)):
            return None
        meanings = (self._days if are_dates else self._amounts)(column.name, texts)
        is_stray, rows = np.isnan(meanings), counts[is_used]
        if strays := list(compress(texts, is_stray.tolist())):
            found = _Strays(strays, int(rows[is_stray].sum()), len(texts), int(rows.sum()))
            if not self._tolerates(found, column.name, "date" if are_dates else "number", kind):
                return None
        numbers = np.full(len(counts) + 1, np.nan)
        numbers[:-1][is_used] = meanings
        return Numbers(column.name, numbers.take(column.codes), are_dates)

    def _tolerates(self, strays: _Strays, name: str, wanted: str, kind: Kind | None) -> bool:
        """Whether to take the words among numbers or dates as missing. Says what it decides."""
        shown = listing(map(repr, strays.words), 3)
        if kind != "value" and strays.are_few:
            cells = counted(strays.rows, "cell")
            self.notes.append(f"Took {cells} of {name} as missing, being no {wanted}: {shown}.")
            return True
        if kind in ("number", "date"):
            message = f"column {name!r} is used as {wanted}s, but it holds {shown}."
            raise RulelearnError(f"{message} Correct or empty such cells.", self.source)
        if kind is None and strays.numbers >= FEW_VALUES:
            self.notes.append(f"Read {name} as words: besides {wanted}s it holds {shown}.")
        return False

    def _amounts(self, name: str, texts: list[str]) -> Meanings:
        mark = decimal_mark(texts[:: max(1, len(texts) // 5000)]) or self.decimal
        numbers, units = read_amounts(texts, mark or ".")
        uses = Counter(filter(None, units))
        unit = max(uses, key=uses.__getitem__, default="")
        if len(uses) > 1:
            numbers[[found not in ("", unit) for found in units]] = np.nan
        if mark is None and unit not in ("$", "£", "¥"):
            others = read_amounts(texts, ",")[0]
            for index in np.flatnonzero(np.abs(numbers - others) > 0)[:1]:
                raise RulelearnError(
                    f"in column {name!r}, the mark in {texts[index]!r} may be a decimal mark or "
                    "separate thousands. Give --decimal . or --decimal ,",
                    self.source,
                )
        return numbers

    def _days(self, name: str, texts: list[str]) -> Meanings:
        keys = list(without_clocks(texts))
        days = {key: found for key in dict.fromkeys(keys) if (found := read_day(key))}
        dmy = {key: as_number(day.dmy) for key, day in days.items() if day.dmy}
        mdy = {key: as_number(day.mdy) for key, day in days.items() if day.mdy}
        if any(day.has_time for day in map(read_day, texts) if day):
            self.notes.append(f"Read {name} as dates, without the time of day.")
        if not self.dates and dmy != mdy and (len(dmy) == len(days)) == (len(mdy) == len(days)):
            text = next(t for t, k in zip(texts, keys, strict=True) if dmy.get(k) != mdy.get(k))
            raise RulelearnError(
                f"in column {name!r}, day and month cannot be told apart, as in {text!r}. "
                "Give --dates dmy or --dates mdy.",
                self.source,
            )
        chosen = {"dmy": dmy, "mdy": mdy, None: max(dmy, mdy, key=len)}[self.dates]
        return np.fromiter(map(chosen.get, keys, repeat(np.nan)), float, len(keys))


class _Strays(NamedTuple):
    """The words in a column of numbers or dates and their rows, beside all its texts and rows."""

    words: list[str]
    rows: int
    all_texts: int
    all_rows: int

    @property
    def numbers(self) -> int:
        return self.all_texts - len(self.words)

    @property
    def are_few(self) -> bool:
        """Whether they are slips, or a few ways of saying "unknown"."""
        is_rare = self.numbers >= FEW_VALUES and 10 * self.rows <= self.all_rows
        return is_rare or (self.numbers > 20 and len(self.words) <= 3)


def _meaning(value: Value) -> Value:
    return read_value(value) if isinstance(value, str) else value


def _most(texts: list[str], reads: Callable[[str], object]) -> bool:
    return 2 * sum(bool(reads(text)) for text in texts) > len(texts)


def _look_like_numbers(sample: list[str], distinct: int, kind: Kind | None) -> bool:
    """Whether most are numbers, other than codes (`007`) or a few labels (`2 doors`)."""
    digits = [text for text in sample if text.isdigit()]
    codes = [text for text in digits if CODE.fullmatch(text)]
    most = MOST_CODES if len(set(map(len, digits))) == 1 else MOST_LABELS
    if codes and (distinct <= most or kind == "value" or max(map(len, codes)) > 15):
        return False
    amounts = [read_amount(text, ".") or read_amount(text, ",") for text in sample]
    has_words = any(amount.unit.islower() for amount in amounts if amount)
    return 2 * sum(map(bool, amounts)) > len(sample) and not (has_words and distinct < FEW_VALUES)
