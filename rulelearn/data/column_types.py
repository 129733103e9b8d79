"""Decides whether a column of text holds words, numbers or dates, and converts it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import compress, filterfalse, repeat
from typing import cast

import numpy as np

from rulelearn.data.spelling import (
    MISSING_MARKS,
    decimal_mark,
    read_amount,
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

Meanings = dict[Value, int | float]
"""The texts that could be read, each as `Numbers` holds it."""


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
        texts = cast(list[str], list(compress(column.values, counts.tolist())))
        texts = list(filterfalse(MISSING_MARKS.__contains__, texts))
        is_asked = kind in ("number", "date")
        sample = texts[:: max(1, len(texts) // 200)]
        are_dates = kind == "date" or (kind != "number" and _most(sample, read_day))
        if not (is_asked or are_dates or _look_like_numbers(sample, len(texts), kind)):
            return None
        meanings = (self._days if are_dates else self._amounts)(column.name, texts)
        numbers = np.array([*map(meanings.get, column.values, repeat(np.nan)), np.nan], float)
        unread = np.flatnonzero(np.isnan(numbers[:-1]) & (counts > 0)).tolist()
        strays = {str(column.values[code]): int(counts[code]) for code in unread}
        strays = {text: count for text, count in strays.items() if text not in MISSING_MARKS}
        rows_read = int(counts[~np.isnan(numbers[:-1])].sum())
        wanted = "date" if are_dates else "number"
        if strays and (kind == "value" or not _are_few(strays, len(meanings), rows_read)):
            if is_asked:
                raise RulelearnError(
                    f"column {column.name!r} is used as {wanted}s, but it holds "
                    f"{listing(map(repr, strays), 3)}. Correct or empty such cells.",
                    self.source,
                )
            if len(meanings) >= FEW_VALUES and kind is None:
                self.notes.append(
                    f"Read {column.name} as words: besides {wanted}s it holds "
                    f"{listing(map(repr, strays), 3)}."
                )
            return None
        if strays:
            count = sum(strays.values())
            self.notes.append(
                f"Took {counted(count, 'cell')} of {column.name} as missing, being no "
                f"{wanted}: {listing(map(repr, strays), 3)}."
            )
        return Numbers(column.name, numbers.take(column.codes), are_dates)

    def _amounts(self, name: str, texts: list[str]) -> Meanings:
        mark = decimal_mark(texts[:: max(1, len(texts) // 5000)]) or self.decimal
        amounts = {text: found for text in texts if (found := read_amount(text, mark or "."))}
        units = Counter(amount.unit for amount in amounts.values() if amount.unit)
        unit = max(units, key=units.__getitem__, default="")
        if len(units) > 1:
            amounts = {text: found for text, found in amounts.items() if found.unit in ("", unit)}
        if mark is None and unit not in ("$", "£", "¥"):
            for text in (text for text in amounts if "," in text or "." in text):
                if read_amount(text, ",") not in (None, amounts[text]):
                    raise RulelearnError(
                        f"in column {name!r}, the mark in {text!r} may be a decimal mark or "
                        "separate thousands. Give --decimal . or --decimal ,",
                        self.source,
                    )
        return {text: amount.number for text, amount in amounts.items()}

    def _days(self, name: str, texts: list[str]) -> Meanings:
        keys = dict(zip(texts, without_clocks(texts), strict=True))
        days = {key: found for key in dict.fromkeys(keys.values()) if (found := read_day(key))}
        dmy = {key: as_number(day.dmy) for key, day in days.items() if day.dmy}
        mdy = {key: as_number(day.mdy) for key, day in days.items() if day.mdy}
        if any(day.has_time for day in map(read_day, texts) if day):
            self.notes.append(f"Read {name} as dates, without the time of day.")
        if not self.dates and dmy != mdy and (len(dmy) == len(days)) == (len(mdy) == len(days)):
            text = next(text for text, key in keys.items() if dmy.get(key) != mdy.get(key))
            raise RulelearnError(
                f"in column {name!r}, day and month cannot be told apart, as in {text!r}. "
                "Give --dates dmy or --dates mdy.",
                self.source,
            )
        chosen = {"dmy": dmy, "mdy": mdy, None: max(dmy, mdy, key=len)}[self.dates]
        return {text: chosen[key] for text, key in keys.items() if key in chosen}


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


def _are_few(strays: dict[str, int], numbers: int, rows: int) -> bool:
    """Whether the words beside so many different numbers, in so many rows, are slips or a few ways
    of saying "unknown"."""
    is_rare = 9 * sum(strays.values()) <= rows
    return (numbers >= FEW_VALUES and is_rare) or (numbers > 20 and len(strays) <= 3)
