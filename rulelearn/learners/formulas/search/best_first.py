"""A best-first search over expressions, on one small sample of rows."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import chain
from random import Random

import numpy as np

from rulelearn.learners.formulas.algebra.expressions import Sum, Term, call, size, skeleton
from rulelearn.learners.formulas.algebra.fitting import Fit, Sample, fit_and_round, loosened
from rulelearn.learners.formulas.algebra.kernels import GROUP
from rulelearn.learners.formulas.algebra.safety import is_defined
from rulelearn.learners.formulas.algebra.variants import expansions
from rulelearn.learners.formulas.search.additions import add_term, drop_term, rebuild_sum
from rulelearn.learners.formulas.search.bank import Bank
from rulelearn.learners.formulas.search.grammar import shaped_shelves
from rulelearn.learners.formulas.search.mutations import Mutator
from rulelearn.learners.formulas.search.products import drop_factor, multiply, multiply_twice
from rulelearn.learners.formulas.search.seeds import Banks, seeds
from rulelearn.learners.formulas.search.sites import Anatomy, Proposal, first

_SMALLEST, _LARGEST = 10, 70
"""The range of the limit on the size of a fit to change. Only an exact fit is kept beyond it."""

_BATCH = 3
_SIZE_TOLL, _VISIT_TOLL, _CROWDING_TOLL = 0.08, 0.25, 0.3
"""What a fit's log error is raised by: for each unit of size, for each time it was changed, and
for the log of the times that fits with its skeleton were."""

Move = Callable[[], Iterable[Proposal]]


class Search:
    """Keeps every fit met, and goes on changing those that are good for their size."""

    def __init__(self, sample: Sample, motifs: Sequence[Term], random: Random) -> None:
        self.front: dict[int, Fit] = {}
        """The best fit of each size."""
        self.tame_front: dict[int, Fit] = {}
        """The same, of those without a pole between the rows."""
        self._sample, self._random = sample, random
        self._banks, self._mutator = Banks(sample, motifs), Mutator(sample, random)
        self._fits: list[Fit] = []
        self._agendas: dict[int, Iterator[Iterable[Sum]]] = {}
        self._proposed: set[Sum] = set()
        self._seen: set[tuple[int, float]] = set()
        self._niches: dict[object, int] = {}
        self._scores = np.empty(0)
        self._sizes = self._niche_of = np.empty(0, np.int64)
        self._visits = np.empty(0)

    def steps(self, starts: Iterable[Sum]) -> Iterator[list[Fit]]:
        """Try one expression after another for ever, yielding the fits of each."""
        for expression in chain(starts, seeds(self._sample, self._banks, self._random)):
            yield self._try(expression)
        while self._fits:
            parent = self._choose()
            self._scores[parent] += _VISIT_TOLL
            self._visits[self._niche_of[parent]] += 1
            if parent not in self._agendas:
                self._agendas[parent] = self._agenda(self._fits[parent].expression)
            yield from map(self._try, next(self._agendas[parent]))
            yield []

    def _try(self, expression: Sum) -> list[Fit]:
        if not expression or expression in self._proposed:
            return []
        self._proposed.add(expression)
        return [fit for fit in fit_and_round(expression, self._sample) if self._keep(fit)]

    def _keep(self, fit: Fit) -> bool:
        length = size(fit.expression)
        if not (fit.error < 2 and 0 < length <= _LARGEST * (2 if fit.error < 1e-9 else 1)):
            return False
        if (key := (length, round(math.log(fit.error), 3))) in self._seen:
            return False
        self._seen.add(key)
        niche = self._niches.setdefault(skeleton(fit.expression), len(self._niches))
        self._fits.append(fit)
        self._scores = np.append(self._scores, self._misfit(fit.error) + _SIZE_TOLL * length)
        self._sizes = np.append(self._sizes, length)
        self._niche_of = np.append(self._niche_of, niche)
        self._visits = np.append(self._visits, 0)
        if length not in self.front or fit.error < self.front[length].error:
            self.front[length] = fit
        is_better = length not in self.tame_front or fit.error < self.tame_front[length].error
        if is_better and is_defined(fit.expression, self._sample, poles=False):
            self.tame_front[length] = fit
        return True

    def _misfit(self, error: float) -> float:
        """The log of the error that noise does not explain."""
        noise = self._sample.noise**2
        doubt = 10 * noise / len(self._sample) + 1e-3 * error**2
        return math.log(max(error**2 - noise, 0) + doubt) / 2

    def _choose(self) -> int:
        """The most promising fit under a random limit of size."""
        limit = self._random.uniform(_SMALLEST, _LARGEST)
        crowding = _CROWDING_TOLL * np.log1p(self._visits[self._niche_of])
        return int(np.argmin(self._scores + crowding + 100 * (self._sizes > limit)))

    def _agenda(self, expression: Sum) -> Iterator[Iterable[Sum]]:
        """Batches of changes to an expression. Each kind grows rarer as it is used.

        Turn 0 frees its powers, turn 1 mutates it at random, and the others are the guided moves.
        """
        anatomy = Anatomy(expression, self._sample, self._random)
        moves, weights = map(list, zip(*self._moves(anatomy), strict=True))
        weights, uses = [3.0, 3.0, *weights], [0] * len(moves)
        while True:
            (turn,) = self._random.choices(range(len(weights)), weights)
            if turn == 0:
                weights[0] = 0
                forms = expression, *expansions(expression)
                yield [loosened(form, self._sample.loose) for form in forms]
            elif turn == 1:
                weights[1] = max(weights[1] * 0.9, 0.1)
                yield (self._mutated(expression) for _ in range(2 * _BATCH))
            else:
                # On a short expression a move meets the same places again, so it goes further down.
                skip = uses[turn - 2] * _BATCH if len(anatomy.sites) < 3 else 0
                weights[turn], uses[turn - 2] = weights[turn] * 0.35, uses[turn - 2] + 1
                yield first(moves[turn - 2](), _BATCH, skip)

    def _mutated(self, expression: Sum) -> Sum:
        donor = self._fits[self._choose()].expression if self._random.random() < 0.5 else expression
        return self._mutator.mutated(expression, donor)

    def _moves(self, anatomy: Anatomy) -> list[tuple[Move, float]]:
        """The guided moves, and how likely each is."""
        banks, random = self._banks, self._random

        @cache
        def whole() -> Anatomy:
            """With a top sum in brackets, so that all of it can be given a factor."""
            if len(anatomy.expression) == 1:
                return anatomy
            return Anatomy((call(GROUP, anatomy.expression),), self._sample, random)

        def own() -> Bank:
            parts = anatomy.parts()
            return Bank([parts, *shaped_shelves(parts)])

        return [
            (lambda: chain(drop_term(anatomy), drop_factor(anatomy)), 2),
            (lambda: add_term(anatomy, banks.small), 2),
            (lambda: add_term(anatomy, banks.small, self._sample.loose), 2),
            (lambda: multiply(whole(), banks.small), 2),
            (lambda: multiply(anatomy, banks.small, replacing=True), 2),
            (lambda: multiply(whole(), own()), 1),
            (lambda: multiply(whole(), own(), replacing=True), 1),
            (lambda: multiply_twice(anatomy, banks.small), 0.2),
            (lambda: rebuild_sum(anatomy, random.choice(anatomy.sites), banks.terms), 0.3),
            (lambda: multiply(anatomy, banks.large), 0.2),
            (lambda: multiply(anatomy, banks.large, replacing=True), 0.3),
        ]
