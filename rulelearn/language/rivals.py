"""Finds the earlier rules that a rule may overlap, without trying each."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import reduce
from operator import or_

import numpy as np

from rulelearn.language.merging import Allowed, Key, Region
from rulelearn.language.rules import Conclusion
from rulelearn.language.terms import Value, sort_key


def earlier_rivals(regions: Sequence[tuple[Region, Conclusion]]) -> Iterator[Iterator[Region]]:
    """For each region, all earlier ones with another conclusion that overlap it, and a few more.

    A set of regions is the bits of a number.
    """
    tests: dict[Key, dict[int, Allowed]] = defaultdict(dict)
    concluding: dict[Conclusion, int] = defaultdict(int)
    for index, (region, conclusion) in enumerate(regions):
        concluding[conclusion] |= 1 << index
        for key, allowed in region.items():
            tests[key][index] = allowed
    indexes = {key: _index_of(found, len(regions)) for key, found in tests.items()}
    for index, (region, conclusion) in enumerate(regions):
        left = (1 << index) - 1 & ~concluding[conclusion]
        for key in region:
            left = left and indexes[key].meeting(index, left)
        yield (regions[rival][0] for rival in _members(left))


def _members(bits: int) -> Iterator[int]:
    while bits:
        yield (bits & -bits).bit_length() - 1
        bits &= bits - 1


def _index_of(tests: dict[int, Allowed], size: int) -> _Intervals | _ValueSets:
    has_bounds = any(allowed.low or allowed.high for allowed in tests.values())
    return _Intervals(tests, size) if has_bounds else _ValueSets(tests)


class _ValueSets:
    """The regions by the values that they list for one column. Negative numbers are the sets that
    also hold every region without a test on it."""

    def __init__(self, tests: dict[int, Allowed]) -> None:
        self._tests = tests
        self._listing: dict[Value, int] = defaultdict(int)
        self._barring: dict[Value, int] = defaultdict(int)
        self._open = self._missing = -1
        for index, allowed in tests.items():
            self._open ^= (allowed.only is not None) << index
            self._missing ^= (not allowed.missing) << index
            for value in allowed.only or ():
                self._listing[value] |= 1 << index
            for value in allowed.barred:
                self._barring[value] |= 1 << index

    def meeting(self, index: int, among: int) -> int:
        own = self._tests[index]
        found = self._missing if own.missing else 0
        if own.only is None:
            others = (self._listing[value] for value in self._listing.keys() - own.barred)
            return among & reduce(or_, others, found | self._open)
        for value in own.only:
            found |= self._listing[value] | self._open & ~self._barring[value]
        return among & found


class _Intervals:
    """Each region's ends on one column, as ranks. An open end lies between two ranks."""

    def __init__(self, tests: dict[int, Allowed], size: int) -> None:
        bounds = {bound[1] for a in tests.values() for bound in (a.low, a.high) if bound}
        ranks = {value: 2 * rank + 2 for rank, value in enumerate(sorted(bounds, key=sort_key))}
        top = 2 * len(ranks) + 2
        self._low, self._high = np.zeros(size, np.int32), np.full(size, top, np.int32)
        self._missing = np.ones(size, bool)
        for index, allowed in tests.items():
            self._missing[index] = allowed.missing
            if allowed.low:
                self._low[index] = ranks[allowed.low[1]] + (allowed.low[0] == ">")
            if allowed.high:
                self._high[index] = ranks[allowed.high[1]] - (allowed.high[0] == "<")
            if allowed.only == ():
                self._low[index], self._high[index] = top + 1, -1

    def meeting(self, index: int, among: int) -> int:
        meets = (self._low[:index] <= self._high[index]) & (self._high[:index] >= self._low[index])
        if self._missing[index]:
            meets |= self._missing[:index]
        return among & int.from_bytes(np.packbits(meets, bitorder="little").tobytes(), "little")
