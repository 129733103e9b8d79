"""A table in memory: each column is either categories or ordered numbers."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from rulelearn.errors import RulelearnError, suggestion
from rulelearn.language.numbers import plain, threshold
from rulelearn.language.terms import Value, sort_key

MISSING = -1
"""The code of an empty cell. As an index it picks the last entry of a lookup table."""

EPOCH = date(1970, 1, 1)

Rows: TypeAlias = NDArray[Any] | slice
"""Row numbers, a mask or a slice."""


@dataclass(frozen=True, eq=False)
class Categories:
    """Cell `i` holds `values[codes[i]]`. The values are sorted; the codes are int8 or int32."""

    name: str
    codes: NDArray[np.signedinteger[Any]]
    values: tuple[Value, ...]

    @classmethod
    def of(cls, name: str, codes: NDArray[Any], values: Sequence[Value | None]) -> Categories:
        """A column from codes into values that may be unsorted, repeated or None (missing)."""
        ordered = tuple(sorted({value for value in values if value is not None}, key=sort_key))
        code_of: dict[Value | None, int] = {value: code for code, value in enumerate(ordered)}
        recode = [*(code_of.get(value, MISSING) for value in values), MISSING]
        return cls(
            name, np.array(recode, np.int8 if len(ordered) < 128 else np.int32)[codes], ordered
        )

    def __len__(self) -> int:
        return len(self.codes)

    @property
    def missing(self) -> NDArray[np.bool_]:
        return np.asarray(self.codes == MISSING)

    def take(self, rows: Rows) -> Categories:
        """Some rows, with the same codes, so that a value may no longer occur."""
        return replace(self, codes=self.codes[rows])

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


@dataclass(frozen=True, eq=False)
class Table:
    """Named columns of one length. `source` names the file in messages."""

    columns: tuple[Series, ...]
    source: str = ""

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
        if name not in self._by_name:
            cure = suggestion(name, self.names)
            raise RulelearnError(f"there is no column {name!r}. {cure}", self.source)
        return self._by_name[name]

    def take(self, rows: Rows) -> Table:
        return replace(self, columns=tuple(column.take(rows) for column in self.columns))
