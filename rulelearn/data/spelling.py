"""Numbers and dates as people write them: `1.234,5`, `$1,200`, `15%`, `3 Mar 2024`."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulelearn.language.words import read_number

_MARKS = r"? NA na N/A n/a #N/A N.A. n.a. <NA> NaN nan NAN NaT NULL null Null \N None - -- – — ."
MISSING_MARKS = frozenset(_MARKS.split())
"""What means "no value" among numbers or dates. Among words only `?` does."""

_GROUP_MARKS = " \u00a0\u202f\u2009'’"
_CURRENCY = r"(?:US|[ACRS]|HK|NT|NZ)?\$|[€£¥￥₹₩₽₺₪₫฿元]|USD|EUR|GBP|CHF|JPY|CNY|RMB|INR"
_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {"sept": 9} | {
    word: number for number, name in enumerate(_MONTHS.split(), 1) for word in (name, name[:3])
}
_TIME = r"(?P<time>,?[ T]+\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)? ?(?:[ap]m)?)? ?(?:Z|UTC|[-+]\d\d:?\d*)?"
_SHAPE, _POINT = bytes.maketrans(b"23456789", b"1" * 8), bytes.maketrans(b",", b".")
_CLOCK = re.compile(r"[ T]\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?", re.ASCII)
_DATES = (
    r"(?P<y>\d{4})(?P<s>[-/.])(?P<m>\d\d?)(?P=s)(?P<d>\d\d?)",
    r"(?P<y>\d{4})年(?P<m>\d\d?)月(?P<d>\d\d?)日",
    r"(?P<a>\d\d?)(?P<s>[-/])(?P<b>\d\d?)(?P=s)(?P<y>\d{4}|\d\d)",
    r"(?P<d>\d\d?)\. ?(?P<m>\d\d?)\. ?(?P<y>\d{4}|(?<=\d\d\.\d\d\.)\d\d)",
    r"(?:[a-z]+, )?(?P<d>\d\d?)(?:st|nd|rd|th|\.)?[- ]?(?P<m>[a-z]+)\.?,?[- ]?(?P<y>\d{4}|\d\d)",
    r"(?:[a-z]+, )?(?P<m>[a-z]+)\.? (?P<d>\d\d?)(?:st|nd|rd|th)?,? (?P<y>\d{4})",
)


class Amount(NamedTuple):
    """A number, and the currency, `%` or unit written beside it."""

    number: int | float
    unit: str


@cache
def _amount_pattern(decimal: str) -> re.Pattern[str]:
    point = re.escape(decimal)
    group = f"[{',' if decimal == '.' else '.'}{_GROUP_MARKS}]"
    whole = rf"[1-9]\d{{0,2}}(?:{group}\d\d)*(?:{group}\d{{3}})+|\d+"
    number = rf"(?:(?:{whole})(?:{point}\d*)?|{point}\d+)(?:[eE][-+]?\d+)?"
    space = "[ \u00a0\u202f]?"
    return re.compile(
        rf"(?P<open>\()?(?P<sign>[-+−–])?(?:(?P<before>{_CURRENCY}){space}(?P<late>[-−])?)?"
        rf"(?P<number>{number})(?P<last>-)?(?P<after>{space}(?:%|{_CURRENCY})| [^\s\d)]{{1,8}})?"
        r"(?(open)\))",
        re.ASCII,
    )


def match_amount(text: str, decimal: str) -> re.Match[str] | None:
    """Its group `number` is the digits and their marks."""
    return _amount_pattern(decimal).fullmatch(text)


def read_amount(text: str, decimal: str) -> Amount | None:
    """The amount that the text spells with this decimal mark. `15%` is 15, and `(3)` is -3."""
    if not (found := match_amount(text, decimal)):
        return None
    opened, sign, before, late, digits, last, after = found.groups("")
    digits = (
        digits.replace(",", "") if decimal == "." else digits.replace(".", "").replace(",", ".")
    )
    if not digits.replace(".", "").isdigit():
        digits = re.sub(f"[{_GROUP_MARKS}]", "", digits)
    if (number := read_number(digits)) is None:
        return None
    is_negative = opened or late or last or sign not in ("", "+")
    return Amount(-number if is_negative else number, before + after.strip())


def read_amounts(texts: Sequence[str], decimal: str) -> tuple[NDArray[np.float64], list[str]]:
    """`read_amount` for many texts: their numbers, NaN where there is none, and their units.

    The pattern is matched once for all the texts that differ only in their digits.
    """

    @cache
    def form(shape: bytes) -> tuple[slice, float, str] | None:
        text = shape.decode()
        if not ((found := match_amount(text, decimal)) and (amount := read_amount(text, decimal))):
            return None
        ends = (len(text[:end].encode()) for end in found.span("number"))
        return slice(*ends), math.copysign(1, amount.number), amount.unit

    groups = f"{_GROUP_MARKS}{',' if decimal == '.' else '.'}".encode()
    numbers, units = [math.nan] * len(texts), [""] * len(texts)
    for index, text in enumerate(texts):
        spelt = text.encode(errors="replace")
        if found := form(spelt.translate(_SHAPE)):
            digits, sign, units[index] = found
            numbers[index] = sign * float(spelt[digits].translate(_POINT, groups))
    return np.where(np.isinf(array := np.array(numbers)), np.nan, array), units


def decimal_mark(texts: Iterable[str]) -> str | None:
    """The mark with which more of the texts are numbers, or None when they do not tell."""
    marked = (text for text in texts if "," in text or "." in text)
    lead = sum(bool(read_amount(text, ".")) - bool(read_amount(text, ",")) for text in marked)
    return "." if lead > 0 else "," if lead < 0 else None


class Day(NamedTuple):
    """A date read day first and month first; None where that reading is no date."""

    dmy: date | None
    mdy: date | None
    has_time: bool


@cache
def _date_patterns() -> list[re.Pattern[str]]:
    return [re.compile(pattern + _TIME, re.IGNORECASE | re.ASCII) for pattern in _DATES]


def read_day(text: str) -> Day | None:
    """The date that the text spells. A year of two digits lies in 1969 to 2068."""
    for pattern in _date_patterns():
        if found := pattern.fullmatch(text):
            parts = found.groupdict()
            day, month = parts.get("d") or parts["a"], parts.get("m") or parts["b"]
            dmy = _date(parts["y"], month, day)
            mdy = _date(parts["y"], day, month) if "a" in parts else dmy
            has_time = bool(re.search("[1-9]", parts["time"] or ""))
            return Day(dmy, mdy, has_time) if dmy or mdy else None
    return None


def without_clocks(texts: Iterable[str]) -> Iterator[str]:
    """Each text with midnight for its time of day, so that few different ones are left to read."""
    return map(partial(_CLOCK.sub, " 0:00"), texts)


def _date(year: str, month: str, day: str) -> date | None:
    full_year = int(year) if len(year) == 4 else (int(year) + 31) % 100 + 1969
    try:
        return date(full_year, _MONTH_NUMBERS.get(month.lower()) or int(month), int(day))
    except ValueError:
        return None
