"""Laws that solve a polynomial equation, found at once by linear algebra on exact data.

If A*y^2 + B*y + C = 0 for polynomials A, B and C in some atoms, their monomials are linearly
dependent. That covers every polynomial and rational function of low degree, and their square roots.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from functools import partial
from itertools import combinations_with_replacement, islice
from typing import TYPE_CHECKING

import numpy as np

from rulelearn.learners.formulas.algebra.expressions import (
    FUNCTIONS,
    ONE,
    Sum,
    Term,
    call,
    normal,
    scaled,
    times,
)
from rulelearn.learners.formulas.algebra.fitting import Sample, predict
from rulelearn.learners.formulas.algebra.kernels import ACOS, ASIN, ATAN, EXP, GROUP, LOG
from rulelearn.learners.formulas.rows import Array, Indices, Mask

if TYPE_CHECKING:
    import sympy

Monomial = tuple[int, ...]
"""The atoms to multiply, by position. Position 0 is the target."""

_HIGHEST_DEGREE = 9
_MOST_TERMS = 24
_DEPENDENT = 1e-11
_INVERSES = {EXP: np.log, LOG: np.exp, ACOS: np.cos, ASIN: np.sin, ATAN: np.tan}


def solutions(atoms: Sequence[Term], sample: Sample, most: int = 640) -> Iterator[Sum]:
    """Expressions for the target from equations of at most so many monomials.

    The equation may also hold for a function of the target, such as its log or its cosine.
    """
    values = [predict((atom,), sample) for atom in atoms]
    yield from _roots(_relation(np.array([sample.target, *values]), most), atoms, sample)
    for kind, inverse in _INVERSES.items():
        argument = inverse(sample.target)
        if np.allclose(FUNCTIONS[kind][1](argument), sample.target):
            roots = _roots(_relation(np.array([argument, *values]), most // 4), atoms, sample)
            yield from (normal([call(kind, root)]) for root in roots)


def _roots(relation: dict[Monomial, float], atoms: Sequence[Term], sample: Sample) -> Iterator[Sum]:
    if not relation:
        return
    import sympy

    symbols = sympy.symbols(f"x:{len(atoms)}")
    c, b, a = (_coefficient(relation, degree, symbols) for degree in range(3))
    factored = partial(_factored, atoms, sample)
    if a.is_zero:
        yield normal([times(factored(-c, 1), factored(b, -1))])
        return
    below = factored(2 * a, -1)
    middle = times(factored(-b, 1), below)
    root = times(factored(b * b - 4 * a * c, 0.5), below)
    yield from (normal([middle, *scaled((root,), sign)]) for sign in (1, -1))


def _relation(values: Array, most: int) -> dict[Monomial, float]:
    """The lowest dependence among the monomials in which the target takes part, if it is short."""
    monomials = list(islice(_monomials(len(values)), min(most, values.shape[1] * 4 // 5)))
    values = values[:, : len(monomials) * 5 // 4 + 8]
    design = np.array([values[list(monomial)].prod(axis=0) for monomial in monomials])
    lengths = np.linalg.norm(design.T, axis=0)
    if len(monomials) < 3 or not np.isfinite(1 / lengths + lengths).all():
        return {}
    design /= lengths[:, None]
    triangle = _triangle((design / np.linalg.norm(design, axis=0)).T)
    used = _first_dependence(triangle, np.array([0 in monomial for monomial in monomials]))
    for smallest in (1e-6, 1e-6, 0):
        if len(used) < 2:
            return {}
        square = _triangle(triangle[:, used])
        shares = np.append(np.linalg.solve(square[:-1, :-1], square[:-1, -1]), -1)
        used = used[np.abs(shares) >= smallest]
    if len(used) > min(4 * len(values) - 1, _MOST_TERMS) or abs(square[-1, -1]) > 10 * _DEPENDENT:
        return {}
    used, shares = used[np.abs(shares) > 1e-12], shares[np.abs(shares) > 1e-12]
    numbers = shares / lengths[used]
    relation = dict(zip((monomials[m] for m in used), numbers.tolist(), strict=True))
    unit = next((number for monomial, number in relation.items() if 0 in monomial), 0)
    return {monomial: number / unit for monomial, number in relation.items()} if unit else {}


def _triangle(matrix: Array) -> Array:
    return np.asarray(np.linalg.qr(matrix, mode="r"))


def _first_dependence(triangle: Array, has_target: Mask) -> Indices:
    """The first column that earlier ones explain with the target's help, after those earlier ones.

    The atoms may depend on each other too, as a sine and a cosine do.
    """
    dependent = np.abs(triangle.diagonal()) < _DEPENDENT * np.linalg.norm(triangle, axis=0)
    if dependent.any():
        independent = np.where(dependent, np.eye(len(triangle)), triangle)
        shares = np.linalg.solve(independent, triangle[:, dependent])
        needs_target = np.abs(shares[has_target]).max(axis=0, initial=0) > 1e-4
        for last in np.flatnonzero(dependent)[needs_target][:1]:
            return np.append(np.flatnonzero(~dependent[:last]), last)
    return np.empty(0, np.int64)


def _monomials(width: int) -> Iterator[Monomial]:
    for degree in range(_HIGHEST_DEGREE + 1):
        for power in range(min(degree, 2) + 1):
            for rest in combinations_with_replacement(range(1, width), degree - power):
                yield (0,) * power + rest


def _coefficient(
    relation: dict[Monomial, float], degree: int, symbols: Sequence[sympy.Symbol]
) -> sympy.Poly:
    """The polynomial that multiplies this power of the target."""
    import sympy

    terms = {
        tuple(monomial.count(j + 1) for j in range(len(symbols))): number
        for monomial, number in relation.items()
        if monomial.count(0) == degree
    }
    # Taking out one number first lets a multiple of a whole polynomial be factored.
    unit = min(terms.values(), key=lambda u: _digits(n / u for n in terms.values()), default=1.0)
    ratios = {
        powers: _fraction(number / unit) * _fraction(unit) for powers, number in terms.items()
    }
    return sympy.Poly.from_dict(ratios, *symbols, domain="QQ")


def _digits(numbers: Iterable[float]) -> int:
    return sum(len(str(_fraction(number))) for number in numbers)


def _fraction(number: float) -> Fraction:
    simple = Fraction(number).limit_denominator(1000)
    return simple if abs(simple - number) < 1e-7 * abs(number) else Fraction(f"{number:.9e}")


def _factored(atoms: Sequence[Term], sample: Sample, polynomial: sympy.Poly, power: float) -> Term:
    """A power of a polynomial, as a product. A root is taken of square factors one by one."""
    number, factors = polynomial.factor_list()
    result, rooted = ONE, Term(float(number))
    for factor, multiple in factors:
        terms = tuple(
            Term(
                float(share),
                tuple(f for a, n in zip(atoms, powers, strict=True) for f in a.factors * n),
            )
            for powers, share in factor.terms()
        )
        if np.median(predict(terms, sample)) < 0:  # Each factor must have a root of its own.
            terms, (rooted,) = scaled(terms, -1), scaled((rooted,), (-1) ** multiple)
        outside, inside = divmod(multiple, 2) if power == 0.5 else (0, multiple)
        result = times(result, call(GROUP, terms, float(outside)))
        rooted = times(rooted, call(GROUP, terms, float(inside)))
    return times(result, call(GROUP, (rooted,), float(power)))
