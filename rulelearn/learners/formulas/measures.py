"""How closely rules fit a task, and how closely its digits let them."""

from __future__ import annotations

import math
from typing import cast

import numpy as np

from rulelearn.data.table import Numbers, Table
from rulelearn.engine.arithmetic import compute
from rulelearn.engine.cover import conclude, deciding_rule
from rulelearn.language.rules import Equation, RuleSet
from rulelearn.language.terms import Call, Column, Formula, leaves
from rulelearn.learners.formulas.rows import Array, Mask, target_of
from rulelearn.learners.task import Task

_DIGIT_ROWS = 1000
_FAR = 7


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


def standard_errors(jacobian: Array, scatter: float) -> Array:
    """Of some fitted numbers, given a row of derivatives by each and the residuals' deviation."""
    lengths = np.linalg.norm(jacobian, axis=1) + 1e-150
    _, strengths, directions = np.linalg.svd(jacobian.T / lengths, full_matrices=False)
    spreads = np.linalg.norm(directions.T / (strengths + 1e-14), axis=1)
    return np.asarray(scatter * spreads / lengths)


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
