"""A task's numbers, and how closely rules fit them."""

from __future__ import annotations

import math
from typing import cast

import numpy as np

from rulelearn.data.table import Numbers, Table
from rulelearn.engine.arithmetic import compute
from rulelearn.engine.cover import conclude, deciding_rule
from rulelearn.language.rules import Equation, RuleSet
from rulelearn.language.terms import Column, Formula, leaves
from rulelearn.learners.formulas.kernels import Array
from rulelearn.learners.task import Task

_DIGIT_ROWS = 2000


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
    gaps = [int(column.missing.argmax()) for column in task.inputs]
    return task.take(np.union1d(rows, gaps))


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


def formulas_of(rules: RuleSet) -> list[Formula]:
    return [cast(Equation, rule.conclusion).formula for rule in rules.with_default]


def terms_in(rules: RuleSet) -> int:
    """The conditions, each mention of a column in a formula, and a constant for each rule."""
    mentions = (leaf for f in formulas_of(rules) for leaf in leaves(f) if isinstance(leaf, Column))
    return rules.size + len(list(mentions)) + len(rules.with_default)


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
    gaps = np.any([task.table[name].missing for name in names], axis=0)
    return task.take(~gaps) if gaps.any() else task
