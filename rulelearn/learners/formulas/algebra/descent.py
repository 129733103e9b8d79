"""The kernels that fit a program's numbers. `kernels` says what a program is."""

from __future__ import annotations

import numpy as np

from rulelearn.engine.compiling import Kernel, helper
from rulelearn.learners.formulas.algebra.kernels import INNER, TERM, differentiate, evaluate
from rulelearn.learners.formulas.rows import Array, Indices, Mask


@helper
def _residuals(trace: Array, target: Array, weights: Array, residuals: Array) -> float:
    total = 0.0
    for i in range(len(target)):
        residuals[i] = weights[i] * (target[i] - trace[INNER, 0, i])
        total += residuals[i] * residuals[i]
    return total if total < 1e200 else np.inf


@helper
def _solve(gram: Array, damping: float, sides: Array) -> None:
    """Replace `sides` by the solution of the normal equations, their diagonal raised a little."""
    system, size = gram.copy(), len(gram)
    for a in range(size):
        system[a, a] = system[a, a] * (1 + damping) + 1e-200
    for a in range(size):
        for b in range(a + 1, size):
            ratio = system[a, b] / system[a, a]
            for c in range(b, size):
                system[b, c] -= ratio * system[a, c]
            for c in range(sides.shape[1]):
                sides[b, c] -= ratio * sides[a, c]
    for a in range(size - 1, -1, -1):
        for c in range(sides.shape[1]):
            for b in range(a + 1, size):
                sides[a, c] -= system[a, b] * sides[b, c]
            sides[a, c] /= system[a, a]


@helper
def _stepped(nodes: Indices, numbers: Array, free: Mask, centres: Array, step: Array) -> Array:
    moved, row = numbers.copy(), 0
    for k in range(len(nodes)):
        if free[k]:
            moved[k] += step[row, 0]
            if centres[k] != 0:
                moved[nodes[k, 1]] *= np.exp(-centres[k] * step[row, 0])
            row += 1
    return moved


@Kernel
def descend(
    nodes: Indices,
    numbers: Array,
    free: Mask,
    columns: Array,
    logs: Array,
    weights: Array,
    target: Array,
    tolerance: float,
) -> tuple[Array, float]:
    """Levenberg-Marquardt, until steps gain less than this share. Gives the numbers and the
    sum of squared residuals."""
    trace, residuals = np.empty((4, len(nodes), len(target))), np.empty(len(target))
    evaluate(nodes, numbers, columns, logs, trace)
    error = _residuals(trace, target, weights, residuals)
    damping, stalls = 1e-5, 0
    for _ in range(60):
        if stalls == 2 or not 1e-31 < error < np.inf or free.sum() == 0:
            break
        jacobian, centres = differentiate(nodes, numbers, free, logs, weights, trace, 1.0)
        gram, gradient = jacobian @ jacobian.T, jacobian @ residuals
        while True:
            step = gradient.copy().reshape(-1, 1)
            _solve(gram, damping, step)
            trial = _stepped(nodes, numbers, free, centres, step)
            evaluate(nodes, trial, columns, logs, trace)
            trial_error = _residuals(trace, target, weights, residuals)
            if trial_error < error * (1 + 1e-9):
                break
            damping = max(damping * 8, 1e-10)
            if damping > 100 or error < 1e-28:
                return numbers, error
        stalls = stalls + 1 if trial_error > error * (1 - tolerance) else 0
        numbers, error, damping = trial, trial_error, max(damping / 10, 1e-14)
    return numbers, error


@Kernel
def round_powers(
    nodes: Indices,
    numbers: Array,
    free: Mask,
    columns: Array,
    logs: Array,
    weights: Array,
    allowance: float,
) -> tuple[Array, Mask]:
    """Fix free powers at whole numbers or halves, while each adds less than the allowance to the
    squared error. The other numbers make up for it, as in Hassibi and Stork's Optimal Brain
    Surgeon (1993)."""
    trace = np.empty((4, len(nodes), len(weights)))
    evaluate(nodes, numbers, columns, logs, trace)
    jacobian, centres = differentiate(nodes, numbers, free, logs, weights, trace, 1.0)
    places, size = np.nonzero(free)[0], len(jacobian)
    spread, step, still_free = np.eye(size), np.zeros((size, 1)), free.copy()
    _solve(jacobian @ jacobian.T, 1e-12, spread)
    while True:
        best, least, shift = -1, allowance, 0.0
        for a in range(size):
            if still_free[places[a]] and nodes[places[a], 0] != TERM:
                power = numbers[places[a]] + step[a, 0]
                miss = np.rint(power) - power
                miss = miss if abs(miss) < 0.35 else np.floor(power) + 0.5 - power
                if miss * miss <= least * abs(spread[a, a]):
                    best, least, shift = a, miss * miss / abs(spread[a, a]), miss
        if best < 0:
            break
        still_free[places[best]] = False
        pivot = spread[best].copy()
        for a in range(size):
            step[a, 0] += shift * pivot[a] / pivot[best]
            for b in range(size):
                spread[a, b] -= pivot[a] / pivot[best] * pivot[b]
    rounded = _stepped(nodes, numbers, free, centres, step)
    for k in places:
        if not still_free[k]:
            rounded[k] = np.rint(2 * rounded[k]) / 2
    return rounded, still_free
