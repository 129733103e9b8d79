"""Formulas to SymPy expressions and back. No text is parsed on the way."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from datetime import date
from typing import Any

import sympy

from rulelearn.errors import RulelearnError
from rulelearn.language.conditions import (
    Comparison,
    Condition,
    Conjunction,
    Membership,
    Missing,
    Or,
    Score,
)
from rulelearn.language.numbers import LARGEST_WHOLE, plain
from rulelearn.language.rules import Equation, RuleSet
from rulelearn.language.terms import FUNCTIONS, PI, Call, Chain, Column, Formula, Variable

is_missing = sympy.Function("is_missing")
"""Stands for 1 on a row where its column is empty, and for 0 on any other."""

_MOST_EXACT_BITS = 4096
_RENAMED = {"abs": "Abs", "min": "Min", "max": "Max", "mod": "Mod"}
_SYMPY_FUNCTIONS = {name: getattr(sympy, _RENAMED.get(name, name)) for name in FUNCTIONS}
_FUNCTION_NAMES = {function: name for name, function in _SYMPY_FUNCTIONS.items()}
_SIGNS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
}


def to_sympy(formula: Formula) -> sympy.Expr:
    """The formula over plain symbols. A constant too large for a float becomes infinity."""
    match formula:
        case Column(name) | Variable(name):
            return sympy.Symbol(name)
        case Chain(first, rest):
            result = to_sympy(first)
            for sign, operand in rest:
                result = _SIGNS[sign](result, to_sympy(operand))
            return _bounded(result)
        case Call("pi"):
            return sympy.pi
        case Call("neg", (operand,)):
            return -to_sympy(operand)
        case Call("pow", (base, exponent)):
            return _bounded(_power(to_sympy(base), to_sympy(exponent)))
        case Call(function, arguments):
            return _bounded(_SYMPY_FUNCTIONS[function](*map(to_sympy, arguments)))
    return sympy.Integer(formula) if isinstance(formula, int) else sympy.Float(formula)


def _power(base: sympy.Expr, exponent: sympy.Expr) -> sympy.Expr:
    """SymPy multiplies whole numbers out however long that takes, so large powers go by floats."""
    bits = max(((n.p * n.q).bit_length() for n in base.atoms(sympy.Rational)), default=0)
    if exponent.is_Rational and bits * abs(exponent.p) > _MOST_EXACT_BITS:
        return base.evalf() ** exponent
    return base**exponent


def _bounded(expression: sympy.Expr) -> sympy.Expr:
    if expression.is_number and (value := expression.evalf()).is_Float and math.isinf(value):
        return sympy.oo * sympy.sign(value)
    return expression


def rules_to_sympy(rules: RuleSet) -> sympy.Expr:
    """Rules about a quantity as one expression: a Piecewise where there are conditions.

    A category or a date is a symbol named as it is written, so `expression.subs("colour",
    Symbol("red"))` picks its region. A test for a gap is `Eq(is_missing(column), 1)`.
    """
    pieces = [
        (to_sympy(rule.conclusion.formula), _all_of(rule.conditions))
        for rule in rules.with_default
        if isinstance(rule.conclusion, Equation)
    ]
    return sympy.Piecewise(*pieces, evaluate=len(pieces) == 1)


def _all_of(conditions: Conjunction) -> sympy.Basic:
    return sympy.And(*map(_relation, conditions))


def _relation(condition: Condition) -> sympy.Basic:
    match condition:
        case Missing(column, negated):
            return sympy.Eq(is_missing(to_sympy(column)), int(not negated))
        case Or(branches):
            return sympy.Or(*map(_all_of, branches))
        case Score(votes, sign, value):
            points = (sympy.Piecewise((vote, _relation(test)), (0, True)) for test, vote in votes)
            return _compared(sympy.Add(*points), sign, value)
        case Comparison(Column() as column, sign, value, or_missing):
            test = _compared(to_sympy(column), sign, value)
        case Membership(Column() as column, values, negated, or_missing):
            test = sympy.Or(*(_compared(to_sympy(column), "=", value) for value in values))
            test = ~test if negated else test
        case _:
            raise RulelearnError(f"the condition {condition} is not about a column")
    return test | _relation(Missing(column)) if or_missing else test


def _compared(subject: sympy.Expr, sign: str, value: object) -> sympy.Basic:
    if isinstance(value, int | float):
        other = to_sympy(value)
    else:
        other = sympy.Symbol(value.isoformat() if isinstance(value, date) else str(value))
    return sympy.Rel(subject, other, "==" if sign == "=" else sign)


def from_sympy(expression: sympy.Expr) -> Formula:
    """The expression as a person would write it: `2*x + 1`, `1 - v^2/c^2`, `income/5 - 2514`.

    Its symbols become columns.
    """
    if expression.is_Symbol:
        return Column(expression.name)
    if expression is sympy.pi:
        return PI
    if expression is sympy.E:
        return Call("exp", (1,))
    if expression.is_Float or expression.is_Integer:
        return plain(expression) if abs(expression) > LARGEST_WHOLE else _number(expression)
    if expression.is_Add:
        return _sum(expression)
    if expression.is_Mul or expression.is_Rational or _is_divisor(expression):
        return _product(expression)
    if expression.is_Pow:
        base, exponent = expression.args
        if exponent == sympy.S.Half:
            return Call("sqrt", (from_sympy(base),))
        return Call("pow", (from_sympy(base), from_sympy(exponent)))
    if expression.func not in _FUNCTION_NAMES:
        raise RulelearnError(f"a formula cannot hold {expression}")
    first, *others = map(from_sympy, expression.args)
    name = _FUNCTION_NAMES[expression.func]
    for other in others:
        first = Call(name, (first, other))
    return first if others else Call(name, (first,))


def _number(number: sympy.Expr) -> int | float:
    return int(number) if number.is_Integer else plain(number)


def _is_negative(term: sympy.Expr) -> bool:
    return bool(term.as_coeff_Mul()[0] < 0)


def _is_divisor(factor: sympy.Expr) -> bool:
    return bool(factor.is_Pow and _is_negative(factor.exp))


def _inverse(power: sympy.Expr) -> sympy.Expr:
    return power.base if power.exp == -1 else sympy.Pow(power.base, -power.exp, evaluate=False)


def _sum(expression: sympy.Expr) -> Formula:
    """The constant comes last, unless a leading minus sign can be avoided by moving it."""
    terms = sorted(expression.as_ordered_terms(), key=lambda term: bool(term.is_number))
    first = next((term for term in terms if not _is_negative(term)), terms[0])
    terms.remove(first)
    rest = (("-", from_sympy(-t)) if _is_negative(t) else ("+", from_sympy(t)) for t in terms)
    return Chain(from_sympy(first), tuple(rest))


def _product(expression: sympy.Expr) -> Formula:
    coefficient, product = expression.as_coeff_Mul()
    factors = [] if product == 1 else product.as_ordered_factors()
    coefficient, factors = _roots_joined(coefficient, factors)
    top, bottom = _as_ratio(coefficient) if product != 1 else coefficient.as_numer_denom()
    above = [from_sympy(factor) for factor in factors if not _is_divisor(factor)]
    below = [from_sympy(_inverse(f)) for f in factors if _is_divisor(f)]
    if abs(float(top)) != 1 or not above:
        above.insert(0, from_sympy(top))
    elif top < 0:
        above[0] = Call("neg", (above[0],))
    if bottom != 1:
        below.insert(0, from_sympy(bottom))
    rest = [("*", factor) for factor in above[1:]]
    if below:
        rest.append(("/", _chain(below[0], [("*", factor) for factor in below[1:]])))
    return _chain(above[0], rest)


def _roots_joined(
    coefficient: sympy.Expr, factors: list[sympy.Expr]
) -> tuple[sympy.Expr, list[sympy.Expr]]:
    """SymPy takes the root of a product apart. People write `sqrt(L/g)`, `sqrt(2*pi)`."""
    roots = [f for f in factors if f.is_Pow and abs(f.exp) == sympy.S.Half]
    inside = sympy.Mul(*(root**2 for root in roots))
    number = inside.as_coeff_Mul()[0]
    if len(roots) < 2:
        return coefficient, factors
    if coefficient.is_Rational and coefficient.q % number == 0:
        coefficient, inside = coefficient * number, inside / number**2
    power = sympy.S.Half
    if inside.as_numer_denom()[0] == 1:
        inside, power = 1 / inside, -power
    others = [factor for factor in factors if factor not in roots]
    return coefficient, [*others, sympy.Pow(inside, power, evaluate=False)]


def _as_ratio(number: sympy.Expr) -> tuple[sympy.Expr, sympy.Expr]:
    """A long float that is one over a short one is written so: `x/8.314`."""
    if number.is_Float and len(repr(size := abs(float(number)))) > 14:
        divisor = float(f"{1 / size:.8g}")
        if 1 / divisor == size:
            return sympy.sign(number), sympy.Float(divisor)
    top, bottom = number.as_numer_denom()
    return top, bottom


def _chain(first: Formula, rest: list[tuple[str, Formula]]) -> Formula:
    return Chain(first, tuple(rest)) if rest else first
