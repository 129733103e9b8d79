"""Simulated annealing of a rule list: the sweeps of `moves`, with falling noise and prices."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from rulelearn.engine.bitsets import pack, rows_of
from rulelearn.learners.rule_lists import moves
from rulelearn.learners.rule_lists.state import (
    CodedRule,
    Draft,
    Examples,
    Floats,
    Terms,
    Workspace,
)

LONGEST = 12
"""The most tests in a rule that is grown."""

UNLIMITED = 2**40
HEAT = 1.0
BM = 1.2
B0 = 10
MARKUP = 0.5
BREADTH = 12


class Found(NamedTuple):
    rules: tuple[CodedRule, ...]
    default: int
    score: float = -math.inf
    errors: float = math.inf
    origins: tuple[int, ...] = ()
    """If no rule was grown, where each stood in the list that the search began with."""

    @property
    def conditions(self) -> int:
        return sum(len(rule.tests) for rule in self.rules)


@dataclass(frozen=True)
class Goal:
    """What a search is for. `prices` maps the weight of [rule, class] and the rules' classes to
    what a test costs a rule of each class."""

    examples: Examples
    prices: Callable[[Floats, Floats], Floats]
    grows_rules: bool = True
    most_rules: int = UNLIMITED
    most_conditions: int = UNLIMITED
    deadline: float = math.inf
    swept: Callable[[], None] = field(default=lambda: None)

    def admits(self, rules: int, conditions: int) -> bool:
        return rules <= self.most_rules and conditions <= self.most_conditions


class Climber:
    """One list on its way to a goal."""

    def __init__(self, goal: Goal, start: Found, seed: int = 0) -> None:
        self.goal, self.examples = goal, goal.examples
        self.longest = max([LONGEST, *(len(rule.tests) for rule in start.rules)])
        self.space = Workspace.of(self.examples, self.longest, seed)
        self.load(start)

    def load(self, found: Found) -> None:
        """Lay a list out in flat arrays, with room for it to grow."""
        examples, size = self.examples, len(found.rules)
        slots = 2 * size + 64 if self.goal.grows_rules else size + 1
        order = np.r_[1 : size + 1, moves.DEFAULT, size + 1 : slots]
        self.draft = draft = Draft(
            order=order,
            labels=np.full(slots, found.default),
            lengths=np.zeros(slots, np.int64),
            tests=np.zeros((slots, self.longest, 2), np.int64),
            costs=np.zeros(slots),
            ranks=np.argsort(order),
            covers=np.zeros((examples.of_class.shape[1], slots), np.uint64),
            deciders=np.zeros(len(examples.labels), np.int64),
            right=np.zeros(examples.of_class.shape[1], np.uint64),
            by_rank=np.zeros(slots),
        )
        draft.covers[:, moves.DEFAULT] = reach = examples.cover([])
        for slot, (tests, label) in enumerate(found.rules, 1):
            draft.labels[slot], draft.lengths[slot] = label, len(tests)
            draft.tests[slot, : len(tests)] = tests
            draft.covers[:, slot] = cover = examples.cover(tests)
            draft.deciders[rows_of(cover & reach)] = slot
            reach &= ~cover
        self._mark_right()
        self._count()

    @property
    def slots(self) -> Floats:
        """The rules' slots in order, the default's last."""
        return self.draft.order[: self.draft.ranks[moves.DEFAULT] + 1]

    @property
    def fits(self) -> bool:
        return self.goal.admits(len(self.slots) - 1, self.draft.lengths[self.slots].sum())

    @property
    def right(self) -> float:
        return float(self.counts[np.arange(len(self.slots)), self.draft.labels[self.slots]].sum())

    @property
    def score(self) -> float:
        prices = self.prices[self.draft.labels[self.slots]]
        return self.right - float((prices * self.draft.costs[self.slots]).sum())

    def found(self) -> Found:
        draft, slots = self.draft, self.slots[:-1].tolist()
        rules = tuple(
            CodedRule(
                tuple(map(tuple, draft.tests[slot, : draft.lengths[slot]].tolist())),
                int(draft.labels[slot]),
            )
            for slot in slots
        )
        origins = tuple(slot - 1 for slot in slots)
        return Found(
            rules,
            int(draft.labels[moves.DEFAULT]),
            self.score,
            float(self.counts.sum()) - self.right,
            origins,
        )

    def sweep(self, heat: float = 0.0, markup: float = 1.0, fine: float = 0.0) -> None:
        goal, (rows, features) = self.goal, self.examples.codes.shape
        if goal.grows_rules and len(self.slots) + 16 > len(self.draft.order):
            self.load(self.found())
        breadth = min(features, max(BREADTH, features // 4)) if goal.grows_rules else 0
        births = int(BM * len(self.slots) + min(B0, rows // 4)) if goal.grows_rules else 0
        limits = goal.most_rules, goal.most_conditions
        terms = Terms(self.prices * markup, *limits, float(fine), float(heat), births, breadth)
        steps = (rows + 30) * (breadth + 4) * 5 * len(self.slots)
        with np.errstate(over="ignore"):
            moves.sweep.sized(steps)(self.examples, self.draft, terms, self.space)
        self._count()
        goal.swept()

    def relabel(self) -> bool:
        """Give each rule the heaviest class of the rows that it decides. Returns if any changed."""
        slots, counts = self.slots, self.counts
        outweighed = counts.max(axis=1) > counts[np.arange(len(slots)), self.draft.labels[slots]]
        if outweighed.any():
            self.draft.labels[slots[outweighed]] = counts[outweighed].argmax(axis=1)
            self._mark_right()
        return bool(outweighed.any())

    def _mark_right(self) -> None:
        self.draft.right[:] = pack(self.draft.labels[self.draft.deciders] == self.examples.labels)

    def _count(self) -> None:
        draft, examples, classes = self.draft, self.examples, len(self.examples.of_class)
        cells = (draft.ranks * classes)[draft.deciders] + examples.labels
        counts = np.bincount(cells, examples.weights, len(self.slots) * classes)
        self.counts = counts.reshape(-1, classes)
        self.prices = self.goal.prices(self.counts, draft.labels[self.slots])


def anneal(goal: Goal, start: Found, sweeps: int, heat: float = 1.0, seed: int = 0) -> Found:
    """Improve a list. Tests are dearer while it is hot, so that the broad rules come first."""
    climber = Climber(goal, start, seed)
    for done, warmth in enumerate(np.linspace(heat, -heat / 8, sweeps).clip(0)):
        is_late = time.monotonic() > goal.deadline
        climber.sweep(0.0 if is_late else HEAT * warmth, 1 + MARKUP * warmth)
        # A start keeps its default until rules have formed around it.
        if start.rules or done > sweeps // 4 or is_late:
            climber.relabel()
        if is_late:
            break
    return climber.found()


def best_of(goal: Goal, starts: Sequence[Found], sweeps: int, worth: int) -> Found:
    """The best list from several starts. They stop once their conditions number `worth` in all,
    for a long list gains little from a second start."""
    results: list[Found] = []
    for seed, start in enumerate(starts):
        results.append(anneal(goal, start, sweeps, seed=seed))
        if sum(found.conditions for found in results) > worth or time.monotonic() > goal.deadline:
            break
    return max(results, key=lambda found: found.score)


def shrink(goal: Goal, start: Found, sweeps: int) -> Found:
    """The best list within the goal's limits that turns up while a fine on going past them
    rises and falls. Crossing a limit for a while lets a better rule push out a worse."""
    if goal.admits(len(start.rules), start.conditions):
        return start
    climber, fine, best = Climber(goal, start), 0.25, Found((), start.default)
    while sweeps > 0 or best.score == -math.inf:
        is_searching = goal.grows_rules and sweeps > 0 and time.monotonic() < goal.deadline
        if is_searching:
            climber.sweep(0.5, fine=fine)
        climber.sweep(fine=fine)
        climber.relabel()
        if climber.fits and climber.score > best.score:
            best = climber.found()
        fine *= 0.6 if climber.fits else 1.3
        if best.score > -math.inf:
            sweeps = sweeps - 1 if is_searching else 0
    return best
