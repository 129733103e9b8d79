"""Formulas to SymPy and back, judged by the engine's arithmetic."""

import numpy as np
import pytest
import sympy

from rulelearn.engine.arithmetic import compute
from rulelearn.language.parsing import parse_formula, parse_rules
from rulelearn.language.printing import formula_text
from rulelearn.language.symbolic import from_sympy, is_missing, rules_to_sympy, to_sympy

TIDY = [
    "2*x + 3*y + 1",
    "18*x/19 + 51*y/19 + 31/19",
    "x/5 - 2514",
    "1 - x^2/y^2",
    "-x*y",
    "-3*x/(4*pi*y^2)",
    "x/sqrt(y + 1)",
    "x^(3/2)",
    "2.5*exp(-0.3*x)",
    "x/8.314",
    "1/x",
    "x^y",
    "abs(x - y)",
    "max(x, y)",
    "log(x)/log(2)",
    "x/sqrt(2*pi)",
    "-1/2",
]


@pytest.mark.parametrize("text", TIDY)
def test_a_tidy_formula_comes_back_as_it_was(text):
    formula = from_sympy(to_sympy(parse_formula(text)))
    assert formula_text(formula) == text
    assert formula == parse_formula(text)


@pytest.mark.parametrize("text", [*TIDY, "mod(x, y) - floor(x)", "2^-x^2", "x/y/2*x", "min(x, 1)"])
def test_sympy_gives_the_engines_value(text):
    point, formula = {"x": 1.7, "y": 0.6}, parse_formula(text)
    expected = compute(formula, lambda column: np.array(point[column.name]))
    assert float(to_sympy(formula).subs(point)) == pytest.approx(float(expected))


def test_roots_are_joined():
    length, g = sympy.symbols("L g", positive=True)
    assert formula_text(from_sympy(2 * sympy.pi * sympy.sqrt(length / g))) == "2*pi*sqrt(L/g)"


@pytest.mark.parametrize("name", ["gamma", "E", "lambda", "I", "__import__('os')"])
def test_every_name_is_a_plain_symbol(name):
    assert to_sympy(parse_formula(f"`{name}`")) == sympy.Symbol(name)


@pytest.mark.parametrize("text", ["9^9^9", "9^9^9^9", "((9^300)^300)^300", "exp(exp(exp(9)))"])
def test_a_huge_power_is_infinite(text):
    assert to_sympy(parse_formula(text)) == sympy.oo


def test_a_huge_power_of_a_product_is_not_multiplied_out():
    assert to_sympy(parse_formula("(9*x)^999999999")).free_symbols == {sympy.Symbol("x")}


def test_regions_are_pieces():
    formula = rules_to_sympy(
        parse_rules(
            "QUANTITY y\nIF x IS MISSING THEN y = 7\nIF kind IN {a, b} AND x <= 2 THEN y = 2*x\n"
            "ELSE y = x + 10"
        )
    )
    x, a = sympy.symbols("x a")
    assert formula.subs(is_missing(x), 1) == 7
    known = formula.subs(is_missing(x), 0).subs("kind", a)
    assert [known.subs(x, value) for value in (2, 3)] == [4, 13]


def test_one_law_is_no_piecewise():
    assert rules_to_sympy(parse_rules("z = 2*x + 1")) == 2 * sympy.Symbol("x") + 1
