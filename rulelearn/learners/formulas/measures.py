"""A task's numbers, and how closely rules fit them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import cast

import numpy as np

from rulelearn.data.table import Numbers, Table
from rulelearn.engine.arithmetic import compute
from rulelearn.engine.cover import conclude, deciding_rule
from rulelearn.language.rules import Equation, RuleSet
from rulelearn.language.terms import Call, Column, Formula, leaves
from rulelearn.learners.formulas.kernels import Array, Indices, Mask
from rulelearn.learners.task import Task

_DIGIT_ROWS = 1000
_FAR = 7
_MOST_SORTED = 20_000


def target_of(task: Task) -> Numbers:
    return cast(Numbers, task.target)


def row_weights(task: Task) -> Array:
    return np.ones(len(task)) if task.weights is None else task.weights


def quantities(task: Task) -> list[Numbers]:
    """The inputs that a formula can use: numbers that vary. Dates serve only in conditions."""
    numbers = (c for c in task.inputs if isinstance(c, Numbers) and not c.are_dates)
    return [c for c in numbers if np.fmin.reduce(c.numbers) < np.fmax.reduce(c.numbers)]


def some_rows(task: Task, most: int) -> Task:
    """A seeded sample. It keeps a gap of each column that has one, so that rules allow for it."""
    if len(task) <= most:
        return task
    rows = np.random.default_rng(0).choice(len(task), most, replace=False)
    return task.take(np.union1d(rows, first_gaps(task)))


def first_gaps(task: Task) -> Indices:
    """The first row with a gap in each column that has one."""
    gaps = (column.missing for column in task.inputs)
    return np.array([missing.argmax() for missing in gaps if missing.any()], np.int64)


def distinct_rows(task: Task) -> Task:
    """With repeated rows as weights, shuffled in a way that does not depend on their order.

    A repeat is no further evidence for a law's shape. A large table is left as it is.
    """
    if len(task) > _MOST_SORTED:
        return task
    columns = task.table.columns
    cells = np.array([c.numbers if isinstance(c, Numbers) else c.codes for c in columns], float)
    cells = np.nan_to_num(cells, nan=np.inf).T
    _, rows, which = np.unique(cells, return_index=True, return_inverse=True, axis=0)
    weights = np.bincount(which.ravel(), task.weights).astype(float)
    merged = replace(task.take(rows), weights=None if (weights == 1).all() else weights)
    return merged.take(np.random.default_rng(0).permutation(len(rows)))


def canonical(task: Task) -> Task:
    """The same for rows in any order, and for whole weights in place of repeated rows."""
    task = distinct_rows(task)
    weights = row_weights(task)
    if weights.sum() > _MOST_SORTED or (weights % 1).any():
        return task
    rows = np.repeat(np.arange(len(task)), weights.astype(int))
    return replace(task, weights=None).take(np.random.default_rng(0).permutation(rows))


def numbers_of(task: Task, names: Sequence[str]) -> Array:
    """One row for each of these columns."""
    table = task.table
    return np.array([cast(Numbers, table[name]).numbers for name in names]).reshape(
        len(names), len(task)
    )


def values_of(formula: Formula, table: Table) -> Array:
    values = compute(formula, lambda leaf: cast(Numbers, table[leaf.name]).numbers)
    return np.broadcast_to(values, len(table))


def columns_in(formula: Formula) -> list[str]:
    return list(dict.fromkeys(leaf.name for leaf in leaves(formula) if isinstance(leaf, Column)))


def residuals(rules: RuleSet, task: Task) -> Array:
    table = task.table
    predictions = cast(Numbers, conclude(rules, table, deciding_rule(rules, table)))
    return target_of(task).numbers - predictions.numbers


def root_mean_square(values: Array, weights: Array | None = None) -> float:
    peak = float(np.abs(values).max()) or 1.0
    return peak * math.sqrt(np.average(np.square(values / peak), weights=weights))


def spread(task: Task) -> float:
    """The error of the best constant."""
    target = target_of(task).numbers
    return root_mean_square(target - np.average(target, weights=task.weights), task.weights)


def outliers(misses: Array) -> Mask:
    """The few rows, if any, that are off by far more than the others are."""
    sizes = np.nan_to_num(np.abs(misses), nan=np.inf)
    far = sizes > _FAR * np.quantile(sizes[:: len(sizes) // 10_000 + 1], 0.85, method="lower")
    is_few = len(sizes) >= 12 and far.sum() <= 1 + len(sizes) // 60
    return np.asarray(far & is_few)


def formulas_of(rules: RuleSet) -> list[Formula]:
    return [cast(Equation, rule.conclusion).formula for rule in rules.with_default]


def terms_in(rules: RuleSet) -> int:
    """The conditions, each mention of a column in a formula, and each rule's constant and bound."""
    mentions = (leaf for f in formulas_of(rules) for leaf in leaves(f) if isinstance(leaf, Column))
    bounds = sum(isinstance(f, Call) and f.function in ("min", "max") for f in formulas_of(rules))
    return rules.size + len(list(mentions)) + len(rules.with_default) + bounds


def rounding(numbers: Array) -> Array:
    """Half a unit in the last place of each number, judged by the digits that any of them has."""
    sample = numbers[:: len(numbers) // _DIGIT_ROWS + 1]
    parts = [f"{abs(number):.14e}".split("e") for number in sample.tolist() if number]
    digits = [(len(mantissa.rstrip("0")) - 1, int(exponent)) for mantissa, exponent in parts]
    most = max((count for count, _ in digits), default=1)
    finest = min((exponent - count + 1 for count, exponent in digits), default=0)
    leading = np.floor(np.log10(np.maximum(np.abs(numbers), 1e-300)))
    return np.asarray(10.0 ** np.maximum(finest, leading - most + 1) / 2)


def float_error(numbers: Array) -> Array:
    """How far floating point may leave an exact formula from each number."""
    return np.asarray(1e-10 * (np.abs(numbers) + np.abs(numbers).mean()))


def tolerance(numbers: Array) -> Array:
    """How far an exact formula may be from each number, which may have been rounded finely."""
    halves = rounding(numbers)
    is_fine = np.median(halves) < 3e-4 * numbers.std()
    return np.asarray(float_error(numbers) + halves * is_fine)


def complete_rows(task: Task, names: list[str]) -> Task:
    gaps = np.any([np.zeros(len(task), bool), *(task.table[n].missing for n in names)], axis=0)
    return task.take(~gaps) if gaps.any() else task
