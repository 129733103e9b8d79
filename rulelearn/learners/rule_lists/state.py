"""The flat arrays that the moves work on: the examples, the rule list, and the workspace.

Numba takes longer to compile for every array that a function is handed, so these hold few.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from rulelearn.engine.bitsets import Bits, pack

MOST_CODES = 62
"""A feature has at most this many codes, so that a set of them is one positive integer."""

GAP = 0
"""The code of a missing value."""

NOISE = 4096
"""How many normal deviates are drawn ahead, so that compiled and plain runs see the same ones."""

Integers: TypeAlias = NDArray[np.int64]
Floats: TypeAlias = NDArray[np.float64]

Test: TypeAlias = tuple[int, int]
"""A feature, and the mask of its codes that pass."""


class CodedRule(NamedTuple):
    tests: tuple[Test, ...]
    label: int
    origin: int = 0
    """The leaf of the path that it came from. It means nothing once rules are grown."""
    floors: tuple[int, ...] = ()
    """For each test, the codes that a sweep must leave passing."""


class Examples(NamedTuple):
    """Coded rows, each worth its weight to a list that gives it its label."""

    codes: NDArray[np.uint8]  # [row, feature]
    weights: Floats
    labels: Integers
    of_class: Bits  # [label]
    up_to: Bits  # [starts[feature] + code]: the rows with this code or a lower one
    starts: Integers
    fees: Floats  # [feature, code]: what naming the code adds to a test's price of 1

    @classmethod
    def of(
        cls,
        codes: NDArray[np.uint8],
        fees: Sequence[Floats],
        labels: NDArray[Any],
        weights: Floats,
        classes: int,
    ) -> Examples:
        """From codes as [feature, row]. A feature whose values cost no fee takes thresholds."""
        # The rows that a rule covers then share few words.
        order = np.argsort(labels, kind="stable")
        codes, labels = codes.take(order, axis=1), labels[order]
        starts, padded = np.cumsum([0, *map(len, fees)]), np.zeros((len(fees), MOST_CODES))
        up_to = np.empty((starts[-1], -(-len(labels) // 64)), np.uint64)
        for feature, (cells, fee) in enumerate(zip(codes, fees, strict=True)):
            padded[feature, : len(fee)] = fee
            lower = cells <= np.arange(len(fee), dtype=np.uint8)[:, None]
            up_to[starts[feature] : starts[feature + 1]] = pack(lower)
        return cls(
            codes=np.ascontiguousarray(codes.T),
            # Sums of these are exact, so that equal gains tie.
            weights=np.ceil(weights[order] * 2**16) / 2**16,
            labels=labels.astype(np.int64),
            of_class=np.array([pack(labels == label) for label in range(classes)]),
            up_to=up_to,
            starts=starts,
            fees=padded,
        )

    def every_code(self, feature: int) -> int:
        """The mask that every row passes."""
        return (1 << self.starts.item(feature + 1) - self.starts.item(feature)) - 1

    def cover(self, tests: Iterable[Test]) -> Bits:
        """The rows that pass all the tests."""
        cover: Bits = self.up_to[self.starts[1] - 1].copy()
        for feature, mask in tests:
            cover &= np.bitwise_xor.reduce(self.up_to[self.starts[feature] + _ends(mask)])
        return cover


@lru_cache(4096)
def _ends(mask: int) -> Integers:
    """The codes after which a mask changes."""
    return np.flatnonzero((mask ^ mask >> 1) >> np.arange(MOST_CODES) & 1)


class Draft(NamedTuple):
    """A rule list. Each rule keeps one slot, wherever it moves in the order."""

    order: Integers  # the slots of the rules, then the default's, then the free ones
    labels: Integers  # [slot]
    lengths: Integers  # [slot]
    tests: Integers  # [slot, test]: a feature, a mask and its floor
    costs: Floats  # [slot]: what its tests cost together, where a plain test costs 1
    ranks: Integers  # [slot]: its place in the order; slot 0 is the default, so this counts rules
    covers: Bits  # [word, slot]: the rows that pass a rule's tests
    deciders: Integers  # [row]: the slot of the first rule that covers it
    right: Bits  # the rows whose decider has their label
    by_rank: Floats  # room to sum what the rule in hand would gain at each rank

    @classmethod
    def blank(cls, examples: Examples, size: int, slots: int, longest: int) -> Draft:
        """`size` rules in the slots from 1 on, all still to be filled in."""
        order, words = np.r_[1 : size + 1, 0, size + 1 : slots], examples.of_class.shape[1]
        return cls(
            order=order,
            labels=np.zeros(slots, np.int64),
            lengths=np.zeros(slots, np.int64),
            tests=np.zeros((slots, longest, 3), np.int64),
            costs=np.zeros(slots),
            ranks=np.argsort(order),
            covers=np.zeros((words, slots), np.uint64),
            deciders=np.zeros(len(examples.labels), np.int64),
            right=np.zeros(words, np.uint64),
            by_rank=np.zeros(slots),
        )


class Terms(NamedTuple):
    """What one sweep aims for, and how boldly."""

    prices: Floats  # [label]: what a plain test costs a rule of this class
    most_rules: int
    most_conditions: int
    fine: float  # in tests, for each rule or condition past its limit
    heat: float  # in tests, the noise on each choice; at 0 no move makes the list worse
    strictness: float  # how many times a row put wrong counts against a rule
    births: int  # about how many new rules to try; at 0, rules only grow more general
    breadth: int  # how many features a move looks at


class Workspace(NamedTuple):
    """What a move works with."""

    reach: Bits  # the rows that no rule before the current place covers
    passes: Bits  # [test] of the rule in hand
    chosen: Bits
    rows: NDArray[np.uint32]  # the rows at stake
    gains: Floats  # what covering each of them gains
    histogram: Floats  # [feature looked at, code]
    looked_at: NDArray[np.uint32]  # a permutation of the features
    noise: Floats
    random: Integers  # the generator's one number

    @classmethod
    def of(cls, examples: Examples, longest: int, seed: int) -> Workspace:
        (rows, features), words = examples.codes.shape, examples.of_class.shape[1]
        return cls(
            reach=np.zeros(words, np.uint64),
            passes=np.zeros((longest, words), np.uint64),
            chosen=np.zeros(words, np.uint64),
            rows=np.zeros(rows, np.uint32),
            gains=np.zeros(rows),
            histogram=np.zeros((features, MOST_CODES + 3)),
            looked_at=np.arange(features, dtype=np.uint32),
            noise=np.random.default_rng(0).standard_normal(NOISE + MOST_CODES),
            random=np.array([1 + 104729 * (seed + 1)]),
        )
