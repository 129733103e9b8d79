"""Least squares for the user's own shape, such as a*exp(-b*t) + c, without starting values.

Parameters that enter linearly are solved for (Golub and Pereyra, 1973). The others are tried at
many random sizes, and the best tries are refined.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from rulelearn.data.table import Numbers
from rulelearn.engine.arithmetic import compute
from rulelearn.errors import RulelearnError, listing
from rulelearn.language.numbers import plain
from rulelearn.language.parsing import parse_formula
from rulelearn.language.terms import Call, Chain, Column, Formula, Variable, leaves
from rulelearn.learners.formulas.kernels import Array
from rulelearn.learners.formulas.measures import columns_in, row_weights, some_rows, target_of
from rulelearn.learners.options import Options
from rulelearn.learners.task import Task
from rulelearn.operators.curves import as_written, least_squares

MOST_PARAMETERS = 40
_MOST_EXACT_ROWS = 5000
_TRIES, _REFINED, _TRIED_ROWS = 3000, 16, 150
_SIGNS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}


@dataclass(frozen=True)
class Form:
    formula: Formula
    columns: list[str]
    parameters: list[str]


def read_form(text: str, task: Task, options: Options) -> Form:
    """Names that are not columns are parameters. The text may begin with `target =`."""
    left, _, right = text.partition("=")
    formula = parse_formula(
        right if left.strip(" `") == task.target.name and right else text, "--form"
    )
    if any(isinstance(leaf, Variable) for leaf in leaves(formula)):
        raise RulelearnError("a form has no ?variables. Write the names bare.", "--form")
    inputs = {column.name: column for column in task.inputs}
    formula = formula if "e" in inputs else _with_exponentials(formula)
    names = columns_in(formula)
    for name in names:
        if name in (task.target.name, *options.ignore):
            raise RulelearnError(f"{name!r} is the target or is ignored. Leave it out.", "--form")
        if name in inputs and (not isinstance(c := inputs[name], Numbers) or c.are_dates):
            raise RulelearnError(f"the column {name!r} does not hold numbers.", "--form")
    form = Form(formula, [n for n in names if n in inputs], [n for n in names if n not in inputs])
    if not form.columns:
        raise RulelearnError(f"it names no column. Use some of: {listing(inputs)}.", "--form")
    if len(form.parameters) > MOST_PARAMETERS:
        raise RulelearnError(f"it has more than {MOST_PARAMETERS} parameters.", "--form")
    return form


def _with_exponentials(formula: Formula) -> Formula:
    match formula:
        case Call("pow", (Column("e"), exponent)):
            return Call("exp", (_with_exponentials(exponent),))
        case Call(function, arguments):
            return Call(function, tuple(map(_with_exponentials, arguments)))
        case Chain(first, rest):
            return Chain(
                _with_exponentials(first), tuple((s, _with_exponentials(f)) for s, f in rest)
            )
    return formula


def _degree(formula: Formula, names: set[str]) -> float:
    """The degree as a polynomial in these names; infinite if it is not one."""
    match formula:
        case Column(name):
            return name in names
        case Chain(first, rest) if rest[0][0] in "+-":
            return max(_degree(part, names) for part in (first, *(part for _, part in rest)))
        case Chain(first, rest):
            degrees = [(sign, _degree(part, names)) for sign, part in (("*", first), *rest)]
            return sum(math.inf if degree and sign == "/" else degree for sign, degree in degrees)
        case Call("neg", (operand,)):
            return _degree(operand, names)
        case Call("pow", (base, int(power))) if power > 0:
            return power * _degree(base, names)
        case Call(_, arguments) if any(_degree(argument, names) for argument in arguments):
            return math.inf
    return 0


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
            if _degree(form.formula, {*self.linear, name}) <= 1:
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
        is_defined = (np.abs(values) < 1e150).all(axis=(1, 2))
        values = np.where(is_defined[:, None, None], values, 0)
        design, rest = values[:, :-1] - values[:, -1:], self.target * self.weights - values[:, -1]
        scales = np.abs(design).max(axis=2, keepdims=True) + 1e-300
        slopes = (rest[:, None] @ np.linalg.pinv(design / scales, rtol=1e-14)) / scales.swapaxes(
            1, 2
        )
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
        return np.asarray(
            minimise(misses, start / sizes, jacobian, method="lm", max_nfev=steps, **tight).x
            * sizes
        )

    def standard_errors(self, parameters: dict[str, float]) -> Array:
        columns = []
        for name, value in parameters.items():
            step = abs(value) * 1e-6 if name in self.others and value else abs(value) or 1e-6
            high, low = (self.values(parameters | {name: value + s}) for s in (step, -step))
            columns.append(np.nan_to_num((high - low) / (2 * step) * self.weights))
        scales = np.linalg.norm(columns, axis=1) + 1e-300
        _, strengths, directions = np.linalg.svd(
            np.transpose(columns) / scales, full_matrices=False
        )
        misses = (self.target - self.values(parameters)) * self.weights
        scatter = np.linalg.norm(misses) / math.sqrt(
            max(self.weights @ self.weights - len(columns), 1e-300)
        )
        return np.asarray(scatter * np.linalg.norm(directions.T / strengths, axis=1) / scales)


def fit_form(form: Form, task: Task) -> dict[str, float]:
    """The least-squares value of each parameter, to 12 digits."""
    if len(task) < max(len(form.parameters), 1):
        message = f"{len(task)} complete rows cannot settle {len(form.parameters)} parameters."
        raise RulelearnError(f"{message} Add rows, or use a shorter form.", "--form")
    problem = Problem(form, task)
    is_polynomial = _degree(form.formula, set(form.columns)) <= 40 and _is_rational(form.formula)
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
            return _is_rational(first) and all(
                _is_rational(f) and (s, f) != ("/", 0) for s, f in rest
            )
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


def filled_in(formula: Formula, values: Mapping[str, float]) -> Formula:
    """The form with numbers for its parameters, and without doubled signs."""
    match formula:
        case Column(name) if name in values:
            return plain(values[name])
        case Call("neg", (operand,)):
            inner = filled_in(operand, values)
            return -inner if isinstance(inner, int | float) else Call("neg", (inner,))
        case Call(function, arguments):
            return Call(function, tuple(filled_in(argument, values) for argument in arguments))
        case Chain(first, rest):
            parts = (_signed(sign, filled_in(part, values)) for sign, part in rest)
            return Chain(filled_in(first, values), tuple(parts))
    return formula


def _signed(sign: str, part: Formula) -> tuple[str, Formula]:
    other = {"+": "-", "-": "+"}.get(sign)
    match part:
        case int() | float() if other and part < 0:
            return other, -part
        case Chain(int(number) | float(number), rest) if (
            other and number < 0 and rest[0][0] in "*/"
        ):
            return other, Chain(-number, rest)
    return sign, part
