"""The best expressions so far, judged on many rows, and what their residuals say of the noise."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain
from random import Random

import numpy as np

from rulelearn.learners.formulas import kernels as k
from rulelearn.learners.formulas.expressions import Sum, columns_of, normal, size
from rulelearn.learners.formulas.fitting import (
    EXACT,
    Fit,
    Program,
    Sample,
    fit,
    fit_and_round,
    loosened,
    predict,
)
from rulelearn.learners.formulas.kernels import BASE, INNER, Array
from rulelearn.learners.formulas.mutations import expansions, removals
from rulelearn.learners.formulas.tune import P

NATS_PER_SIZE = P["nat"]
_NOISY = 0.5
"""Residuals that are less like their neighbours' than this are mostly noise."""
_PROBES = 1500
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
    """`sample` is the data under the weights that suit its noise best."""

    def __init__(self, data: Sample) -> None:
        self.fits: list[Fit] = []
        self.likeness = 1.0
        """The correlation of the best fit's residuals with their neighbours'."""
        self._data, self._box = data, _box(data)
        self._safety: dict[Fit, bool] = {}
        self._floor = float(np.median(np.abs(data.target))) / 2
        self.sample = _relative(data, data.target, self._floor)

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
        fits = [fit(candidate.expression, self.sample, 1e-4) for candidate in fits]
        self._keep([*self.fits, *fits])
        closest = min(self.fits, key=lambda f: math.log(f.error) + size(f.expression) / 200)
        if is_exact(closest):
            return
        predictions = predict(closest.expression, self.sample)
        floor = self._likeliest_floor(predictions)
        suited = _relative(self._data, predictions, floor)
        self.likeness = _likeness(suited, predictions, columns_of(closest.expression))
        if self.is_noisy and not np.allclose(suited.weights, self.sample.weights, 0.2, 0):
            self.sample, self._floor = suited, floor
            self._keep([fit(candidate.expression, suited, 1e-4) for candidate in self.fits])

    def _keep(self, fits: list[Fit]) -> None:
        fits = [candidate._replace(expression=normal(candidate.expression)) for candidate in fits]
        safe = pareto(candidate for candidate in fits if self.is_safe(candidate))
        self.fits = list(dict.fromkeys([*safe, *pareto(fits)]))

    def is_safe(self, candidate: Fit) -> bool:
        """An exact law must be defined on the rows, and any other wherever the columns range."""
        if candidate not in self._safety:
            self._safety[candidate] = self._is_safe(candidate)
        return self._safety[candidate]

    def _is_safe(self, candidate: Fit) -> bool:
        if is_exact(candidate):
            return _is_defined(candidate.expression, self._data, poles=True)
        if not _is_defined(candidate.expression, self._box, poles=False):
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
        """Other rows, weighted by the same rule as `sample`."""
        if self._floor == math.inf:
            return other
        return _relative(other, predict(self.best.expression, other), self._floor)

    def _likeliest_floor(self, predictions: Array) -> float:
        def surprise(floor: float) -> float:
            sample = _relative(self._data, predictions, floor)
            error = np.linalg.norm(sample.weights * (sample.target - predictions))
            return (
                len(sample) * np.log(error) - np.log(sample.weights).sum() + 2 * (floor < math.inf)
            )

        return min(
            [math.inf, *np.quantile(np.abs(predictions), [0.8, 0.3, 0]).tolist()], key=surprise
        )

    def draw(self, random: Random) -> Sample:
        """A few rows to search on, with the columns that seem to matter."""
        count = min(len(self.sample), P["noisy"] if self.is_noisy else P["rows"])
        rows = np.array(sorted(random.sample(range(len(self.sample)), count)))
        source = replace(self.sample, used=self._columns(random))
        if not self.is_noisy:
            floor = np.quantile(np.abs(source.target), random.uniform(0.1, 0.6))
            return source.weighted(_relative(self._data, source.target, float(floor)).weights).take(
                rows
            )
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
            _evidence(sample.columns, residuals), _evidence(sample.columns, np.abs(residuals))
        )
        evidence[list(columns_of(best.expression))] += 12
        ranked = np.argsort(-evidence, kind="stable")[:_MOST_COLUMNS].tolist()
        return tuple(sorted(j for j in ranked if evidence[j] >= 12 or j == ranked[0]))


def _relative(data: Sample, sizes: Array, floor: float) -> Sample:
    """Weighted for an error that grows with these sizes, once they pass the floor."""
    return (
        data.weighted(data.weights / np.hypot(sizes / floor, 1)) if 0 < floor < math.inf else data
    )


def _ranks(values: Array) -> Array:
    """Each row's values as ranks from -1 to 1. Equal values have equal ranks."""
    ranks = [np.searchsorted(np.sort(row), row) for row in np.atleast_2d(values)]
    return np.asarray(2 * np.array(ranks) / values.shape[-1] - 1)


def _evidence(columns: Array, residuals: Array) -> Array:
    """For each column, the chi-squared statistic of a cubic in it."""
    target = _ranks(residuals)[0]
    target = (target - target.mean()) / (target.std() or 1)
    cubics = np.linalg.qr(_ranks(columns)[:, :, None] ** np.arange(4)).Q
    return np.asarray(np.square(target @ cubics).sum(axis=1))


def _likeness(sample: Sample, predictions: Array, columns: set[int]) -> float:
    """How far residuals agree with those of the nearest row, less what chance would give."""
    rows = slice(0, 1000)
    residuals = _ranks((sample.weights * (sample.target - predictions))[rows])[0]
    if len(residuals) < 30:
        return 0.0
    correlations = [0.0]
    for chosen in (sorted(columns), list(sample.used)):
        points = _ranks(np.vstack([sample.columns[chosen], predictions])[:, rows]).astype("f")
        distances = np.square(points).sum(axis=0) - 2 * points.T @ points
        np.fill_diagonal(distances, np.inf)
        correlations.append(np.corrcoef(residuals, residuals[distances.argmin(axis=1)])[0, 1])
    return float(np.clip(np.nanmax(correlations) - 2 / math.sqrt(len(residuals)), 0, 0.99))


def _box(data: Sample) -> Sample:
    """The rows, and points all over the columns' ranges, many of them on edges and corners."""
    low, high = data.columns.min(axis=1, keepdims=True), data.columns.max(axis=1, keepdims=True)
    probes = min(_PROBES, 5 * len(data) * len(low))
    shares = np.random.default_rng(0).uniform(-0.3, 1.3, (len(low), probes)).clip(0, 1)
    columns = np.hstack([data.columns[:, :_PROBES], low, high, low + (high - low) * shares])
    return Sample.of(columns, np.ones(columns.shape[1]))


def _is_defined(expression: Sum, sample: Sample, poles: bool) -> bool:
    """Whether every function and power stays in its domain, and unless allowed, off its poles."""
    program = Program.of(expression)
    trace = program.run(sample)[0]
    for node, (kind, _, column) in enumerate(program.nodes.tolist()):
        if kind == k.TERM:
            continue
        power, argument = program.numbers[node], trace[INNER, node]
        base = sample.columns[column] if kind == k.COLUMN else trace[BASE, node]
        divisor = np.cos(argument) if kind == k.TAN else base if power < 0 else np.ones(1)
        if (
            (power % 1 and base.min() < 0)
            or (kind == k.LOG and argument.min() <= 0)
            or (kind in (k.ASIN, k.ACOS) and np.abs(argument).max() > 1)
            or np.abs(divisor).min() <= k.TINY
            or (not poles and divisor.min() < 0 < divisor.max())
        ):
            return False
    return bool(np.isfinite(trace[INNER, 0]).all())
