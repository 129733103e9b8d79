"""Ranking thousands of small expressions against a residual at once."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulelearn.learners.formulas.algebra.expressions import (
    Term,
)
from rulelearn.learners.formulas.rows import Array
from rulelearn.learners.formulas.search.grammar import Shelf


class Match(NamedTuple):
    """An entry of a bank; `merit` is the log of the error it would leave, plus a toll for size."""

    merit: float
    entry: int
    coefficient: float


_TOLL = 0.04
_ALL_BUT_FIRST = np.array([0, 1, 1, 1, 1, 1, 1, 1], np.float32) / 7
_SHORTLIST = 32
_FIRSTS = 96


class Bank:
    """Shelves side by side, as one matrix of values and one of their logs."""

    def __init__(self, shelves: Sequence[Shelf]) -> None:
        self._shelves = shelves
        self._starts = np.cumsum([0, *(len(shelf.sizes) for shelf in shelves)])
        self.tolls = np.exp(2 * _TOLL * np.concatenate([s.sizes for s in shelves]), dtype="f")
        self.values = np.concatenate([_unit_rows(shelf.values) for shelf in shelves], dtype="f")
        self._families = np.repeat(np.arange(len(shelves)), np.diff(self._starts))

    @cached_property
    def logs(self) -> NDArray[np.float32]:
        return np.asarray(np.log(np.abs(self.values) + np.float32(1e-30)))

    def term(self, entry: int) -> Term:
        family = int(self._families[entry])
        return self._shelves[family].build(int(entry - self._starts[family]))

    def best(
        self,
        matrix: NDArray[np.float32],
        multiplier: Array,
        known: Array,
        residual: Array,
        each_family: bool = False,
    ) -> list[Match]:
        """The rows of a matrix that, times the multiplier, explain most of what `known` cannot.

        `known` holds orthonormal columns. What an entry has beyond them and the residual is first
        estimated along a few random directions, which takes one thin matrix product.
        """
        residual = residual - known @ (residual @ known)
        length = np.linalg.norm(residual)
        multiplier_size = np.abs(multiplier).max()
        if not (0 < length < np.inf and 0 < multiplier_size < np.inf):
            return []
        along, random = residual / length, _random_directions(len(residual))
        directions = random - random @ known @ known.T - (random @ along)[:, None] * along
        directions[0] = along
        directions *= multiplier / multiplier_size
        squares = np.square(matrix @ directions.T.astype(np.float32))
        stray = squares @ _ALL_BUT_FIRST + np.float32(1e-13)
        estimates = self.tolls * stray / (stray + squares[:, 0])
        entries = np.argpartition(estimates, min(_SHORTLIST, len(estimates) - 1))[:_SHORTLIST]
        if each_family:
            spans = [(a, b) for a, b in pairwise(self._starts.tolist()) if a < b]
            entries = np.union1d(entries, [a + estimates[a:b].argmin() for a, b in spans])

        rows = matrix[entries] * multiplier
        floors = 1e-12 * np.square(rows).sum(axis=1) + 1e-300
        rows -= rows @ known @ known.T
        overlaps, norms = rows @ along, np.square(rows).sum(axis=1) + floors
        merits = np.log(length) + np.log((1 - overlaps**2 / norms) * self.tolls[entries]) / 2
        found = merits, entries, length * overlaps / norms, self._families[entries]
        return _varied(
            sorted(zip(*(array.tolist() for array in found), strict=True)), 1 if each_family else 3
        )

    def best_pairs(
        self, matrix: NDArray[np.float32], multiplier: Array, known: Array, residual: Array
    ) -> list[tuple[Match, Match]]:
        """Like `best`, for two entries at once, of which one is among the smallest.

        Either of a pair may be worth nothing alone.
        """
        residual = residual - known @ (residual @ known)
        rows = matrix * (multiplier / np.abs(multiplier).max()).astype(np.float32)
        whole = np.einsum("ij,ij->i", rows, rows)
        rows -= rows @ known.astype(np.float32) @ known.T.astype(np.float32)
        squares = np.einsum("ij,ij->i", rows, rows)
        rows *= np.where(squares > 1e-9 * whole, squares**-0.5, 0)[:, None]
        along = rows @ (residual / np.linalg.norm(residual)).astype(np.float32)
        smallest = np.argsort(self.tolls + 1e9 * (along == 0), kind="stable")[:2000]
        distinct = np.unique(np.abs(along[smallest]).round(4), return_index=True)[1]
        firsts = smallest[np.sort(distinct)[:_FIRSTS]]
        cosines = rows[firsts] @ rows.T
        gains = np.square(along - cosines * along[firsts, None]) / (1.00001 - np.square(cosines))
        left = 1.00001 - np.square(along[firsts]) - gains.max(axis=1)
        pairs = []
        for first in firsts[np.argsort(left)[:10]].tolist():
            both = np.linalg.qr(np.column_stack([known, matrix[first] * multiplier])).Q
            for match in self.best(matrix, multiplier, both, residual)[:1]:
                entries = matrix[[first, match.entry]] * multiplier
                ours = entries[0] - known @ (entries[0] @ known)
                share = (residual - match.coefficient * entries[1]) @ ours / (ours @ ours)
                pairs.append((match, Match(match.merit, first, float(share))))
        return sorted(pairs)


def _varied(matches: list[tuple[float, int, float, int]], most: int) -> list[Match]:
    """Without equals, and at most so many of a family, with a handicap on each further one."""
    result, counts, last = list[Match](), dict[int, int](), np.inf
    for merit, entry, coefficient, family in matches:
        if abs(merit - last) > 1e-4 and counts.setdefault(family, 0) < most:
            result.append(Match(merit + 0.15 * counts[family], entry, coefficient))
            counts[family] += 1
        last = merit
    return result


def _unit_rows(values: NDArray[Any]) -> NDArray[Any]:
    """Rows scaled to reach 1, or all zero where they are not finite."""
    peaks = np.abs(values).max(axis=1, keepdims=True)
    result = values / peaks
    result[~((peaks > 0) & (peaks < np.inf))[:, 0]] = 0
    return np.asarray(result)


@lru_cache(maxsize=4)
def _random_directions(rows: int) -> Array:
    return np.random.default_rng(0).normal(size=(len(_ALL_BUT_FIRST), rows))
