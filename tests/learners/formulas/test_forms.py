"""The user's own shape, judged by SciPy's fit from the true values and by exact arithmetic."""

import numpy as np
import pandas as pd
import pytest
import sympy
from scipy.optimize import curve_fit

import rulelearn
from rulelearn.errors import RulelearnError


@pytest.mark.parametrize(
    ("form", "function", "truth", "span"),
    [
        ("a*exp(-b*t) + c", lambda t, a, b, c: a * np.exp(-b * t) + c, (70, 3e-4, 20), 9000),
        ("a*e^(-b*t)", lambda t, a, b: a * np.exp(-b * t), (2, 40), 0.1),
        ("y = v*t/(k + t)", lambda t, v, k: v * t / (k + t), (200, 0.06), 1),
        (
            "a/(1 + exp(-k*(t - m)))",
            lambda t, a, k, m: a / (1 + np.exp(k * (m - t))),
            (9, 0.1, 60),
            120,
        ),
        (
            "a*exp(-((t - m)/s)^2)",
            lambda t, a, m, s: a * np.exp(-(((t - m) / s) ** 2)),
            (3, 451, 30),
            600,
        ),
        ("a*sin(w*t + p)", lambda t, a, w, p: a * np.sin(w * t + p), (2, 2.7, 0.4), 10),
        ("a*log(t) + b", lambda t, a, b: a * np.log(t) + b, (-2, -5), 10),
    ],
)
def test_the_best_fit_is_found_without_starting_values(form, function, truth, span):
    t = np.linspace(0.01, 1, 60) * span
    clean = function(t, *truth)
    frame = pd.DataFrame(
        {"t": t, "y": clean + np.random.default_rng(0).normal(0, 0.02 * clean.std(), 60)}
    )
    expected = function(t, *curve_fit(function, t, frame.y, truth)[0])
    ours = rulelearn.learn(frame, form=form).predict(frame)
    assert ours == pytest.approx(expected, abs=1e-4 * clean.std())


def test_an_ill_conditioned_polynomial_keeps_eleven_digits():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"x": random.uniform(-9, -3, 30).round(3), "y": random.random(30).round(4)}
    )
    x, y = ([sympy.Rational(str(number)) for number in frame[name]] for name in "xy")
    design = sympy.Matrix([[value**power for power in range(11)] for value in x]).to_DM(sympy.QQ)
    right = sympy.Matrix(y).to_DM(sympy.QQ)
    exact = (design.transpose() * design).lu_solve(design.transpose() * right).to_Matrix()
    form = " + ".join(["b0", *(f"b{power}*x^{power}" for power in range(1, 11))])
    ours = sympy.Poly(rulelearn.learn(frame, form=form).formula).all_coeffs()[::-1]
    assert np.array(ours, float) == pytest.approx(np.array(exact, float).ravel(), rel=1e-11)


def test_the_form_keeps_its_shape_and_the_summary_names_the_parameters(run, write):
    result = run("learn", write("t.csv", "t,y\n1,-1\n2,-4\n3,-7\n"), "--form", "a + b*t")
    assert result.stdout == "y = 2 - 3*t\n"
    assert "b = -3" in result.stderr


def test_weights_count_as_rows():
    frame = pd.DataFrame({"t": [1.0, 2, 3], "y": [1.0, 3, 2]})
    weighted = rulelearn.learn(frame, form="a*t", weights=[1, 1, 3])
    assert float(weighted.formula.subs("t", 1)) == pytest.approx(25 / 32)


@pytest.mark.parametrize(
    ("form", "words"),
    [
        ("a*z + b", "names no column"),
        ("a*t + y", "is the target"),
        ("a*kind", "does not hold numbers"),
        ("a + b*t + c*t^2 + d*t^3 + f*t^4", "cannot settle"),
        ("a*log(-t)", "defined on every row"),
        ("a*t/(1 - 1)", "defined on every row"),
        ("a*(t", "--form"),
        ("__import__('os').system('true')", "--form"),
    ],
)
def test_a_bad_form_is_refused(form, words):
    frame = pd.DataFrame({"t": [1, 2, 3, 4], "kind": list("ppqq"), "y": [1.5, 3, 2, 7]})
    with pytest.raises(RulelearnError, match=words):
        rulelearn.learn(frame, form=form)
