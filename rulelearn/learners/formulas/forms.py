"""The user's own shape, such as a*exp(-b*t) + c: read, and written back with its numbers."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass

from rulelearn.data.table import Numbers
from rulelearn.errors import RulelearnError, listing
from rulelearn.language.numbers import plain
from rulelearn.language.parsing import parse_formula
from rulelearn.language.terms import Call, Chain, Column, Formula, Variable, leaves
from rulelearn.learners.formulas.measures import columns_in
from rulelearn.learners.options import Options
from rulelearn.learners.task import Task

MOST_PARAMETERS = 40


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


def degree(formula: Formula, names: set[str]) -> float:
    """The degree as a polynomial in these names; infinite if it is not one."""
    match formula:
        case Column(name):
            return name in names
        case Chain(first, rest) if rest[0][0] in "+-":
            return max(degree(part, names) for part in (first, *(part for _, part in rest)))
        case Chain(first, rest):
            degrees = [(sign, degree(part, names)) for sign, part in (("*", first), *rest)]
            return sum(math.inf if each and sign == "/" else each for sign, each in degrees)
        case Call("neg", (operand,)):
            return degree(operand, names)
        case Call("pow", (base, int(power))) if power > 0:
            return power * degree(base, names)
        case Call(_, arguments) if any(degree(argument, names) for argument in arguments):
            return math.inf
    return 0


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
