"""The fourth operator: fit a line, a plane or a polynomial to points by least squares."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import combinations, combinations_with_replacement
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from rulelearn.errors import RulelearnError
from rulelearn.language.terms import Call, Chain, Column, Formula, Variable

if TYPE_CHECKING:
    import sympy

Array: TypeAlias = NDArray[np.float64]
Points: TypeAlias = Sequence[Sequence[float]]
Monomial: TypeAlias = tuple[int, ...]
"""The inputs to multiply, by position: (0, 0, 1) is x*x*y, and () is 1."""
Polynomial: TypeAlias = dict[Monomial, Fraction]
Multiple: TypeAlias = tuple[float | Fraction, list[Formula]]
"""A number, and the factors that it multiplies."""

_HIGHEST_DEGREE = 6
_MOST_MONOMIALS = 60
_MOST_SUBSETS = 2000
_SCREENED_ROWS = 2 * _MOST_MONOMIALS


def fit_curve(
    points: Iterable[Sequence[float]] | str,
    names: Sequence[str] | None = None,
    degree: int | None = None,
) -> sympy.Expr:
    """The least-squares polynomial through points, each the inputs and then the output.

    Coefficients are exact fractions when it passes through every point, else floats. Without a
    `degree` it is the simplest exact fit, or else the degree that the points support best.
    `names` are the inputs', with or without the output's.

    >>> fit_curve([(0, 2, 7), (6, -1, 10), (-1, -5, -16)])
    2*x + 3*y + 1
    """
    import sympy

    rows, names = _checked(points, names)
    inputs, outputs = [row[:-1] for row in rows], [row[-1] for row in rows]
    if degree is None:
        polynomial = simplest_exact(inputs, outputs) or best_polynomial(inputs, outputs)
    elif not (isinstance(degree, Integral) and degree >= 0):
        raise RulelearnError(f"the degree is a whole number of 0 or more, not {degree!r}.")
    elif degree > 1 and math.comb(len(names) + degree, degree) > len(rows):
        raise RulelearnError(f"{len(rows)} points cannot settle a curve of degree {degree}.")
    else:
        polynomial = fitted(_monomials(len(names), degree), inputs, outputs)
    number = sympy.Rational if passes_through(polynomial, inputs, outputs) else float
    symbols = [sympy.Symbol(name) for name in names]
    return sympy.Add(*(number(c) * _value(monomial, symbols) for monomial, c in polynomial.items()))


def exact_polynomial(
    inputs: Points, outputs: Sequence[float], terms: Sequence[Column | Variable]
) -> Formula | None:
    """The simplest polynomial in the terms that fits exactly with examples to spare, if any."""
    polynomial = simplest_exact(inputs, outputs)
    return None if polynomial is None else as_formula(polynomial, terms)


def simplest_exact(inputs: Points, outputs: Sequence[float]) -> Polynomial | None:
    """The exact fit of lowest degree that has fewer coefficients than there are points."""
    distinct = list(dict(zip(map(tuple, inputs), outputs, strict=True)).items())[:_SCREENED_ROWS]
    if len(distinct) < 2:
        return None
    some_inputs, some_outputs = zip(*distinct, strict=True)
    for monomials in _promising(np.array(some_inputs, float), np.array(some_outputs, float)):
        polynomial = fitted(monomials, some_inputs, some_outputs)
        if _is_telling(polynomial, len(distinct)) and passes_through(polynomial, inputs, outputs):
            return polynomial
    return None


def _is_telling(polynomial: Polynomial, points: int) -> bool:
    """With one point to spare, a curve fits rounded measurements by chance, but not a plain one."""
    is_plain = all(number.denominator <= 2 for number in polynomial.values())
    return is_plain or max(map(len, polynomial)) <= 1 or points >= 2 * len(polynomial)


def _promising(inputs: Array, outputs: Array) -> Iterator[list[Monomial]]:
    """Sets of monomials that fit in floating point, which is far quicker to tell."""
    rows, width = inputs.shape
    for degree in range(_HIGHEST_DEGREE + 1):
        if math.comb(width + degree, degree) > _MOST_MONOMIALS:
            return
        monomials = _monomials(width, degree)
        design = _design(monomials, inputs)
        for subsets in _subsets(len(monomials), rows, degree):
            errors = _squared_errors(design.T[subsets].swapaxes(1, 2), outputs)
            for subset in subsets[errors <= 1e-18 * (outputs @ outputs)]:
                yield [monomials[position] for position in subset]
        if degree >= 3 and len(monomials) >= rows:
            return


def _subsets(monomials: int, rows: int, degree: int) -> Iterator[NDArray[np.intp]]:
    """All the monomials where there are rows to spare, else each small choice among them."""
    if monomials < rows:
        yield np.arange(monomials)[None]
        return
    # Among many curves one fits a few points by chance, so a curve needs two points a term.
    for size in range(1, rows if degree == 1 else rows // 2 + 1):
        if math.comb(monomials, size) <= _MOST_SUBSETS:
            yield np.array(list(combinations(range(monomials), size)))


def best_polynomial(
    inputs: Points, outputs: Sequence[float], weights: Array | None = None
) -> Polynomial:
    """Of the degree that the Bayesian information criterion picks, at two points a term."""
    x, y = np.array(inputs, float), np.array(outputs, float)
    rows, width = x.shape

    def criterion(degree: int) -> float:
        design = _design(_monomials(width, degree), x - x.mean(axis=0))
        error = max(float(_squared_errors(design, y)), 1e-26 * (y @ y), 1e-300)
        return float(rows * math.log(error) + design.shape[1] * max(math.log(rows), 4))

    most = min(rows // 2, _MOST_MONOMIALS)
    higher = (d for d in range(2, _HIGHEST_DEGREE + 1) if math.comb(width + d, d) <= most)
    return fitted(_monomials(width, min([1, *higher], key=criterion)), inputs, outputs, weights)


def _monomials(width: int, degree: int) -> list[Monomial]:
    return [m for d in range(degree + 1) for m in combinations_with_replacement(range(width), d)]


def _design(monomials: Sequence[Monomial], inputs: Array) -> Array:
    scaled = inputs / np.maximum(np.abs(inputs).max(axis=0), 1e-300)
    return np.column_stack([scaled[:, monomial].prod(axis=1) for monomial in monomials])


def _squared_errors(designs: Array, outputs: Array) -> Array:
    basis = np.linalg.qr(designs).Q
    fits = (basis * (outputs @ basis)[..., None, :]).sum(axis=-1)
    return np.asarray(np.square(fits - outputs).sum(axis=-1))


def as_written(number: float) -> int | Fraction:
    """The number that was typed: 0.1 is a tenth."""
    return int(number) if number == int(number) else Fraction(str(number))


def _value(monomial: Monomial, row: Sequence[Any]) -> Any:
    return math.prod(row[position] for position in monomial)


def fitted(
    monomials: Sequence[Monomial],
    inputs: Points,
    outputs: Sequence[float],
    weights: Array | None = None,
) -> Polynomial:
    """The least-squares polynomial over these monomials, without its zero terms."""
    rows = [list(map(as_written, row)) for row in inputs]
    columns = [[_value(monomial, row) for row in rows] for monomial in monomials]
    shares = None if weights is None else list(map(as_written, weights))
    coefficients = least_squares(columns, list(map(as_written, outputs)), shares)
    return {m: c for m, c in zip(monomials, coefficients, strict=True) if c}


def passes_through(polynomial: Polynomial, inputs: Points, outputs: Sequence[float]) -> bool:
    rows = (list(map(as_written, row)) for row in inputs)
    return all(
        sum(c * _value(monomial, row) for monomial, c in polynomial.items()) == as_written(output)
        for row, output in zip(rows, outputs, strict=True)
    )


def least_squares(
    columns: Sequence[Sequence[int | Fraction]],
    outputs: Sequence[int | Fraction],
    weights: Sequence[int | Fraction] | None = None,
) -> list[Fraction]:
    """Solve the normal equations without rounding. A column that earlier ones explain gets 0."""
    scales, whole = zip(*map(_whole_numbers, [*columns, outputs]), strict=True)
    table = np.array(whole, dtype=object)
    weighted = table if weights is None else table * np.array(_whole_numbers(weights)[1], object)
    system = weighted[:-1] @ table.T
    # Bareiss's elimination: every division is exact, so the numbers stay whole and short.
    divisor = 1
    for k in range(len(columns)):
        if pivot := system[k, k]:
            row = system[k].copy()
            system = (system * pivot - np.outer(system[:, k], row)) // divisor
            system[k], divisor = row, pivot
    return [Fraction(system[k, -1] * scales[k], divisor * scales[-1]) for k in range(len(columns))]


def _whole_numbers(column: Sequence[int | Fraction]) -> tuple[int, list[int]]:
    scale = math.lcm(*(number.denominator for number in column))
    return scale, [number.numerator * (scale // number.denominator) for number in column]


def as_formula(
    polynomial: Polynomial, terms: Sequence[Column | Variable], is_exact: bool = True
) -> Formula:
    """Highest degree first. The coefficients of an inexact fit are written as decimals."""
    if not is_exact:
        polynomial = {m: Fraction(f"{float(c):.10g}") for m, c in polynomial.items()}
    as_decimals = any(c.denominator > 5 and _is_decimal(c) for c in polynomial.values())

    def multiple(monomial: Monomial) -> Multiple:
        number = polynomial[monomial]
        powers = Counter(terms[position] for position in monomial)
        factors: list[Formula] = [t if n == 1 else Call("pow", (t, n)) for t, n in powers.items()]
        is_decimal = as_decimals and number.denominator > 1 and _is_decimal(number)
        return float(number) if is_decimal else number, factors

    return sum_of(map(multiple, sorted(polynomial, key=lambda m: (-len(m), m))))


def sum_of(multiples: Iterable[Multiple]) -> Formula:
    """In the order given, unless another term first avoids a leading minus sign."""
    terms: list[Multiple] = [term for term in multiples if term[0]] or [(0, [])]
    leading = terms.pop(next((place for place, term in enumerate(terms) if term[0] > 0), 0))
    rest = tuple(("+", _product(n, f)) if n > 0 else ("-", _product(-n, f)) for n, f in terms)
    return Chain(_product(*leading), rest) if rest else _product(*leading)


def _product(number: float | Fraction, factors: list[Formula]) -> Formula:
    top, bottom = number.as_integer_ratio() if isinstance(number, Fraction) else (number, 1)
    if abs(top) != 1 or not factors:
        factors = [top, *factors]
    elif top < 0:
        factors = [Call("neg", (factors[0],)), *factors[1:]]
    rest = [("*", factor) for factor in factors[1:]] + [("/", bottom)] * (bottom != 1)
    return Chain(factors[0], tuple(rest)) if rest else factors[0]


def _is_decimal(number: Fraction) -> bool:
    return as_written(float(number)) == number


def _checked(
    points: Iterable[Sequence[float]] | str, names: Sequence[str] | None
) -> tuple[list[tuple[float, ...]], Sequence[str]]:
    """The points, and the names of their inputs."""
    from rulelearn.data.table import tuple_names

    listed = _parsed(points) if isinstance(points, str) else points
    rows: list[tuple[Any, ...]] = [tuple(p) if isinstance(p, Iterable) else (p,) for p in listed]
    if rows and all(isinstance(cell, str) for cell in rows[0]):
        names, rows = names or rows[0], rows[1:]
    if not rows or len(rows[0]) < 2:
        raise RulelearnError("a curve needs points such as (0, 2, 7): the inputs, then the output")
    width = len(rows[0])
    for row in rows:
        if len(row) != width or not all(isinstance(n, Real) and math.isfinite(n) for n in row):
            raise RulelearnError(f"the point {row} is not {width} numbers. Mend or remove it.")
    names = tuple_names(width) if names is None else names
    if len(set(names)) != len(names) or len(names) not in (width - 1, width):
        raise RulelearnError(f"give {width - 1} different names, one for each input")
    return rows, names[: width - 1]


def _parsed(text: str) -> list[tuple[Any, ...]]:
    from rulelearn.language.parsing import parse_statements

    rules, _, rows = parse_statements(text)
    if rules:
        raise RulelearnError(f"{rules[0]} is not a point such as (0, 2, 7)", *rules[0].place)
    return [row.cells for row in rows]
