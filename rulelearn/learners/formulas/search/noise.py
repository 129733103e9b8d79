"""What residuals say: how the noise grows, whether they are only noise, and what they follow."""

from __future__ import annotations

import math

import numpy as np

from rulelearn.learners.formulas.algebra.fitting import (
    Sample,
)
from rulelearn.learners.formulas.rows import Array


def relative(data: Sample, sizes: Array, floor: float) -> Sample:
    """Weighted for an error that grows with these sizes, once they pass the floor."""
    return (
        data.weighted(data.weights / np.hypot(sizes / floor, 1)) if 0 < floor < math.inf else data
    )


def _ranks(values: Array) -> Array:
    """Each row's values as ranks from -1 to 1. Equal values have equal ranks."""
    ranks = [np.searchsorted(np.sort(row), row) for row in np.atleast_2d(values)]
    return np.asarray(2 * np.array(ranks) / values.shape[-1] - 1)


def evidence(columns: Array, residuals: Array) -> Array:
    """For each column, the chi-squared statistic of a cubic in it."""
    target = _ranks(residuals)[0]
    target = (target - target.mean()) / (target.std() or 1)
    cubics = np.linalg.qr(_ranks(columns)[:, :, None] ** np.arange(4)).Q
    return np.asarray(np.square(target @ cubics).sum(axis=1))


def likeness(sample: Sample, predictions: Array, columns: set[int]) -> float:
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


def likeliest_floor(data: Sample, predictions: Array) -> float:
    """The floor for `relative` that suits the residuals; infinite if they are all of one size."""

    def surprise(floor: float) -> float:
        weights = relative(data, predictions, floor).weights
        error = np.linalg.norm(weights * (data.target - predictions))
        return float(len(data) * np.log(error) - np.log(weights).sum() + 2 * (floor < math.inf))

    return min([math.inf, *np.quantile(np.abs(predictions), [0.8, 0.3, 0]).tolist()], key=surprise)
