"""Simulated annealing of a rule list: the sweeps of `moves`, with falling noise and prices."""

from __future__ import annotations

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rulelearn.learners.options import Options
from rulelearn.learners.rule_lists.climber import Climber, Found, Goal

HEAT = 1.0
MARKUP = 0.5
"""By what share tests are dearer at first, so that the broad rules form before the narrow."""

STRICT = 8.0
"""A strict start counts each error this many times at first. It finds the pure rules that a
broad, nearly right one would hide."""

ENOUGH = 300
"""Starts stop at this many conditions in all, for a long list gains little from another."""


@dataclass(frozen=True)
class Limits:
    """What the user allows: the size of the result, and the time until it is due."""

    rules: int
    conditions: int
    deadline: float

    @classmethod
    def of(cls, options: Options) -> Limits:
        sizes = (2**40 if n is None else n for n in (options.max_rules, options.max_conditions))
        seconds = math.inf if options.timeout is None else options.timeout
        return cls(next(sizes), next(sizes), time.monotonic() + seconds)

    @property
    def is_late(self) -> bool:
        return time.monotonic() > self.deadline

    def admit(self, rules: int, conditions: int) -> bool:
        return rules <= self.rules and conditions <= self.conditions


def anneal(
    goal: Goal, start: Found, limits: Limits, sweeps: int, warmth: float = 1.0, seed: int = 0
) -> Found:
    """Improve a list, cooling from `warmth` to 0. When time is up, one cold sweep ends it."""
    climber = Climber(goal, start, seed)
    strictness = STRICT if seed % 4 >= 2 else 1.0
    for done, level in enumerate(np.linspace(warmth, -warmth / 8, sweeps).clip(0).tolist()):
        if is_late := limits.is_late:
            level = 0.0
        climber.sweep(HEAT * level, 1 + MARKUP * level, strictness ** max(0.0, 2 * level - 1))
        # An empty start keeps its default until rules have formed around it.
        if start.rules or done > sweeps // 4 or is_late:
            climber.relabel()
        if is_late:
            break
    return climber.found()


def best_of(goal: Goal, starts: Sequence[Found], limits: Limits, sweeps: int) -> Found:
    """The best list that annealing finds from several starts. Every other pair is strict."""
    results: list[Found] = []
    for seed, start in enumerate(starts):
        results.append(anneal(goal, start, limits, sweeps, seed=seed))
        if sum(found.conditions for found in results) > ENOUGH or limits.is_late:
            break
    return max(results, key=lambda found: (round(found.score, 9), -len(found.rules)))


def shrink(goal: Goal, start: Found, limits: Limits, tries: int = 30) -> Found:
    """The best list within the limits that turns up while a fine on going past them rises and
    falls. Crossing a limit for a while lets a better rule push out a worse."""
    if limits.admit(len(start.rules), start.conditions):
        return start
    climber, fine, fitting = Climber(goal, start), 0.25, list[Found]()
    most = limits.rules, limits.conditions
    while not fitting or (tries > 0 and goal.grows_rules and not limits.is_late):
        if fitting:
            climber.sweep(heat=(1 + fine) / 2, fine=fine, most=most)
            tries -= 1
        climber.sweep(fine=fine, most=most)
        climber.relabel()
        if fits := limits.admit(len(climber.slots) - 1, climber.conditions):
            fitting.append(climber.found())
        fine *= 0.6 if fits else 1.3
    return max(fitting, key=lambda found: found.score)
