"""What a learner asks of an engine that holds more rows than fit in memory."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from rulelearn.data.table import Categories, Numbers, Table
from rulelearn.engine.cover import conclude, deciding_rule
from rulelearn.language.rules import RuleSet
from rulelearn.language.terms import Value

Stratum: TypeAlias = tuple[int, Value]
"""The rows that one rule decides, by its index in `with_default` or `NO_RULE`, and that have one
label: their class or, for a quantity, `NEAR` or `FAR`."""

NEAR, FAR = "near", "far"

MOST_TESTS = 10_000
"""Engines take too long to plan a query with more tests than this."""


@dataclass(frozen=True)
class Sorter:
    """Sorts rows into strata. A quantity is `FAR` unless the rules come within the tolerance."""

    rules: RuleSet
    tolerance: float = 0.0

    def strata(self, table: Table, target: str) -> tuple[list[Stratum], NDArray[np.intp]]:
        """In memory: the strata that occur, and the index of each row's."""
        decided, actual = deciding_rule(self.rules, table), table[target]
        if isinstance(actual, Numbers):
            is_near = np.zeros(len(table), bool)
            if isinstance(said := conclude(self.rules, table, decided), Numbers):
                is_near = np.abs(said.numbers - actual.numbers) <= self.tolerance
            actual = Categories(target, is_near.view(np.int8), (FAR, NEAR))
        size = len(actual.values)
        keys, places = np.unique(
            decided.astype(np.int64) * size + actual.codes, return_inverse=True
        )
        return [(key // size, actual.values[key % size]) for key in keys.tolist()], places

    def chances(
        self, table: Table, target: str, rates: Mapping[Stratum, float]
    ) -> NDArray[np.float64]:
        """For each row, how likely `Store.draw` is to fetch it."""
        strata, places = self.strata(table, target)
        by_row = np.array([rates.get(stratum, 0.0) for stratum in strata])[places]
        by_row *= 1.0 if table.weights is None else table.weights
        return np.asarray(np.minimum(1.0, by_row))


@dataclass(frozen=True)
class Tally:
    """The weight of the rows in each stratum.

    For a quantity, `squares` sums the squared errors, and `unanswered` weighs the rows without one.
    """

    weights: Mapping[Stratum, float]
    squares: float = 0.0
    unanswered: float = 0.0


class Store(Protocol):
    """Rows with a known target. Each call is one pass over them."""

    def count(self, sorter: Sorter) -> Tally:
        """Count all the rows, by rule and label."""

    def draw(self, sorter: Sorter, rates: Mapping[Stratum, float], seed: int) -> Table:
        """Fetch each row with the chance of its stratum's rate times its weight.

        Without rules this is a sample stratified by class. With rates for only the strata that
        contradict their rules, it fetches rows that the rules get wrong.
        """

    def other_spellings(self, words: Mapping[str, Sequence[str]]) -> dict[str, list[str]]:
        """For each column, the cells that differ from one of its words only in letter case."""
