"""Least squares for the user's own shape, such as a*exp(-b*t) + c, without starting values.

Parameters that enter linearly are solved for (Golub and Pereyra, 1973). The others are tried at
many random sizes, and the best tries are refined.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

import numpy as np

from rulelearn.data.table import Numbers
from rulelearn.engine.arithmetic import compute
from rulelearn.errors import RulelearnError
from rulelearn.language.terms import Call, Chain, Column, Formula
from rulelearn.learners.formulas.forms import Form, degree
from rulelearn.learners.formulas.measures import standard_errors
from rulelearn.learners.formulas.rows import Array, row_weights, some_rows, target_of
from rulelearn.learners.task import Task
from rulelearn.operators.curves import as_written, least_squares

_MOST_EXACT_ROWS = 5000
_TRIES, _REFINED, _TRIED_ROWS = 3000, 16, 150
_SIGNS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}


class Problem:
    """A form and the complete rows to fit it to."""

    def __init__(self, form: Form, task: Task) -> None:
        self.form, self.task = form, task
        self.inputs = {
            c.name: c.numbers
            for c in task.inputs
            if isinstance(c, Numbers) and c.name in form.columns
        }
        self.target, self.weights = target_of(task).numbers, np.sqrt(row_weights(task))
        self.linear: list[str] = []
        for name in form.parameters:
            if degree(form.formula, {*self.linear, name}) <= 1:
                self.linear.append(name)
        self.others = [name for name in form.parameters if name not in self.linear]

    def values(self, parameters: Mapping[str, Any]) -> Array:
        known = {**parameters, **self.inputs}
        return compute(self.form.formula, lambda leaf: known[leaf.name])

    def projected(self, tries: Array) -> tuple[Array, Array]:
        """For each row of values for the other parameters: the best linear ones, and the weighted
        residuals, which are huge where the form is undefined."""
        others = dict(zip(self.others, tries.T[:, :, None, None], strict=True))
        units = np.eye(len(self.linear) + 1)[:-1, None, :, None]
        values = self.values(others | dict(zip(self.linear, units, strict=True))) * self.weights
        values = np.broadcast_to(values, (len(tries), len(self.linear) + 1, len(self.target)))
        is_defined = np.abs(values).max(axis=(1, 2)) < 1e150
        values = np.where(is_defined[:, None, None], values, 0)
        design, rest = values[:, :-1] - values[:, -1:], self.target * self.weights - values[:, -1]
        scales = np.abs(design).max(axis=2, keepdims=True) + 1e-300
        inverse = np.linalg.pinv(design / scales, rtol=1e-14)
        slopes = (rest[:, None] @ inverse) / scales.swapaxes(1, 2)
        return slopes[:, 0], np.where(is_defined[:, None], rest - (slopes @ design)[:, 0], 1e100)

    def refined(self, start: Array, steps: int | None = None) -> Array:
        from scipy.optimize import least_squares as minimise

        # Differences are taken relative to 1, so the parameters are scaled to about that.
        sizes = np.where(start != 0, np.abs(start), 1)
        unit = np.linalg.norm(self.target * self.weights) or 1.0
        tight = dict.fromkeys(("ftol", "xtol", "gtol"), 1e-15)

        def misses(scaled: Array) -> Array:
            return np.asarray(self.projected((scaled * sizes)[None])[1][0] / unit)

        jacobian = "2-point" if steps else "3-point"
        found = minimise(misses, start / sizes, jacobian, method="lm", max_nfev=steps, **tight)
        return np.asarray(found.x * sizes)

    def standard_errors(self, parameters: dict[str, float]) -> Array:
        columns = []
        for name, value in parameters.items():
            step = abs(value) * 1e-6 if name in self.others and value else abs(value) or 1e-6
            high, low = (self.values(parameters | {name: value + s}) for s in (step, -step))
            columns.append(np.nan_to_num((high - low) / (2 * step) * self.weights))
        misses = (self.target - self.values(parameters)) * self.weights
        spare = max(self.weights @ self.weights - len(columns), 1e-300)
        return standard_errors(np.array(columns), float(np.linalg.norm(misses)) / math.sqrt(spare))


def fit_form(form: Form, task: Task) -> dict[str, float]:
    """The least-squares value of each parameter, to 12 digits."""
    if len(task) < max(len(form.parameters), 1):
        message = f"{len(task)} complete rows cannot settle {len(form.parameters)} parameters."
        raise RulelearnError(f"{message} Add rows, or use a shorter form.", "--form")
    problem = Problem(form, task)
    is_polynomial = degree(form.formula, set(form.columns)) <= 40 and _is_rational(form.formula)
    if is_polynomial and form.parameters and not problem.others and len(task) <= _MOST_EXACT_ROWS:
        found = _exactly(problem)
    else:
        others = np.empty(0)
        if problem.others:
            others = problem.refined(_best_start(Problem(form, some_rows(task, _TRIED_ROWS))))
        linear = problem.projected(others[None])[0][0]
        found = dict(zip([*problem.linear, *problem.others], [*linear, *others], strict=True))
    if not np.isfinite(problem.values(found)).all():
        message = "no values were found for which it is defined on every row."
        raise RulelearnError(f"{message} Check its logs, roots and divisors.", "--form")
    return {name: float(f"{found[name]:.12g}") for name in form.parameters}


def _best_start(problem: Problem) -> Array:
    """Tries take their sizes from the columns' values and ranges, their inverses, and 1."""
    random = np.random.default_rng(0)
    columns = [*problem.inputs.values()] * 3 + [problem.target]
    values = np.concatenate([np.append(c, [np.ptp(c)] * len(c)) for c in columns])
    shape = _TRIES, len(problem.others)
    sizes = random.choice(values[values != 0] if values.any() else [1.0], shape)
    sizes **= random.choice([0, 0, 1, 1, -1, -1, 2, -2], shape)
    stretch = random.choice([0, 0.7, 2], shape) * random.normal(size=shape)
    tries = sizes * np.exp(stretch) * random.choice([1, 1, 1, -1], shape)

    def errors(rows: Array) -> Array:
        return np.asarray(np.linalg.norm(problem.projected(rows)[1], axis=1))

    best = tries[np.argsort(errors(tries), kind="stable")[:_REFINED]]
    refined = np.array([problem.refined(start, 25 * (len(start) + 1)) for start in best])
    found = errors(refined)
    # Of equally good fits, such as a width and its negative, the plainest is wanted.
    equal = refined[found <= found.min() * (1 + 1e-6) + 1e-10 * np.linalg.norm(problem.target)]
    return np.asarray(min(equal, key=lambda values: ((values < 0).sum(), np.abs(values).sum())))


