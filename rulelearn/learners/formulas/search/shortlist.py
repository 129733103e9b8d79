"""The best expressions so far, judged on many rows, and what their residuals say of the noise."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain
from random import Random

import numpy as np

from rulelearn.learners.formulas.algebra.expressions import Sum, columns_of, normal, size
from rulelearn.learners.formulas.algebra.fitting import (
    EXACT,
    Fit,
    Sample,
    fit,
    fit_and_round,
    loosened,
    predict,
)
from rulelearn.learners.formulas.algebra.safety import box, is_defined
from rulelearn.learners.formulas.algebra.variants import expansions
from rulelearn.learners.formulas.measures import outliers
from rulelearn.learners.formulas.search import noise
from rulelearn.learners.formulas.search.mutations import removals

NATS_PER_SIZE = 1.0
_NOISY = 0.5
"""Residuals that are less like their neighbours' than this are mostly noise."""
_EXACT_ROWS, _NOISY_ROWS = 64, 200
_MOST_COLUMNS = 10


def pareto(fits: Iterable[Fit], gain: float = 1.0) -> list[Fit]:
    """From short to long, each fit whose error is under this share of the one before."""
    front: list[Fit] = []
    for candidate in sorted(fits, key=lambda f: (size(f.expression), f.error)):
        if candidate.error < (gain * front[-1].error if front else math.inf):
            front.append(candidate)
    return front


def is_exact(candidate: Fit) -> bool:
    return candidate.error < 10 * EXACT


