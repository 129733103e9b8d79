"""The curve-fitting operator, judged by NumPy's least squares and by planted polynomials."""

import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

from rulelearn.errors import RulelearnError
from rulelearn.language.printing import formula_text
from rulelearn.language.terms import Variable
from rulelearn.operators.curves import exact_polynomial, fit_curve, least_squares

x, y = sympy.symbols("x y")


def test_three_points_give_an_exact_plane():
    assert fit_curve([(0, 2, 7), (6, -1, 10), (-1, -5, -16)]) == 2 * x + 3 * y + 1
    assert fit_curve("(0, 2, 7)\n(6, 1, 10)\n(1, 5, 16)") == (18 * x + 51 * y + 31) / 19


def test_names_come_from_the_argument_or_a_first_tuple_of_words():
    t = sympy.Symbol("t")
    assert fit_curve([(1, 3), (2, 5)], ["t"]) == fit_curve("(t, d)\n(1, 3)\n(2, 5)") == 2 * t + 1


def test_decimals_are_read_as_written():
    assert fit_curve([(0.1, 0.3), (0.2, 0.5), (0.7, 1.5)]) == 2 * x + sympy.Rational(1, 10)


def test_numpy_rows_are_points():
    assert fit_curve(np.array([[1, 1], [2, 4], [3, 9], [4, 16]])) == x**2


@pytest.mark.parametrize("degree", [0, 1, 3])
def test_inexact_points_give_numpys_fit(degree):
    points = np.random.default_rng(0).normal(size=(20, 2))
    ours = sympy.Poly(fit_curve(points, degree=degree), x).all_coeffs()
    assert np.array(ours, float) == pytest.approx(np.polyfit(*points.T, degree))


def test_the_degree_follows_the_data():
    inputs = np.linspace(-2, 2, 40)
    noise = np.random.default_rng(0).normal(0, 0.05, 40)
    assert sympy.degree(fit_curve(zip(inputs, inputs**2 + noise, strict=True)), x) == 2
    assert sympy.degree(fit_curve(zip(inputs, 3 * inputs + noise, strict=True)), x) == 1


@given(st.lists(st.integers(-5, 5), min_size=6, max_size=6))
def test_a_planted_quadratic_comes_back(numbers):
    terms = [1, x, y, x * x, x * y, y * y]
    planted = sympy.Add(*(n * term for n, term in zip(numbers, terms, strict=True)))
    points = [(a, b, int(planted.subs({x: a, y: b}))) for a in range(3) for b in range(3)]
    assert fit_curve(points) == planted


@given(st.lists(st.tuples(*[st.integers(-3, 3)] * 4, st.integers(1, 3)), min_size=1, max_size=8))
def test_exact_least_squares_leaves_a_residual_that_no_column_sees(rows):
    *columns, outputs, weights = zip(*rows, strict=True)
    slopes = least_squares(columns, outputs, weights)
    residuals = np.array(outputs, object) - np.array(slopes) @ np.array(columns, object)
    assert list(np.array(columns, object) @ (residuals * weights)) == [Fraction(0)] * 3


@pytest.mark.parametrize(
    ("inputs", "outputs", "text"),
    [
        ([(1,), (2,), (5,)], [2, 3, 6], "?a + 1"),
        ([(1,), (2,), (5,)], [9, 8, 5], "10 - ?a"),
        ([(2,), (3,), (5,)], [4, 9, 25], "?a^2"),
        ([(2, 3), (4, 5), (1, 7), (6, 2)], [6, 20, 7, 12], "?a*?b"),
        ([(2, 9), (4, 5), (8, 7)], [1, 2, 4], "?a/2"),
        ([(1,), (2,)], [5, 8], None),
        ([(1,), (2,), (3,), (4,)], [3, 1, 4, 1], None),
        ([(1,), (1,), (2,), (3,)], [1, 2, 2, 3], None),
    ],
)
def test_exact_polynomial_needs_examples_to_spare(inputs, outputs, text):
    found = exact_polynomial(inputs, outputs, [Variable("a"), Variable("b")])
    assert (found and formula_text(found)) == text


def test_exact_polynomial_does_not_import_sympy():
    code = (
        "import sys; from rulelearn.operators.curves import exact_polynomial as e;"
        "e([(1,), (2,), (3,)], [3, 1, 4], [None]); sys.exit('sympy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (([],), "needs points"),
        (([1, 2, 3],), "needs points"),
        (([(1, 2), (2, 3), (3, 5)], None, 1.5), "whole number"),
        (([(1, 2), (1, 2, 3)],), "is not 2 numbers"),
        (([(1, float("nan"))],), "is not 2 numbers"),
        (("likes(a, b)",), "is not a point"),
        (([(1, 2), (2, 3)], ["a", "b", "c"]), "names"),
        (([(1, 2), (2, 3)], None, 4), "cannot settle"),
    ],
)
def test_bad_points_are_refused(arguments, words):
    with pytest.raises(RulelearnError, match=words):
        fit_curve(*arguments)
