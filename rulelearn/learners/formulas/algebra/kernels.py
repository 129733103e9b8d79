"""The loops over rows: a flattened expression's values, and their derivatives.

A program lists an expression's nodes, each before its children. Row `k` of `nodes` is (kind,
parent, column). `numbers[k]` is a term's coefficient or a factor's power, and `free[k]` says
whether fitting may change it.

Outside their domains the functions go on smoothly rather than give NaN, so that a fit can find its
way back in.
"""

from __future__ import annotations

import numpy as np

from rulelearn.engine.compiling import Kernel, helper
from rulelearn.learners.formulas.rows import Array, Indices, Mask

TERM, COLUMN, GROUP, EXP, LOG, SIN, COS, TAN, TANH, SINH, COSH, ASIN, ACOS, ATAN, ABS = range(15)
INNER, BASE, VALUE, ADJOINT = range(4)
"""The layers of a trace: a function's argument, its result, that result raised to its power (or a
term's value), and how much the whole changes with a term or an argument."""

TINY = 1e-60
"""Stands in for a base of zero, which the derivatives divide by."""


@helper
def _apply(kind: int, x: float) -> float:
    if kind == GROUP:
        return x
    if kind == EXP:
        return float(np.exp(x))
    if kind == LOG:
        return float(np.log(max(x, 1e-12 * abs(x), TINY)))
    if kind == SIN:
        return float(np.sin(x))
    if kind == COS:
        return float(np.cos(x))
    if kind == TAN:
        return float(np.tan(x))
    if kind == TANH:
        return float(np.tanh(x))
    if kind == SINH:
        return float(np.sinh(x))
    if kind == COSH:
        return float(np.cosh(x))
    if kind == ATAN:
        return float(np.arctan(x))
    if kind == ABS:
        return abs(x)
    inside = min(max(x, -1.0), 1.0)
    angle = float(np.arcsin(inside)) + 3 * (x - inside)
    return angle if kind == ASIN else np.pi / 2 - angle


@helper
def _slope(kind: int, x: float, result: float) -> float:
    if kind == GROUP:
        return 1.0
    if kind == EXP:
        return result
    if kind == LOG:
        return 1 / x if x > TINY else 0.0
    if kind == SIN:
        return _apply(COS, x)
    if kind == COS:
        return -_apply(SIN, x)
    if kind == TAN:
        return 1 + result * result
    if kind == TANH:
        return 1 - result * result
    if kind in (SINH, COSH):
        return _apply(SINH + COSH - kind, x)
    if kind == ATAN:
        return 1 / (1 + x * x)
    if kind == ABS:
        return 1.0 if x > 0 else -1.0
    steepness = 1 / float(np.sqrt(1 - x * x)) if abs(x) < 1 else 3.0
    return steepness if kind == ASIN else -steepness


@helper
def _raise(bases: Array, power: float, results: Array) -> None:
    """A fractional power keeps its base's sign."""
    if power == np.rint(power) and abs(power) <= 16:
        for i in range(len(bases)):
            results[i] = 1.0
        for _ in range(int(abs(power))):
            for i in range(len(bases)):
                results[i] *= bases[i]
        if power < 0:
            for i in range(len(bases)):
                results[i] = 1 / results[i]
    elif power == 0.5:
        for i in range(len(bases)):
            results[i] = np.copysign(np.sqrt(abs(bases[i])), bases[i])
    else:
        for i in range(len(bases)):
            results[i] = np.copysign(abs(bases[i]) ** power, bases[i])


@helper
def evaluate(nodes: Indices, numbers: Array, columns: Array, logs: Array, trace: Array) -> None:
    """Children first. A term sums its columns' fractional powers as logs, in its BASE layer."""
    inner, base, value = trace[INNER], trace[BASE], trace[VALUE]
    rows = columns.shape[1]
    for k in range(len(nodes)):
        start = 1.0 if nodes[k, 0] == TERM else 0.0
        if nodes[k, 0] != COLUMN:
            for i in range(rows):
                inner[k, i] = start
                base[k, i] = 0.0
    for k in range(len(nodes) - 1, -1, -1):
        kind, parent, column, number = nodes[k, 0], nodes[k, 1], nodes[k, 2], numbers[k]
        if kind == TERM:
            for i in range(rows):
                if base[k, i] != 0:
                    inner[k, i] *= np.exp(base[k, i])
            for i in range(rows):
                value[k, i] = number * inner[k, i]
                inner[parent, i] += value[k, i]
        elif kind == COLUMN and number != np.rint(number):
            for i in range(rows):
                base[parent, i] += number * logs[column, i]
        else:
            if kind != COLUMN:
                for i in range(rows):
                    result = inner[k, i] if kind == GROUP else _apply(kind, inner[k, i])
                    base[k, i] = result if result != 0 else TINY
            _raise(columns[column] if kind == COLUMN else base[k], number, value[k])
            if k > 0:
                for i in range(rows):
                    inner[parent, i] *= value[k, i]


@helper
def differentiate(
    nodes: Indices,
    numbers: Array,
    free: Mask,
    logs: Array,
    weights: Array,
    trace: Array,
    centred: float,
) -> tuple[Array, Array]:
    """The weighted derivative by each free number, and each node's centre.

    If `centred` is 1, a power is varied about its base's typical size (the centre is the log of
    that), the coefficient making up the difference. That straightens the valley to be followed.
    """
    inner, base, value, adjoint = trace[INNER], trace[BASE], trace[VALUE], trace[ADJOINT]
    rows = len(weights)
    jacobian, centres, row = np.empty((free.sum(), rows)), np.zeros(len(nodes)), 0
    for i in range(rows):
        adjoint[0, i] = weights[i]
    for k in range(1, len(nodes)):
        kind, parent = nodes[k, 0], nodes[k, 1]
        if kind == TERM:
            for i in range(rows):
                adjoint[k, i] = adjoint[parent, i]
        elif kind != COLUMN:
            for i in range(rows):
                slope = 1.0 if kind == GROUP else _slope(kind, inner[k, i], base[k, i])
                share = value[parent, i] / base[k, i]
                adjoint[k, i] = adjoint[parent, i] * share * numbers[k] * slope
        if not free[k]:
            continue
        if kind == TERM:
            for i in range(rows):
                jacobian[row, i] = adjoint[k, i] * inner[k, i]
        else:
            total, mass = 0.0, 1e-300
            for i in range(rows):
                log = logs[nodes[k, 2], i] if kind == COLUMN else np.log(abs(base[k, i]))
                share = (adjoint[parent, i] * value[parent, i]) ** 2
                jacobian[row, i] = log
                total, mass = total + share * log, mass + share
            centres[k] = centred * total / mass if free[parent] else 0.0
            for i in range(rows):
                share = adjoint[parent, i] * value[parent, i]
                jacobian[row, i] = share * (jacobian[row, i] - centres[k])
        row += 1
    return jacobian, centres


@Kernel
def run(
    nodes: Indices, numbers: Array, free: Mask, columns: Array, logs: Array, weights: Array
) -> tuple[Array, Array]:
    """The trace of every node on every row, and the weighted Jacobian."""
    trace = np.zeros((4, len(nodes), len(weights)))
    evaluate(nodes, numbers, columns, logs, trace)
    return trace, differentiate(nodes, numbers, free, logs, weights, trace, 0.0)[0]
