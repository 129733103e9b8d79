"""From a shortlist to the law: the last refit, the snapping of numbers, and the choice."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from rulelearn.learners.formulas.algebra.constants import Snapped, snapped
from rulelearn.learners.formulas.algebra.expressions import Sum, normal, size
from rulelearn.learners.formulas.algebra.fitting import (
    CHUNK_ROWS,
    EXACT,
    Fit,
    Program,
    Sample,
    fit,
    predict,
)
from rulelearn.learners.formulas.algebra.kernels import INNER
from rulelearn.learners.formulas.algebra.variants import variants
from rulelearn.learners.formulas.search.shortlist import NATS_PER_SIZE, Shortlist, is_exact

_FINALISTS = 3
_TASTE = 3.0
"""The nats that a more usual form may cost beyond the cheapest."""


def finished(shortlist: Shortlist, everything: Sample) -> Snapped:
    """The cheapest of the best few fits, once their numbers are snapped.

    Where `everything` has more rows than the shortlist saw, they all bear on the numbers.
    """
    best, sample = shortlist.best, shortlist.sample
    if is_exact(best):
        few = sample.take(slice(0, None, len(sample) // 100 + 1))
        short = fit(shortlist.shortened(fit(best.expression, few), few).expression, sample)
        return _snapped(short if is_exact(short) else best, shortlist, sample, 1)[1]
    # A fit that just leaves a function's domain may be safe once its numbers are snapped.
    cheapest = sorted(shortlist.fits, key=shortlist.cost)[:_FINALISTS]
    close = [each for each in cheapest if shortlist.cost(each) < shortlist.cost(best) + 15]
    laws = {each: _snapped(each, shortlist, sample, 1) for each in dict.fromkeys([best, *close])}
    best = min(laws, key=lambda each: laws[each][0])
    law = laws[best][1]
    if len(everything) == len(sample) + shortlist.outlier_count:
        return law
    # The sample stands in for all the rows, with the values of their fit as its target.
    refitted = _refitted(best.expression, shortlist.weighted(everything))
    stand_in = replace(sample, target=predict(refitted, sample))
    share = len(sample) / len(everything)
    return _snapped(best._replace(expression=refitted), shortlist, stand_in, share)[1]


def _snapped(
    best: Fit, shortlist: Shortlist, sample: Sample, share: float
) -> tuple[float, Snapped]:
    """The cost in nats and the law, in whichever of a few equal forms is cheapest."""
    rows = shortlist.rows_that_count
    scatter = max(best.error, 10 * EXACT) * math.sqrt(share / rows)

    def cost(law: Snapped) -> float:
        if not shortlist.is_safe(best._replace(expression=law.expression)):
            return math.inf
        misfit = rows * math.log(max(law.error, 1000 * EXACT, best.error * (share < 1)))
        return misfit + NATS_PER_SIZE * size(normal(law.expression)) + law.cost

    laws = [snapped(form, sample, scatter) for form in variants(best.expression)]
    if min(map(cost, laws)) == math.inf:  # Rounding took it over the edge of its domain.
        laws = [snapped(best.expression, sample, scatter * 1e-6)]
    least = min(map(cost, laws))
    return least, next(law for law in laws if cost(law) <= least + _TASTE)


def _refitted(expression: Sum, sample: Sample) -> Sum:
    """One Gauss-Newton step over many rows, a chunk at a time. From a fit to a few thousand of
    them it lands well within the standard errors."""
    program = Program.of(expression)
    count = int(program.free.sum())
    sums = np.zeros((count, count + 1))
    for start in range(0, len(sample), CHUNK_ROWS):
        rows = slice(start, start + CHUNK_ROWS)
        columns = np.ascontiguousarray(sample.columns[:, rows])
        part = replace(
            sample, columns=columns, target=sample.target[rows], weights=sample.weights[rows]
        )
        trace, jacobian = program.run(part)
        sums += jacobian @ np.vstack([jacobian, part.weights * (part.target - trace[INNER, 0])]).T
    if not np.isfinite(sums).all():
        return expression
    scales = np.sqrt(sums.diagonal()) + 1e-150
    step = np.linalg.lstsq(sums[:, :-1] / np.outer(scales, scales), sums[:, -1] / scales, 1e-10)[0]
    numbers = program.numbers.copy()
    numbers[program.free] += step / scales
    return program._replace(numbers=numbers).written_into(expression)