def _is_rational(formula: Formula) -> bool:
    match formula:
        case Chain(first, rest):
            divisors = (part for sign, part in rest if sign == "/")
            are_safe = all(isinstance(part, int | float) and part for part in divisors)
            return are_safe and _is_rational(first) and all(_is_rational(f) for _, f in rest)
        case Call("neg", (operand,)) | Call("pow", (Column() as operand, int())):
            return _is_rational(operand)
    return not isinstance(formula, Call)


def _exactly(problem: Problem) -> dict[str, float]:
    """In fractions, since a high power loses more digits than a float can spare."""

    def fractions(numbers: Array) -> Any:
        return np.array([Fraction(as_written(number)) for number in numbers.tolist()], object)

    inputs = {name: fractions(numbers) for name, numbers in problem.inputs.items()}

    def value(formula: Formula, unit: str | None) -> Any:
        match formula:
            case Chain(first, rest):
                result = value(first, unit)
                for sign, part in rest:
                    if sign in "+-" or np.any(result):
                        result = _SIGNS[sign](result, value(part, unit))
                return result
            case Call("neg", (operand,)):
                return -value(operand, unit)
            case Call(_, (base, int(power))):
                return value(base, unit) ** power
            case Column(name):
                return inputs.get(name, Fraction(name == unit))
        return Fraction(str(formula))

    formula, zeros = problem.form.formula, fractions(np.zeros(len(problem.target)))
    offset = value(formula, None) + zeros
    columns = [value(formula, name) - offset for name in problem.linear]
    weights = None if problem.task.weights is None else fractions(problem.task.weights)
    slopes = least_squares(columns, fractions(problem.target) - offset, weights)
    return dict(zip(problem.linear, map(float, slopes), strict=True))
