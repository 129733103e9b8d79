"""A table in memory: each column is either categories or ordered numbers."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cached_property
from itertools import repeat
from operator import is_
from typing import Any, Literal, TypeAlias, cast

import numpy as np
from numpy.typing import NDArray

from rulelearn.errors import RulelearnError, suggestion
from rulelearn.language.numbers import plain, threshold
from rulelearn.language.terms import Value, sort_key
from rulelearn.language.words import read_value

MISSING = -1
"""The code of an empty cell. As an index it picks the last entry of a lookup table."""

EPOCH = date(1970, 1, 1)

Rows: TypeAlias = NDArray[Any] | slice
"""Row numbers, a mask or a slice."""

Kind: TypeAlias = Literal["text", "value", "number", "date"]
"""How rules use a column: compared with words, with numbers for equality only, or in order."""


@dataclass(frozen=True, eq=False)
class Categories:
    """Cell `i` holds `values[codes[i]]`. The values are sorted; the codes are int8 or int32."""

    name: str
    codes: NDArray[np.signedinteger[Any]]
    values: tuple[Value, ...]

    @classmethod
    def of(cls, name: str, codes: NDArray[Any], values: Sequence[Value | None]) -> Categories:
        """A column from codes into values that may be unsorted, repeated or None (missing)."""
        distinct = cast(dict[Value, None], dict.fromkeys(values))
        distinct.pop(cast(Value, None), None)
        are_words = set(map(type, distinct)) == {str}
        ordered = tuple(sorted(distinct, key=str if are_words else sort_key))
        places: Iterable[int] = range(len(ordered))
        if ordered != tuple(values):
            code_of: dict[Value | None, int] = dict(zip(ordered, places, strict=True))
            places = map(code_of.get, values, repeat(MISSING))
        recode: NDArray[Any] = np.array([*places, MISSING], "i1" if len(ordered) < 128 else "i4")
        return cls(name, recode.take(codes), ordered)

    def __len__(self) -> int:
        return len(self.codes)

    @property
    def missing(self) -> NDArray[np.bool_]:
        return np.asarray(self.codes == MISSING)

    @cached_property
    def codes_by_value(self) -> dict[Value, list[int]]:
        """The codes that equal a rule's value. The number 2 equals the text "2" too."""
        found: dict[Value, list[int]] = {value: [code] for code, value in enumerate(self.values)}
        for code, value in enumerate(self.values):
            if isinstance(value, str) and (meaning := read_value(value)) != value:
                found.setdefault(meaning, []).append(code)
        return found

    def take(self, rows: Rows) -> Categories:
        """Some rows, with the same codes, so that a value may no longer occur."""
        return replace(self, codes=self.codes[rows])

    def mapped(self, change: Callable[[Any], Value | None]) -> Categories:
        """The column with each value changed; values that become equal are merged."""
        values = list(map(change, self.values))
        is_same = all(map(is_, values, self.values))
        return self if is_same else Categories.of(self.name, self.codes, values)

    def trimmed(self) -> Categories:
        """The column without the values that no row has."""
        if (counts := self.counts()).all():
            return self
        kept = [value if rows else None for value, rows in zip(self.values, counts, strict=True)]
        return Categories.of(self.name, self.codes, kept)

    def counts(self, weights: NDArray[np.float64] | None = None) -> NDArray[Any]:
        """The rows, or their weight, with each value."""
        return np.bincount(self.codes.astype(np.intp) + 1, weights, len(self.values) + 1)[1:]

    def cells(self) -> list[Value | None]:
        return list(map((*self.values, None).__getitem__, self.codes.tolist()))

    def as_categories(self) -> Categories:
        return self


@dataclass(frozen=True, eq=False)
class Numbers:
    """Finite numbers, NaN where missing. Dates are held as days since `EPOCH`."""

    name: str
    numbers: NDArray[np.float64]
    are_dates: bool = False

    @classmethod
    def of(
        cls, name: str, cells: NDArray[Any], are_dates: bool = False, source: str = ""
    ) -> Numbers:
        """A column from any numeric array. An infinite cell is an error."""
        numbers = np.ascontiguousarray(cells, np.float64)
        if np.isinf(numbers).any():
            row = int(np.isinf(numbers).argmax()) + 1
            message = f"column {name!r} is infinite in row {row}. Empty such cells."
            raise RulelearnError(message, source)
        return cls(name, numbers, are_dates)

    def __len__(self) -> int:
        return len(self.numbers)

    @property
    def missing(self) -> NDArray[np.bool_]:
        return np.isnan(self.numbers)

    def take(self, rows: Rows) -> Numbers:
        return replace(self, numbers=self.numbers[rows])

    def value(self, number: float) -> int | float | date:
        """How a rule writes one of this column's numbers."""
        return EPOCH + timedelta(days=number) if self.are_dates else plain(number)

    def threshold(self, low: float, high: float) -> int | float | date:
        """The `t` for a test `<= t` that parts two neighbouring numbers of this column."""
        return self.value((low + high) // 2 if self.are_dates else threshold(low, high))

    def cells(self) -> list[Value | None]:
        return self.as_categories().cells()

    def as_categories(self) -> Categories:
        distinct, codes = np.unique(self.numbers, return_inverse=True)
        values = [None if number != number else self.value(number) for number in distinct.tolist()]
        return Categories.of(self.name, codes, values)


Series: TypeAlias = Categories | Numbers


def as_number(value: int | float | date) -> float:
    """A rule's number or date as `Numbers` holds it."""
    return float((value - EPOCH).days if isinstance(value, date) else value)


def find_name(name: str, names: Iterable[str], source: str = "") -> str:
    """The column that a name means: itself, or else the only one that differs in letter case."""
    known = list(names)
    if name in known:
        return name
    alike = [other for other in known if other.strip().casefold() == name.strip().casefold()]
    if len(alike) != 1:
        raise RulelearnError(f"there is no column {name!r}. {suggestion(name, known)}", source)
    return alike[0]


@dataclass(frozen=True, eq=False)
class Table:
    """Named columns of one length. `source` names the file in messages.

    `weights` are row weights that the file itself gives; `notes` say what reading it changed.
    """

    columns: tuple[Series, ...]
    source: str = ""
    weights: NDArray[np.float64] | None = None
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    def __repr__(self) -> str:
        return f"<Table of {len(self)} rows and {len(self.columns)} columns>"

    @cached_property
    def _by_name(self) -> dict[str, Series]:
        return {column.name: column for column in self.columns}

    @property
    def names(self) -> list[str]:
        return list(self._by_name)

    def __getitem__(self, name: str) -> Series:
        known = self._by_name
        return known[name if name in known else find_name(name, known, self.source)]

    def take(self, rows: Rows) -> Table:
        weights = None if self.weights is None else self.weights[rows]
        return replace(self, columns=tuple(c.take(rows) for c in self.columns), weights=weights)


class Tuples(Table):
    """A table written as bare tuples, whose last column is a quantity."""


def tuple_names(width: int) -> list[str]:
    """What the columns of bare tuples are called."""
    return list("xyz"[:width]) if width <= 3 else [*(f"x{n}" for n in range(1, width)), "y"]
