"""Formulas as SQL that works in doubles, and gives NULL where a step is undefined."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

from sqlglot import exp

from rulelearn.errors import RulelearnError
from rulelearn.language.terms import Call, Chain, Column, Formula, Variable
from rulelearn.output.sql.dialects import (
    Dialect,
    Sql,
    all_of,
    any_of,
    call,
    case,
    cast,
    compare,
    number,
)

LARGEST_EXPONENT = 709.782712893384
"""Past this, `exp` overflows a double."""

MOST_NODES = 20_000
"""A guard repeats its argument, so the SQL doubles with each one nested in another."""

_SIGNS: dict[str, Callable[..., Sql]] = {"+": exp.Add, "-": exp.Sub, "*": exp.Mul}


@dataclass(frozen=True)
class Arithmetic:
    """Writes formulas. `cell` gives the SQL of a column or a variable, of any numeric type."""

    dialect: Dialect
    cell: Callable[[Column | Variable], Sql]

    def value(self, formula: Formula) -> Sql:
        """The formula as a double, so that no engine divides or overflows in whole numbers."""
        match formula:
            case Chain(first, rest):
                return self._chain(first, rest)
            case Call("pi"):
                return self.value(math.pi) if self.dialect.name == "bigquery" else call("PI")
            case Call("neg", (x,)):
                return exp.Neg(this=_bracketed(self.value(x), exp.Binary, exp.Neg))
            case Call("pow", (x, y)):
                return self._power(x, y)
            case Call(function, (x, y)):
                return self._binary(function, self.value(x), self.value(y))
            case Call(function, arguments):
                return self._unary(function, self.value(arguments[0]))
            case Column() | Variable():
                return cast(self.cell(formula), "DOUBLE")
        return cast(number(formula), "DOUBLE")

    def operand(self, formula: Formula) -> Sql:
        """The formula where it stands beside a double, so that a number or a cell needs no cast."""
        if isinstance(formula, Column | Variable):
            return self.cell(formula)
        return number(formula) if isinstance(formula, int | float) else self.value(formula)

    def _chain(self, first: Formula, rest: tuple[tuple[str, Formula], ...]) -> Sql:
        sign, second = rest[0]
        if isinstance(first, int | float) and not isinstance(second, int | float):
            result, rest = _applied(number(first), sign, self.value(second)), rest[1:]
        else:
            result = self.value(first)
        for sign, part in rest:
            result = _applied(result, sign, self.operand(part))
        return result

    def _power(self, base: Formula, exponent: Formula) -> Sql:
        x = self.value(base)
        y = number(exponent) if isinstance(exponent, int | float) else self.value(exponent)
        if isinstance(base, int | float) and base > 0:
            return call("POWER", x, y)
        if isinstance(exponent, int | float):
            is_whole = exponent == int(exponent)
            if is_whole and exponent >= 0:
                return call("POWER", x, y)
            sign = "!=" if is_whole else ">" if exponent < 0 else ">="
            return call("POWER", _where(x, sign, 0), y)
        is_whole_there = compare(_again(y), "=", call("FLOOR", _again(y)))
        defined = any_of(
            [
                _is(x, ">", 0),
                all_of([_is(x, "=", 0), _is(y, ">=", 0)]),
                all_of([_is(x, "<", 0), is_whole_there]),
            ]
        )
        return call("POWER", case([(defined, x)]), y)

    def _binary(self, function: str, x: Sql, y: Sql) -> Sql:
        if function == "mod":
            quotient = self._unary("floor", _divided(_again(x), _again(y)))
            return _applied(x, "-", _applied(y, "*", quotient))
        # Some engines' LEAST and GREATEST pass over a NULL.
        first, second = ("<=", ">") if function == "min" else (">=", "<")
        return case(
            [(compare(_again(x), first, _again(y)), x), (compare(_again(x), second, _again(y)), y)]
        )

    def _unary(self, function: str, x: Sql) -> Sql:
        match function:
            case "sqrt":
                return call("SQRT", _where(x, ">=", 0))
            case "log":
                return exp.Ln(this=_where(x, ">", 0))
            case "asin" | "acos":
                return call(function, case([(_is(call("ABS", _again(x)), "<=", 1), x)]))
            case "exp" if self.dialect.name == "postgres":  # It makes underflow an error.
                tiny = (_is(x, "<", -LARGEST_EXPONENT), number(0))
                return case([tiny, (_is(x, "<=", LARGEST_EXPONENT), call("EXP", x))])
            case "exp":
                return call("EXP", _where(x, "<=", LARGEST_EXPONENT))
            case "sinh" | "cosh" | "tanh" if self.dialect.name in ("mysql", "tsql"):
                return self._hyperbolic(function, x)
            case "sinh" | "cosh":
                return call(function, case([(_is(call("ABS", _again(x)), "<=", 710.475), x)]))
            case "floor" if self.dialect.name == "spark":  # Its FLOOR gives a 64-bit integer.
                whole = _is(call("ABS", _again(x)), ">", 2**52)
                return case([(whole, _again(x))], cast(call("FLOOR", x), "DOUBLE"))
        return call(function, x)

    def _hyperbolic(self, function: str, x: Sql) -> Sql:
        """By way of EXP, where the engine lacks the function."""
        if function == "tanh":
            grown = _applied(call("EXP", _applied(number(2), "*", _again(x))), "+", number(1))
            flat = _is(call("ABS", _again(x)), ">", 20)
            curve = _applied(number(1), "-", _divided(number(2), grown))
            return case([(flat, call("SIGN", x))], curve)
        falling = self._unary("exp", exp.Neg(this=exp.Paren(this=_again(x))))
        both = _applied(self._unary("exp", x), "-" if function == "sinh" else "+", falling)
        return _divided(both, number(2))


def _again(sql: Sql) -> Sql:
    if sum(1 for _ in sql.walk()) > MOST_NODES:
        raise RulelearnError(
            "this formula nests too many roots, logarithms or the like for SQL, where each one "
            "repeats its argument to test it. Use the form python."
        )
    return sql.copy()


def _is(sql: Sql, operator: str, bound: float) -> Sql:
    is_cell = isinstance(sql, exp.Cast) and isinstance(sql.this, exp.Column)
    bare = sql.this if is_cell else sql
    return compare(_again(bare), operator, number(bound))


def _where(sql: Sql, operator: str, bound: float) -> Sql:
    """The value where it passes a test, and else NULL."""
    if operator == "!=":
        return call("NULLIF", sql, number(bound))
    return case([(_is(sql, operator, bound), sql)])


def _bracketed(sql: Sql, *kinds: type) -> Sql:
    is_negative = isinstance(sql, exp.Literal) and sql.name.startswith("-")
    return exp.Paren(this=sql) if is_negative or isinstance(sql, kinds) else sql


def _applied(left: Sql, sign: str, right: Sql) -> Sql:
    if sign == "/":
        return _divided(left, right)
    if sign == "*":
        left = exp.Paren(this=left) if isinstance(left, exp.Add | exp.Sub) else left
        return exp.Mul(this=left, expression=_bracketed(right, exp.Binary, exp.Neg))
    return _SIGNS[sign](this=left, expression=_bracketed(right, exp.Add, exp.Sub, exp.Neg))


def _divided(left: Sql, right: Sql) -> Sql:
    is_safe = isinstance(right, exp.Literal) and float(right.name) != 0
    return exp.Div(
        this=_bracketed(left, exp.Add, exp.Sub),
        expression=_bracketed(right) if is_safe else _where(right, "!=", 0),
        typed=True,
    )
