"""Fitted numbers become the simplest that the data supports: 2, 3/4, 4*pi or a short decimal.

Each candidate costs the nats needed to write it plus those that it loses in fit. The cheapest
number is fixed first, and the rest are fitted again.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rulelearn.language.terms import PI, Call, Chain, Formula
from rulelearn.learners.formulas.algebra.expressions import Sum
from rulelearn.learners.formulas.algebra.fitting import Program, Sample
from rulelearn.learners.formulas.algebra.kernels import TERM
from rulelearn.learners.formulas.measures import standard_errors


class Constant(NamedTuple):
    cost: float
    value: float
    formula: Formula


def _units() -> Iterator[Constant]:
    """What a fraction may be a multiple of."""
    yield Constant(0, 1.0, 1)
    named = [Constant(5, math.pi, PI)]
    named += [Constant(6 + n, math.pi**n, Call("pow", (PI, n))) for n in (2, 3)]
    named += [Constant(9, math.log(n), Call("log", (n,))) for n in (2, 10)]
    for n in (1, 2):
        named += [Constant(11, math.sqrt(n * math.pi), Call("sqrt", (Chain(n, (("*", PI),)),)))]
    for unit in named:
        yield from (unit, Constant(unit.cost, 1 / unit.value, Chain(1, (("/", unit.formula),))))
    yield from (Constant(9 + n / 2, math.sqrt(n), Call("sqrt", (n,))) for n in (2, 3, 5))


_UNITS = tuple(_units())
_ZERO = Constant(0, 0.0, 0)
_DECIMAL_COST = 4.5
_MOST_LOSS = 5.5
"""The nats of fit that a snap may lose: a little over three standard errors."""


def decimal(value: float, doubt: float) -> Constant:
    """The value to as many digits as its standard error makes worth writing."""
    options = []
    for digits in range(1, 16):
        for cost, near in (
            (0, float(f"{value:.{digits}g}")),
            (6, 1 / float(f"{1 / value:.{digits}g}")),
        ):
            options.append(Constant(cost + _DECIMAL_COST + math.log(10) * digits, near, near))
    return min(options, key=lambda option: option.cost + 8 * ((option.value - value) / doubt) ** 2)


def simplest(value: float, doubt: float, spare: int, is_power: bool = False) -> Constant:
    """The cheapest constant that the data does not speak against, with so many rows to spare."""

    def loss(near: float) -> float:
        """By Student's t, since few rows say little of their own scatter."""
        errors = (near - value) / doubt / (1 + 4 / spare)
        return spare / 2 * math.log1p(min(errors * errors, 1e300) / spare)

    if abs(value) < 1e-300:
        return _ZERO
    units = _UNITS[: 1 if is_power else None]
    options = [_ZERO, *(option for unit in units for option in _fractions(value, unit))]
    options = [option for option in options if loss(option.value) <= _MOST_LOSS + 40 / spare]
    best = min(options, key=lambda option: option.cost + loss(option.value), default=None)
    # Digits come in whole numbers, which must not tip the choice.
    plain = decimal(value, doubt)
    to_beat = min(plain.cost, _DECIMAL_COST + math.log(10 + abs(value) / doubt))
    return best if best and best.cost + loss(best.value) < to_beat + loss(plain.value) else plain


def _fractions(value: float, unit: Constant) -> Iterator[Constant]:
    """The convergents of the continued fraction of the value, in this unit."""
    rest, (top, bottom), before = abs(value) / unit.value, (1, 0), (0, 1)
    while rest < 1e5:
        whole = math.floor(rest + 1e-9)
        (top, bottom), before = (whole * top + before[0], whole * bottom + before[1]), (top, bottom)
        if top * bottom > 100_000:
            return
        if top:
            length = math.log(top * bottom) * (1.3 if (bottom, unit.cost) == (1, 0) else 2)
            length += 1.5 * math.log(top) * (unit.cost > 0)
            signed = top if value > 0 else -top
            formula = Chain(signed, (("*", unit.formula), ("/", bottom)))
            yield Constant(1 + unit.cost + length, signed / bottom * unit.value, formula)
        rest = 1 / max(rest - whole, 1e-9)


class Snapped(NamedTuple):
    """`formulas` says how to write the numbers of the expression that were free."""

    expression: Sum
    formulas: dict[float, Formula]
    cost: float
    error: float


def snapped(expression: Sum, sample: Sample, scatter: float) -> Snapped:
    """Fix every free number, given the standard deviation of a row's weighted error."""
    program, error = Program.of(expression).fitted(sample, 1e-9)
    formulas, cost, refused = {}, 0.0, set[int]()
    spare = max(len(sample) - int(program.free.sum()), 1)
    while program.free.any():
        options = []
        for node, doubt in _doubts(program, sample, scatter):
            value = float(program.numbers[node])
            if node in refused and value:
                options.append((decimal(value, min(doubt, abs(value) * 1e-4)), node))
            else:
                options.append(
                    (simplest(value, doubt, spare, program.nodes[node, 0] != TERM), node)
                )
        constant, node = min(options, key=lambda option: (option[0].cost, -option[1]))
        numbers, free = program.numbers.copy(), program.free.copy()
        numbers[node], free[node] = constant.value, False
        trial, trial_error = Program(program.nodes, numbers, free).fitted(sample, 1e-9)
        # The standard errors hold only nearby, so a long jump may cost more than they foretold.
        if (
            trial_error**2 > error**2 + 16 * scatter**2 * (1 + 25 / spare) ** 2
            and node not in refused
        ):
            refused.add(node)
            continue
        program, error, cost = trial, trial_error, cost + constant.cost
        formulas[constant.value] = constant.formula
    return Snapped(program.written_into(expression), formulas, cost, error)


def _doubts(program: Program, sample: Sample, scatter: float) -> Iterator[tuple[int, float]]:
    """Each free number's node and standard error."""
    jacobian = np.nan_to_num(program.run(sample)[1], posinf=0, neginf=0)
    doubts = standard_errors(jacobian, scatter)
    doubts = np.maximum(doubts, 1e-15 * np.abs(program.numbers[program.free]) + 1e-150)
    return zip(np.flatnonzero(program.free).tolist(), doubts.tolist(), strict=True)