class Shortlist:
    """`sample` is the data without outliers, under the weights that suit its noise best."""

    def __init__(self, data: Sample) -> None:
        self.fits: list[Fit] = []
        self.likeness = 1.0
        """The correlation of the best fit's residuals with their neighbours'."""
        self._everything, self._data, self._box = data, data, box(data)
        self._safety: dict[Fit, bool] = {}
        self._floor = float(np.median(np.abs(data.target))) / 2
        self.sample = noise.relative(data, data.target, self._floor)

    @property
    def best(self) -> Fit:
        return min(self.safe_fits(), key=self.cost)

    @property
    def is_noisy(self) -> bool:
        return self.likeness < _NOISY

    def safe_fits(self) -> list[Fit]:
        return [candidate for candidate in self.fits if self.is_safe(candidate)]

    def cost(self, candidate: Fit) -> float:
        """Roughly the nats needed to state the fit and then the target (Rissanen, 1978)."""
        rows, numbers = len(self.sample), candidate.parameters
        misfit = (self.rows_that_count - min(numbers, self.rows_that_count / 2)) * math.log(
            candidate.error
        )
        return misfit + NATS_PER_SIZE * size(candidate.expression) + numbers * math.log(rows) / 2

    @property
    def rows_that_count(self) -> float:
        """Residuals that follow their neighbours are not so many separate pieces of evidence."""
        rows = len(self.sample)
        return max(min(rows, 25), rows * (1 - self.likeness) ** 2)

    def add(self, fits: Iterable[Fit]) -> None:
        """Refit these on all the rows, keep the good ones, and look at the noise again."""
        self._keep([*self.fits, *(fit(each.expression, self.sample, 1e-4) for each in fits)])
        for _ in range(3):
            closest = min(self.fits, key=lambda f: math.log(f.error) + size(f.expression) / 200)
            if is_exact(closest) or not self._reweigh(closest.expression):
                break
            self._keep([fit(each.expression, self.sample, 1e-4) for each in self.fits])

    def _reweigh(self, closest: Sum) -> bool:
        """Set outliers aside and suit the weights to the noise. Says whether that changed much."""
        predictions = predict(closest, self._everything)
        weights = noise.relative(self._everything, predictions, self._floor).weights
        kept = ~outliers(weights * (self._everything.target - predictions))
        self._data, predictions = self._everything.take(kept), predictions[kept]
        floor = noise.likeliest_floor(self._data, predictions)
        suited = noise.relative(self._data, predictions, floor)
        self.likeness = noise.likeness(suited, predictions, columns_of(closest))
        if self.is_noisy:
            self._floor = floor
        else:
            suited = noise.relative(self._data, self._data.target, self._floor)
        is_same = np.array_equal(suited.target, self.sample.target)
        if is_same and np.allclose(suited.weights, self.sample.weights, 0.2, 0):
            return False
        self.sample = suited
        return True

    @property
    def outlier_count(self) -> int:
        return len(self._everything) - len(self.sample)

    def _keep(self, fits: list[Fit]) -> None:
        fits = [candidate._replace(expression=normal(candidate.expression)) for candidate in fits]
        safe = pareto(candidate for candidate in fits if self.is_safe(candidate))
        self.fits = list(dict.fromkeys([*safe, *pareto(fits)]))

    def is_safe(self, candidate: Fit) -> bool:
        """A law beyond doubt must be defined on the rows, any other wherever the columns range."""
        if candidate not in self._safety:
            self._safety[candidate] = self._is_safe(candidate)
        return self._safety[candidate]

    def _is_safe(self, candidate: Fit) -> bool:
        if is_exact(candidate) or (candidate.error < 1e-4 and size(candidate.expression) <= 30):
            return is_defined(candidate.expression, self._data, poles=True)
        if not is_defined(candidate.expression, self._box, poles=False):
            return False
        target = self._data.target
        reach = np.abs(predict(candidate.expression, self._box) - target.mean()).max()
        return bool(reach <= np.ptp(target) * (2 + 0.3 / candidate.error**2))

    def shortened(self, best: Fit, sample: Sample) -> Fit:
        """Drop parts and multiply out brackets for as long as that lowers the cost."""
        while True:
            now = best.expression
            changes = chain([loosened(now, sample.loose)], removals(now), expansions(now))
            fits = (each for change in changes if change for each in fit_and_round(change, sample))
            cheaper = (each for each in fits if self.cost(each) < self.cost(best) - 0.5)
            if not (better := next(filter(self.is_safe, cheaper), None)):
                return best
            best = better

    def weighted(self, other: Sample) -> Sample:
        """Other rows, weighted by the same rule as `sample`, outliers by 0."""
        predictions = predict(self.best.expression, other)
        weights = noise.relative(other, predictions, self._floor).weights
        return other.weighted(weights * ~outliers(weights * (other.target - predictions)))

    def draw(self, random: Random) -> Sample:
        """A few rows to search on, with the columns that seem to matter."""
        count = min(len(self.sample), _NOISY_ROWS if self.is_noisy else _EXACT_ROWS)
        rows = np.array(sorted(random.sample(range(len(self.sample)), count)))
        source = replace(self.sample, used=self._columns(random))
        if not self.is_noisy:
            floor = np.quantile(np.abs(source.target), random.uniform(0.1, 0.6))
            return source.weighted(
                noise.relative(self._data, source.target, float(floor)).weights
            ).take(rows)
        drawn = source.take(rows)
        error = min(fit(f.expression, drawn).error for f in (self.best, *self.fits[-2:]))
        return replace(drawn, noise=max(error * math.sqrt(1 - self.likeness), EXACT))

    def _columns(self, random: Random) -> tuple[int, ...]:
        """All of a few columns, or those in the best fit and those that its residual follows."""
        sample, best = self.sample, self.best
        if len(sample.used) <= _MOST_COLUMNS and (best.error > 0.2 or random.random() < 0.4):
            return sample.used
        residuals = sample.weights * (sample.target - predict(best.expression, sample))
        evidence = np.maximum(
            noise.evidence(sample.columns, residuals),
            noise.evidence(sample.columns, np.abs(residuals)),
        )
        evidence[list(columns_of(best.expression))] += 12
        ranked = np.argsort(-evidence, kind="stable")[:_MOST_COLUMNS].tolist()
        return tuple(sorted(j for j in ranked if evidence[j] >= 12 or j == ranked[0]))
