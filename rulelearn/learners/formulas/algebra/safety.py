"""Whether an expression stays defined and finite over the ranges of its columns."""

from __future__ import annotations

import numpy as np

from rulelearn.learners.formulas.algebra import kernels as k
from rulelearn.learners.formulas.algebra.expressions import Sum
from rulelearn.learners.formulas.algebra.fitting import (
    Program,
    Sample,
)
from rulelearn.learners.formulas.algebra.kernels import BASE, INNER

_PROBES = 1500


def box(data: Sample) -> Sample:
    """The rows, and points all over the columns' ranges, many of them on edges and corners."""
    low, high = data.columns.min(axis=1, keepdims=True), data.columns.max(axis=1, keepdims=True)
    probes = min(_PROBES, 5 * len(data) * len(low))
    shares = np.random.default_rng(0).uniform(-0.3, 1.3, (len(low), probes)).clip(0, 1)
    columns = np.hstack([data.columns[:, :_PROBES], low, high, low + (high - low) * shares])
    return Sample.of(columns, np.ones(columns.shape[1]))


def is_defined(expression: Sum, sample: Sample, poles: bool) -> bool:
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
