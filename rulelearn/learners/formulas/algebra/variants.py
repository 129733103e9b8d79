"""Expressions that equal a given one. One of them may be shorter, or have simpler numbers."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import islice, permutations

import numpy as np

from rulelearn.learners.formulas.algebra import kernels as k
from rulelearn.learners.formulas.algebra.expressions import (
    Factor,
    Sum,
    Term,
    call,
    normal,
    scaled,
    spliced,
    sums,
    times,
)


def variants(expression: Sum) -> list[Sum]:
    """The expression and a few of its equal forms, each with its brackets scaled both ways.

    Those that people would sooner write come first.
    """
    forms = expression, *islice(_recentred(expression), 4)
    return list(dict.fromkeys([*map(_regauged, forms), *forms, *islice(expansions(expression), 2)]))


def expansions(expression: Sum) -> Iterator[Sum]:
    """Equal expressions with a bracket multiplied out, or a log taken apart."""
    for terms, put in sums(expression):
        for t, term in enumerate(terms):
            for f, factor in enumerate(term.factors):
                if factor.kind == k.GROUP and factor.power in (1, 2) and not factor.free:
                    lower = factor._replace(power=factor.power - 1)
                    rest = Term(term.coefficient, spliced(term.factors, f))
                    parts = [times(rest, inner) for inner in factor.terms]
                    if lower.power:
                        parts = [times(part, inner) for part in parts for inner in factor.terms]
                    yield normal(put(spliced(terms, t, *parts)))
                elif factor.kind == k.LOG and factor.power == 1 and len(factor.terms) == 1:
                    yield normal(put(spliced(terms, t, *_logs_apart(term, f))))


def _logs_apart(term: Term, f: int) -> Sum:
    """log(c*u) is log(u) + log(c)."""
    rest, (argument,) = Term(term.coefficient, spliced(term.factors, f)), term.factors[f].terms
    number = abs(argument.coefficient)
    inside = Term(argument.coefficient / number, argument.factors)
    return times(rest, call(k.LOG, (inside,))), *scaled((rest,), math.log(number))


def _recentred(expression: Sum) -> Iterator[Sum]:
    """With the square completed in an exponent, or the least phase in a sine or a cosine."""
    for terms, put in sums(expression):
        for t, term in enumerate(terms):
            for f, factor in enumerate(term.factors):
                for new in _peaks(factor) if factor.kind == k.EXP else _waves(factor):
                    changed = Term(term.coefficient, spliced(term.factors, f, new))
                    yield normal(put(spliced(terms, t, changed)))


def _peaks(factor: Factor) -> Iterator[Factor]:
    """a*u^2 + b*u is a*(u + b/(2*a))^2 - b^2/(4*a)."""
    for square, line in permutations(factor.terms, 2):
        if square.factors == tuple(each._replace(power=2 * each.power) for each in line.factors):
            a, shift = square.coefficient, line.coefficient / square.coefficient / 2
            whole = scaled((call(k.GROUP, (Term(1.0, line.factors), Term(shift)), 2.0),), a)
            others = (term for term in factor.terms if term not in (square, line))
            yield factor._replace(terms=(*others, *whole, Term(-a * shift * shift)))


def _waves(factor: Factor) -> Iterator[Factor]:
    """The same wave as a sine and as a cosine, each with its phase within a quarter turn of 0."""
    phase = sum(term.coefficient for term in factor.terms if not term.factors)
    if factor.kind not in (k.SIN, k.COS) or not phase or factor.power % 1:
        return
    rest = tuple(term for term in factor.terms if term.factors)
    for kind in (k.SIN, k.COS):
        turned = phase + math.pi / 2 * ((factor.kind == k.COS) - (kind == k.COS))
        halves = round(turned / math.pi)
        wave = call(kind, (*rest, Term(turned - halves * math.pi)))
        yield Factor(k.GROUP, scaled((wave,), (-1.0) ** halves), factor.power)


def _regauged(terms: Sum) -> Sum:
    """With the last coefficient in each bracket fixed at 1, and not the first: T + 110.4 may be
    simpler than 1 + T/110.4."""
    result = []
    for term in terms:
        coefficient, factors = term.coefficient, list[Factor]()
        for factor in term.factors:
            inside = _regauged(factor.terms)
            if factor.kind == k.GROUP and term.free:
                unit = abs(inside[-1].coefficient)
                *rest, last = scaled(inside, 1 / unit)
                inside = (*rest, Term(float(np.sign(last.coefficient)), last.factors, False))
                coefficient *= float(np.float64(unit) ** factor.power)
            factors.append(factor._replace(terms=inside))
        result.append(Term(coefficient, tuple(factors), term.free))
    return tuple(result)
