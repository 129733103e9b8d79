"""The search for one formula for all the rows: rounds, each on a fresh sample."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from random import Random

import numpy as np

from rulelearn.learners.formulas.algebra.expressions import Sum, Term, bare, size
from rulelearn.learners.formulas.algebra.fitting import (
    Fit,
    Sample,
    clock,
    compile_kernels,
    fit,
    fit_and_round,
)
from rulelearn.learners.formulas.algebra.kernels import EXP
from rulelearn.learners.formulas.measures import rounding
from rulelearn.learners.formulas.search import equations
from rulelearn.learners.formulas.search.best_first import Search
from rulelearn.learners.formulas.search.motifs import motifs
from rulelearn.learners.formulas.search.seeds import plain_seeds
from rulelearn.learners.formulas.search.shortlist import Shortlist, is_exact, pareto

TRIES_PER_SECOND = 1500
"""A search is measured in expressions tried, so that it ends alike on every machine that is quick
enough to try this many."""

_FIRST_ROUND, _ROUND = 300, 800
_MOTIFS = 2
_FEW_ROWS = 12
_PLAINLY_SHORT = 21
"""An exact fit that is longer than this may have a shorter form, which is looked for a while."""


@dataclass
class Budget:
    tries: float
    deadline: float

    @classmethod
    def of(cls, seconds: float) -> Budget:
        return cls(seconds * TRIES_PER_SECOND, clock() + seconds)

    @property
    def is_late(self) -> bool:
        return clock() > self.deadline

    @property
    def is_spent(self) -> bool:
        return self.tries <= 0 or self.is_late


class LawSearch:
    """A search that can be paused. Its findings are in `shortlist`."""

    def __init__(self, data: Sample) -> None:
        self.shortlist, self._random = Shortlist(data), Random(0)
        self._rounds, self._stale, self._latest = 0, 0, list[Fit]()
        few = self.shortlist.sample.take(slice(0, None, len(data) // 100 + 1))
        starts = plain_seeds(few, self._random)
        self.shortlist.add(found for start in starts for found in fit_and_round(start, few))

    @property
    def is_done(self) -> bool:
        """Short and as close as can be, or no better for as many rounds as seems worth waiting."""
        shortlist, best = self.shortlist, self.shortlist.best
        length, likeness = size(best.expression), shortlist.likeness
        coarseness = np.linalg.norm(rounding(shortlist.sample.target) * shortlist.sample.weights)
        if is_exact(best):
            return length <= _PLAINLY_SHORT or self._stale > 2 * (length > 2 * _PLAINLY_SHORT)
        if length <= 12 and best.error < 3 * coarseness < 0.03:
            return True
        if shortlist.cost(min(shortlist.fits, key=shortlist.cost)) < shortlist.cost(best) - 20:
            return self._stale > 2  # A much better fit has a pole, so there is more to find.
        if likeness > 0.3 and (coarseness < 1e-5 or best.error < 0.03):
            return False
        return self._stale > (length > 14) + (length > 24 and best.error < 0.05)

    def run(self, budget: Budget, rounds: float = math.inf) -> None:
        shortlist = self.shortlist
        if len(shortlist.sample) > _FEW_ROWS and not self.is_done:
            compile_kernels()
        while self._rounds < rounds and not (self.is_done or budget.is_spent):
            before = shortlist.best.expression
            self._round(budget)
            gain = shortlist.cost(fit(before, shortlist.sample)) - shortlist.cost(shortlist.best)
            worthwhile = 3 + 0.05 * shortlist.rows_that_count * (shortlist.best.error > 0.05)
            self._stale = (
                0 if gain > worthwhile and not is_exact(shortlist.best) else self._stale + 1
            )

    def _round(self, budget: Budget) -> None:
        """Search fresh rows, with motifs from the fits so far among the building blocks."""
        shortlist, random, number = self.shortlist, self._random, self._rounds
        sample, known = shortlist.draw(random), pareto(shortlist.fits, 0.8)
        found = motifs(each.expression for each in known + self._latest) if number else []
        starts = self._solutions(sample, found)
        if number % 2 or shortlist.is_noisy:
            starts = chain(starts, (each.expression for each in known))
        chosen = random.sample(found[: _MOTIFS + number - 1], min(_MOTIFS, len(found)))
        search = Search(sample, chosen, random)
        self._spend(
            search.steps(starts), self._tries(len(sample)), budget, max(len(sample) / 100, 1)
        )
        self._rounds, self._latest = number + 1, pareto(search.front.values(), 0.8)
        fronts = (pareto(front.values(), 0.98) for front in (search.front, search.tame_front))
        shortlist.add(dict.fromkeys(chain(*fronts)))
        if shortlist.is_noisy and not budget.is_late:
            shortlist.add([shortlist.shortened(shortlist.best, shortlist.sample)])

    def _tries(self, rows: int) -> int:
        """The length of a round. It is short at first, and where only noise seems to be left."""
        shortlist = self.shortlist
        if not self._rounds:
            return min(_FIRST_ROUND, 12 * rows)
        if shortlist.likeness > 0.1:
            return min(_ROUND, 12 * rows)
        return min(60 if size(shortlist.best.expression) <= 14 else _ROUND // 2, 12 * rows)

    def _spend(self, steps: Iterator[list[Fit]], tries: int, budget: Budget, price: float) -> None:
        """Take so many steps, or only a few more once a fit is exact."""
        shortest = math.inf
        for fits in steps:
            tries, budget.tries = tries - 1, budget.tries - price
            if exact := [f for f in fits if f.error < 1e-9 and size(f.expression) < shortest]:
                self.shortlist.add(exact)
                if is_exact(best := self.shortlist.best) and size(best.expression) < shortest:
                    shortest = size(best.expression)
                    tries = 0 if shortest <= _PLAINLY_SHORT else 250
            if budget.is_spent or tries <= 0:
                return

    def _solutions(self, sample: Sample, found: Sequence[Term]) -> Iterator[Sum]:
        """Solutions of polynomial equations in the columns, and later in functions met so far."""
        if self.shortlist.is_noisy and self._rounds:
            return
        atoms, data = [bare(j) for j in sample.used], self.shortlist.sample
        if not self._rounds:
            yield from equations.solutions(atoms, data)
        functions = [m for m in found if len(m.factors) == 1 and m.factors[0].kind >= EXP]
        for number in range(1, min(len(functions), 3) + 1):
            extra = self._random.sample(functions[: number + self._rounds - 1], number)
            yield from equations.solutions(atoms + extra, data, 400)
