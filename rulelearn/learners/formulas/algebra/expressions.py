"""The expressions that the search works on: sums of terms, each a product of powers.

They are named tuples, because the search builds some hundred thousand of them a second.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, TypeAlias

import numpy as np

from rulelearn.learners.formulas.algebra import kernels
from rulelearn.learners.formulas.algebra.kernels import COLUMN, COS, EXP, GROUP, LOG, SIN


class Factor(NamedTuple):
    """A power of a column, of a sum in brackets (`GROUP`) or of a function of a sum."""

    kind: int
    terms: Sum = ()
    power: float = 1.0
    free: bool = False
    column: int = 0


class Term(NamedTuple):
    """A free coefficient or power is one that fitting may change."""

    coefficient: float
    factors: tuple[Factor, ...] = ()
    free: bool = True


Sum: TypeAlias = tuple[Term, ...]
Put: TypeAlias = Callable[[Sum], Sum]
"""Gives the whole expression with one of its sums replaced."""

FUNCTIONS: dict[int, tuple[str, np.ufunc]] = {
    kernels.GROUP: ("", np.positive),
    kernels.EXP: ("exp", np.exp),
    kernels.LOG: ("log", np.log),
    kernels.SIN: ("sin", np.sin),
    kernels.COS: ("cos", np.cos),
    kernels.TAN: ("tan", np.tan),
    kernels.TANH: ("tanh", np.tanh),
    kernels.SINH: ("sinh", np.sinh),
    kernels.COSH: ("cosh", np.cosh),
    kernels.ASIN: ("asin", np.arcsin),
    kernels.ACOS: ("acos", np.arccos),
    kernels.ATAN: ("atan", np.arctan),
    kernels.ABS: ("abs", np.abs),
}
"""Each function's name in the rule language, and its values."""

ONE = Term(1.0)


def column(index: int, power: float = 1.0, free: bool = False) -> Factor:
    return Factor(COLUMN, (), power, free, index)


def bare(index: int) -> Term:
    return Term(1.0, (column(index),))


def call(kind: int, terms: Sum, power: float = 1.0) -> Term:
    return Term(1.0, (Factor(kind, terms, power),))


def times(left: Term, right: Term) -> Term:
    return Term(left.coefficient * right.coefficient, left.factors + right.factors)


def scaled(terms: Sum, ratio: float) -> Sum:
    return tuple([Term(term.coefficient * ratio, term.factors) for term in terms])


def spliced(items: tuple, index: int, *new: object) -> tuple:  # type: ignore[type-arg]
    """The tuple with one item replaced by any number of others."""
    return items[:index] + new + items[index + 1 :]


def put_within(put: Put, terms: Sum, term: int, factor: int) -> Put:
    """From the way to replace a sum, the way to replace the argument of one of its factors."""

    def put_argument(argument: Sum) -> Sum:
        coefficient, factors, free = terms[term]
        changed = spliced(factors, factor, factors[factor]._replace(terms=argument))
        return put(spliced(terms, term, Term(coefficient, changed, free)))

    return put_argument


def sums(terms: Sum, put: Put = tuple) -> Iterator[tuple[Sum, Put]]:
    """The expression and each sum inside it."""
    yield terms, put
    for t, term in enumerate(terms):
        for f, factor in enumerate(term.factors):
            if factor.terms:
                yield from sums(factor.terms, put_within(put, terms, t, f))


def all_factors(terms: Sum) -> Iterator[Factor]:
    for term in terms:
        for factor in term.factors:
            yield factor
            yield from all_factors(factor.terms)


def columns_of(terms: Sum) -> set[int]:
    return {factor.column for factor in all_factors(terms) if factor.kind == COLUMN}


