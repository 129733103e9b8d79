"""One rule list under search: laid out in flat arrays, swept, counted and read back."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from rulelearn.engine.bitsets import pack, rows_of
from rulelearn.learners.rule_lists import moves
from rulelearn.learners.rule_lists.state import (
    CodedRule,
    Draft,
    Examples,
    Floats,
    Integers,
    Terms,
    Workspace,
)

LONGEST = 12
"""The most tests in a rule that is grown."""

BREADTH = 12
"""How many features a move looks at, or a quarter of them if that is more."""

Pricing: TypeAlias = Callable[[Floats, Integers], Floats]
"""From the weight of [rule, class] and each rule's label, to a test's price for each class."""


class Goal(NamedTuple):
    examples: Examples
    pricing: Pricing
    grows_rules: bool = True
    """If not, the only moves are to generalise, move and delete the rules that there are."""


class Found(NamedTuple):
    """A rule list as a value, with the weight that it gets wrong and the price of its tests."""

    rules: tuple[CodedRule, ...]
    default: int
    errors: float = math.inf
    price: float = 0.0

    @property
    def score(self) -> float:
        return -self.errors - self.price

    @property
    def conditions(self) -> int:
        return sum(len(rule.tests) for rule in self.rules)


class Climber:
    """`counts` is the weight of [rank, class] that the rules decide, and `prices` follow it."""

    def __init__(self, goal: Goal, start: Found, seed: int = 0) -> None:
        self.goal, self.examples = goal, goal.examples
        self.longest = max([LONGEST, *(len(rule.tests) for rule in start.rules)])
        self.space = Workspace.of(self.examples, self.longest, seed)
        self._load(start)

    @property
    def slots(self) -> Integers:
        """The rules' slots in order, the default's last."""
        return self.draft.order[: self.draft.ranks[moves.DEFAULT] + 1]

    @property
    def conditions(self) -> int:
        return int(self.draft.lengths[self.slots].sum())

    @property
    def errors(self) -> float:
        return float(self.counts.sum() - self._right().sum())

    def sweep(
        self,
        heat: float = 0.0,
        markup: float = 1.0,
        strictness: float = 1.0,
        fine: float = 0.0,
        most: tuple[int, int] = (0, 0),
    ) -> None:
        """One sweep, with prices times `markup`, and a fine past the most rules and conditions."""
        (rows, features), size = self.examples.codes.shape, len(self.slots)
        births, breadth = 0, 1
        if self.goal.grows_rules:
            births = size * 6 // 5 + min(10, rows // 4)
            breadth = min(features, max(BREADTH, features // 4))
            if size + 16 > len(self.draft.order):
                self._load(self.found())
        terms = Terms(self.prices * markup, *most, fine, heat, strictness, births, breadth)
        steps = (rows + 30) * (breadth + 4) * (size + births) // 3
        # A table of this size sees hundreds of sweeps, so it had better be compiled at once.
        steps *= 200 if rows >= 100 and births else 1
        with np.errstate(over="ignore"):
            moves.sweep.sized(steps)(self.examples, self.draft, terms, self.space)
        self._count()

    def relabel(self) -> None:
        """Give each rule the heaviest class of the rows that it decides."""
        outweighed = self.counts.max(axis=1) > self._right()
        if outweighed.any():
            self.draft.labels[self.slots[outweighed]] = self.counts[outweighed].argmax(axis=1)
            self._mark_right()

    def found(self) -> Found:
        """The list as it stands. Its price is known once it has been swept."""
        draft, slots = self.draft, self.slots
        rules = []
        for slot in slots[:-1].tolist():
            tests = tuple(map(tuple, draft.tests[slot, : draft.lengths[slot], :2].tolist()))
            rules.append(CodedRule(tests, int(draft.labels[slot]), self.origins.get(slot, 0)))
        price = float((self.prices[draft.labels[slots]] * draft.costs[slots]).sum())
        return Found(tuple(rules), int(draft.labels[moves.DEFAULT]), self.errors, price)

    def _load(self, found: Found) -> None:
        examples, size = self.examples, len(found.rules)
        slots = 2 * size + 64 if self.goal.grows_rules else size + 1
        self.draft = draft = Draft.blank(examples, size, slots, self.longest)
        self.origins = {slot: rule.origin for slot, rule in enumerate(found.rules, 1)}
        draft.labels[moves.DEFAULT] = found.default
        draft.covers[:, moves.DEFAULT] = reach = examples.cover([])
        for slot, (tests, label, _, floors) in enumerate(found.rules, 1):
            draft.labels[slot], draft.lengths[slot] = label, len(tests)
            draft.tests[slot, : len(tests), :2] = tests
            draft.tests[slot, : len(tests), 2] = floors or [mask for _, mask in tests]
            draft.covers[:, slot] = cover = examples.cover(tests)
            draft.deciders[rows_of(cover & reach)] = slot
            reach &= ~cover
        self._mark_right()
        self._count()

    def _right(self) -> Floats:
        return self.counts[np.arange(len(self.counts)), self.draft.labels[self.slots]]

    def _mark_right(self) -> None:
        self.draft.right[:] = pack(self.draft.labels[self.draft.deciders] == self.examples.labels)

    def _count(self) -> None:
        draft, examples, classes = self.draft, self.examples, len(self.examples.of_class)
        cells = (draft.ranks * classes)[draft.deciders] + examples.labels
        counts = np.bincount(cells, examples.weights, len(self.slots) * classes)
        self.counts: Floats = counts.reshape(-1, classes).astype(float, copy=False)
        self.prices = self.goal.pricing(self.counts, draft.labels[self.slots])
