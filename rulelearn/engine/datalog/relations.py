"""Relations with their indexes, and the constants that their codes stand for."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from rulelearn.data.facts import Facts, Predicate
from rulelearn.data.rows import LARGEST_KEY, Codes, distinct, run_starts, stable_order
from rulelearn.language.terms import Value

ABSENT = -1
"""The code of no value. As an index it picks the last entry of a lookup table."""

MOST_ROWS = 20_000_000
"""The largest join, and the most facts that rules may derive for one predicate."""

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]


class Constants:
    """Values by code. It grows when a rule names or computes a new value."""

    def __init__(self, values: Sequence[Value]) -> None:
        self.values = list(values)
        self._numbers = self._days = np.full(1, np.nan)

    @cached_property
    def _codes(self) -> dict[Value, int]:
        return dict(zip(self.values, range(len(self.values)), strict=True))

    def code(self, value: Value) -> int:
        code = self._codes.setdefault(value, len(self.values))
        if code == len(self.values):
            self.values.append(value)
        return code

    @property
    def numbers(self) -> Floats:
        """Each code's number, and NaN for other values and for `ABSENT`."""
        if added := self.values[len(self._numbers) - 1 :]:
            numbers = [v if isinstance(v, (int, float)) else np.nan for v in added]
            self._numbers = np.append(self._numbers[:-1], np.array([*numbers, np.nan], float))
        return self._numbers

    @property
    def days(self) -> Floats:
        """Each code's date as its ordinal, and NaN for other values and for `ABSENT`."""
        if added := self.values[len(self._days) - 1 :]:
            days = [v.toordinal() if isinstance(v, date) else np.nan for v in added]
            self._days = np.append(self._days[:-1], [*days, np.nan])
        return self._days


class Ranks:
    """Numbers the distinct codes of a column from 0. Any other code gets the next number."""

    def __init__(self, column: Codes) -> None:
        self.codes = distinct(column)
        self._table = np.full(int(column.max(initial=0)) + 2, len(self.codes), np.int32)
        self._table[self.codes] = np.arange(len(self.codes))

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, codes: Codes) -> Codes:
        return self._table.take(np.minimum(codes, len(self._table) - 1))

    def has(self, codes: Codes) -> Mask:
        return self[codes] < len(self.codes)


class Index:
    """Finds the rows that have given codes in some columns."""

    def __init__(self, columns: Sequence[Codes], ranks: Sequence[Ranks], size: int) -> None:
        self._ranks = ranks
        self._renumbered: dict[int, Codes] = {}
        keys, span = np.zeros(size, np.int64), 1
        for place, (column, rank) in enumerate(zip(columns, ranks, strict=True)):
            if span * (len(rank) + 1) > LARGEST_KEY:
                self._renumbered[place], keys = np.unique(keys, return_inverse=True)
                span = size + 1
            keys, span = keys * (len(rank) + 1) + rank[column], span * (len(rank) + 1)
        self.order = stable_order(keys)
        starts = run_starts(keys[self.order])
        self._keys = keys[self.order[starts]]
        self.starts = np.append(starts, size)
        self.counts = np.append(np.diff(self.starts), 0)
        self._direct: Codes | None = None
        if span <= min(1 << 22, (1 << 16) + 32 * size):
            self._direct = np.full(span, ABSENT, np.int32)
            self._direct[self._keys] = np.arange(len(starts))

    def __len__(self) -> int:
        return len(self._keys)

    def groups(self, columns: Sequence[Codes], size: int) -> Codes:
        """For each row sought, its place in `starts` and `counts`, or `ABSENT`."""
        keys = np.zeros(size, np.int64)
        for place, (column, rank) in enumerate(zip(columns, self._ranks, strict=True)):
            if place in self._renumbered:
                keys = _places(self._renumbered[place], keys) % (len(self.order) + 1)
            keys = keys * (len(rank) + 1) + rank[column] if place else keys + rank[column]
        return _places(self._keys, keys) if self._direct is None else self._direct.take(keys)


def _places(known: Codes, keys: Codes) -> Codes:
    if min(len(known), len(keys)) < 2000:
        places = known.searchsorted(keys)
    else:  # In order, the searches stay in the processor's cache.
        order, places = stable_order(keys), np.empty(len(keys), np.intp)
        places[order] = known.searchsorted(keys[order])
    return np.where(known.take(places, mode="clip") == keys, places, ABSENT)


class Relation:
    """The facts of one predicate. An index is built when it is first asked for."""

    def __init__(self, rows: Codes) -> None:
        self.rows = rows
        self._ranks: dict[int, Ranks] = {}
        self._indexes: dict[tuple[int, ...], Index] = {}

    def __len__(self) -> int:
        return len(self.rows)

    def ranks(self, position: int) -> Ranks:
        if position not in self._ranks:
            self._ranks[position] = Ranks(self.rows[:, position])
        return self._ranks[position]

    def index(self, positions: tuple[int, ...]) -> Index:
        if positions not in self._indexes:
            columns = [self.rows[:, position] for position in positions]
            self._indexes[positions] = Index(columns, list(map(self.ranks, positions)), len(self))
        return self._indexes[positions]

    def has(self, rows: Codes) -> Mask:
        """Which of the rows are facts of this relation."""
        index = self.index(tuple(range(rows.shape[1])))
        return index.groups(list(rows.T), len(rows)) != ABSENT  # type: ignore[no-any-return]


def no_rows(predicate: Predicate) -> Codes:
    return np.zeros((0, predicate.arity), np.int32)


@dataclass(frozen=True)
class Database:
    """Relations over shared constants. A predicate without facts is empty."""

    constants: Constants
    relations: dict[Predicate, Relation]
    most_rows: int = MOST_ROWS
    watch: Callable[[int], None] = lambda rows: None
    """Is told how many rows each step of a query handles, and may raise to stop it."""

    @classmethod
    def of(cls, facts: Facts) -> Database:
        relations = {predicate: Relation(rows) for predicate, rows in facts.relations.items()}
        return cls(Constants(facts.constants), relations)

    def __getitem__(self, predicate: Predicate) -> Relation:
        return self.relations.get(predicate) or Relation(no_rows(predicate))

    def with_rows(self, changed: dict[Predicate, Codes]) -> Database:
        """A copy in which some predicates have other facts. The rest keep their indexes."""
        relations = {predicate: Relation(rows) for predicate, rows in changed.items()}
        return replace(self, relations=self.relations | relations)