def size(terms: Sum, depth: int = 0) -> int:
    """How long an expression is, and so how unlikely: a unit is about half a symbol.

    Rare functions, functions of functions and odd numbers within brackets count for more.
    """
    total = 0
    for term in terms:
        total += 1 + (_coefficient_size(abs(term.coefficient)) if depth else 1)
        for kind, argument, power, free, _ in term.factors:
            total += 5 if free else _POWER_SIZES.get(abs(power), 2 + int(abs(power)) // 3)
            if kind == COLUMN:
                total += 2
            elif kind == GROUP:
                total += size(argument, depth or 1)
            else:
                total += size(argument, depth + 2) + _FUNCTION_SIZES.get(kind, 5) + depth // 2 * 2
    return total


_POWER_SIZES = {1.0: 0, 2.0: 1, 0.5: 1, 3.0: 2}
_FUNCTION_SIZES = {EXP: 2, LOG: 2, SIN: 3, COS: 3}


def _coefficient_size(number: float) -> int:
    if 0.98 < number < 1.02:
        return 0
    return 1 if 1.98 < number < 2.02 or 0.495 < number < 0.505 else 2


def skeleton(terms: Sum) -> tuple[object, ...]:
    """The shape that is left when columns and numbers are ignored."""
    return tuple(
        sorted(
            tuple(sorted((f.kind, f.power < 0, skeleton(f.terms)) for f in term.factors if f.terms))
            for term in terms
        )
    )


def normal(terms: Iterable[Term]) -> Sum:
    """An equal expression with like parts merged, needless brackets gone, and free coefficients.

    One coefficient in each bracket is fixed at 1, since the one outside does its work.
    """
    merged: dict[tuple[Factor, ...], float] = {}
    for term in terms:
        coefficient, factors = _normal_product(term)
        is_bracket = (
            len(factors) == 1 and factors[0].kind == GROUP and factors[0][2:4] == (1, False)
        )
        for number, product, _ in factors[0].terms if is_bracket else [(1.0, factors, True)]:
            share = coefficient * number
            total = merged.get(product, 0.0) + share
            merged[product] = 0.0 if abs(total) < 1e-11 * abs(share) else total
    return tuple([Term(number, factors) for factors, number in merged.items() if number])


def _normal_product(term: Term) -> tuple[float, tuple[Factor, ...]]:
    coefficient, waiting = term.coefficient, list(term.factors)
    powers: dict[tuple[int, int, Sum], tuple[float, bool]] = {}
    exponent: list[Term] = []
    while waiting:
        kind, terms, power, free, index = waiting.pop()
        if power == 0 and not free:
            continue
        if kind == EXP:
            number, rest, released = _split_exponent(normal(scaled(terms, power)))
            coefficient = coefficient * number
            exponent = exponent + rest
            waiting = waiting + released
            continue
        if kind != COLUMN:
            terms = normal(terms)
            if not any(inner.factors for inner in terms):
                constant = FUNCTIONS[kind][1](sum(inner.coefficient for inner in terms))
                coefficient *= _signed_power(constant, power)
                continue
        if kind == GROUP:
            outside, terms = _take_out(terms, free)
            coefficient *= _signed_power(outside.coefficient, power)
            waiting += [
                Factor(f.kind, f.terms, f.power * power, f.free or free, f.column)
                for f in outside.factors
            ]
            if not terms:
                continue
        earlier, was_free = powers.get((kind, index, terms), (0.0, False))
        powers[kind, index, terms] = earlier + power, free or was_free
    factors = [
        Factor(kind, terms, power, free, index)
        for (kind, index, terms), (power, free) in sorted(powers.items())
        if power or free
    ]
    if exponent:
        factors.append(Factor(EXP, tuple(exponent)))
    return coefficient, tuple(factors)


def _signed_power(base: float, power: float) -> float:
    magnitude = float(np.abs(base) ** power)
    return magnitude if power % 2 == 0 else math.copysign(magnitude, base)


def _split_exponent(terms: Sum) -> tuple[float, list[Term], list[Factor]]:
    """exp(a + b*log(u) + rest) is the number exp(a), times exp(rest), times the power u^b."""
    number, rest, released = 1.0, [], []
    for term in terms:
        match term.factors:
            case ():
                number = float(np.exp(term.coefficient))
            case (Factor(kind, argument, 1, False),) if kind == LOG:
                released.append(Factor(GROUP, argument, term.coefficient, True))
            case _:
                rest.append(term)
    return number, rest, released


def _take_out(terms: Sum, free: bool) -> tuple[Term, Sum]:
    """What belongs outside a bracket, and what is left in it."""
    if len(terms) == 1:
        return terms[0], ()
    common = () if free else _common_columns(terms)
    if common:
        inverse = tuple(column(factor.column, -factor.power) for factor in common)
        terms = normal(Term(term.coefficient, term.factors + inverse) for term in terms)
    if len(terms) < 2:
        return times(Term(1.0, common), terms[0] if terms else Term(0.0)), ()
    first, *others = sorted(terms, key=lambda term: (len(term.factors), term.factors))
    unit = abs(first.coefficient)
    first = Term(first.coefficient / unit, first.factors, False)
    return Term(unit, common), (first, *scaled(tuple(others), 1 / unit))


def _common_columns(terms: Sum) -> tuple[Factor, ...]:
    """Of each column in every term, the power that is nearest to zero."""
    shared = [factor for factor in terms[0].factors if factor.kind == COLUMN and not factor.free]
    for term in terms[1:]:
        powers = {f.column: f.power for f in term.factors if f.kind == COLUMN and not f.free}
        shared = [
            column(factor.column, min(factor.power, powers[factor.column], key=abs))
            for factor in shared
            if powers.get(factor.column, 0) * factor.power > 0
        ]
    return tuple(shared)
