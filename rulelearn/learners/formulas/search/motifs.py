"""Parts that recur in good approximations, and so are likely to be parts of the law."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator

from rulelearn.learners.formulas.algebra.expressions import (
    Sum,
    Term,
    all_factors,
    call,
    normal,
    size,
)
from rulelearn.learners.formulas.algebra.kernels import COS, EXP, GROUP, LOG, SIN, TAN


def motifs(expressions: Iterable[Sum]) -> list[Term]:
    """Arguments, brackets and functions with their numbers rounded, the commonest first."""
    counts = Counter[Term]()
    for expression in expressions:
        parts = (normal((part,)) for part in _parts(expression))
        found = [
            Term(1.0, part[0].factors) if len(part) == 1 else call(GROUP, part)
            for part in parts
            if part
        ]
        counts.update(dict.fromkeys((part for part in found if 5 < size((part,)) <= 22), 1))
    return [motif for motif, _ in counts.most_common()]


def _parts(expression: Sum) -> Iterator[Term]:
    for factor in all_factors(expression):
        terms = _rounded(factor.terms)
        yield from map(_upright, terms)
        if len(terms) > 1:
            yield call(GROUP, terms)
        if factor.kind in (EXP, LOG):
            yield call(factor.kind, terms)
        if factor.kind in (SIN, COS, TAN):
            yield from (call(SIN, terms), call(COS, terms))


def _rounded(terms: Sum) -> Sum:
    """Coefficients become 1 or -1, and powers halves."""
    return tuple(
        Term(
            1.0 if term.coefficient > 0 else -1.0,
            tuple(
                f._replace(terms=_rounded(f.terms), power=round(2 * f.power) / 2, free=False)
                for f in term.factors
            ),
        )
        for term in terms
    )


def _upright(term: Term) -> Term:
    """The power of a product in which the least power is 1 and the first is positive."""
    factors = [factor for factor in term.factors if factor.power]
    if not factors:
        return term
    unit = min(abs(factor.power) for factor in factors) * (1 if factors[0].power > 0 else -1)
    return Term(1.0, tuple(factor._replace(power=factor.power / unit) for factor in factors))
