"""The functions that an exported Python module takes with it."""

import re
from datetime import date
from math import isfinite, isnan, nan
from typing import Any

from rulelearn.output.expected import NUMBER as _NUMBER


def _text(row: Any, column: str) -> str | None:
    """A cell's text without the spaces around it, or None where it is missing."""
    cell = row[column]
    if cell is None or (not isinstance(cell, str) and str(cell) in ("nan", "NaN", "NaT", "<NA>")):
        return None
    if isinstance(cell, float) and cell.is_integer() and abs(cell) <= 2**53:
        return str(int(cell))
    text = str(cell).strip(" ")
    return None if text in ("", "?") else text


def _number(row: Any, column: str) -> float:
    """A cell's number, or NaN where it is missing."""
    if (text := _text(row, column)) is None:
        return nan
    try:
        float(text)  # True is no number.
    except ValueError:
        raise ValueError(f"column {column!r} must hold numbers, not {text!r}") from None
    return float(row[column])


def _date(row: Any, column: str) -> date | None:
    """A cell's date, without its time of day, or None where it is missing."""
    if (text := _text(row, column)) is None:
        return None
    try:
        return date.fromisoformat(text[:10])
    except ValueError:
        raise ValueError(f"column {column!r} must hold ISO dates, not {text!r}") from None


def _spelt(text: str | None) -> float:
    """The number that some text spells, or else NaN. A code such as 007 spells none."""
    return float(text) if text and re.fullmatch(_NUMBER, text) else nan


def _finite(number: float) -> float:
    return float(number) if isfinite(number) else nan


def _power(base: float, exponent: float) -> float:
    result = float(base) ** exponent
    return nan if isnan(base) or isnan(exponent) or isinstance(result, complex) else result


def _min(x: float, y: float) -> float:
    return nan if isnan(x) or isnan(y) else min(x, y)


def _max(x: float, y: float) -> float:
    return nan if isnan(x) or isnan(y) else max(x, y)
