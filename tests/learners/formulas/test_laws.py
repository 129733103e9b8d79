"""Planted laws, learned through the public API."""

import numpy as np
import pandas as pd
import pytest
import sympy

import rulelearn


def table(law, rows=300, noise=0.0, low=1, high=4):
    """Rows of a law in a, b and c, beside a column that plays no part."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.uniform(low, high, (rows, 4)), columns=["a", "b", "c", "idle"])
    values = rulelearn.parse(f"y = {law}").predict(frame)
    return frame.assign(y=values + noise * values.std() * random.normal(size=rows))


def learned(frame, **options):
    return rulelearn.learn(frame, method="formula", timeout=options.pop("timeout", 60), **options)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("plane.facts", "z = 2*x + 3*y + 1"),
        ("plane_unsigned.facts", "z = 18*x/19 + 51*y/19 + 31/19"),
        ("planets.csv", "period = distance^(3/2)"),
    ],
)
def test_textbook_cases(run, examples, name, text):
    assert run("learn", examples / name).stdout == text + "\n"


@pytest.mark.parametrize(
    "law",
    [
        "a + b",
        "a*b/(4*pi*c^2)",
        "2*pi*sqrt(a/b)",
        "0.0718*a^0.425*b^0.725",
        "a*b/(b + c)",
        "a*exp(-b/c) + 3",
        "a*sin(b*c)",
        "a^b",
        "sqrt(a^2 + b^2)",
        "a*log(b/c)",
    ],
)
def test_an_exact_law_is_found_and_written_as_a_person_would(law):
    model = learned(table(law))
    assert str(model).strip() == f"y = {law}"


@pytest.mark.parametrize("law", ["3*a*b/c", "a*exp(-b*c/4)"])
def test_a_law_shows_through_noise(law):
    assert str(learned(table(law, noise=0.01))).strip() == f"y = {law}"


@pytest.mark.parametrize("noise", [0, 0.01])
def test_a_slip_is_named_and_does_not_bend_the_law(run, tmp_path, noise):
    frame = table("3*a*b/c", 60, noise)
    frame.loc[7, "y"] = 123
    frame.to_csv(tmp_path / "t.csv", index=False)
    result = run("learn", tmp_path / "t.csv", "--timeout", 60)
    assert result.stdout == "y = 3*a*b/c\n"
    assert "y = 123." in result.stderr


def test_six_rounded_readings_give_the_law_and_not_a_quartic_through_them():
    lengths, periods = [0.2, 0.4, 0.6, 0.8, 1, 1.2], [0.9, 1.27, 1.55, 1.79, 2.01, 2.2]
    number, rest = learned(pd.DataFrame({"L": lengths, "T": periods})).formula.as_coeff_Mul()
    assert (number, rest) == (pytest.approx(2, abs=0.01), sympy.sqrt(sympy.Symbol("L")))


def test_a_root_of_several_factors():
    frame = table("sqrt((a + b - c)*(a + c - b)*(b + c - a))", low=3, high=5)
    assert "The fit is exact on all 300 rows." in learned(frame).summary


def test_a_law_of_both_signs():
    assert str(learned(table("a*b - c^2", low=-3))).strip() == "y = a*b - c^2"


def test_digits_lost_in_a_file_do_not_hide_the_law(run, tmp_path):
    table("a*b/(b + c)").round(2).eval("y = a*b/(b + c)").round(4).to_csv(
        tmp_path / "t.csv", index=False
    )
    result = run("learn", tmp_path / "t.csv", "--steps", "--timeout", 60)
    assert result.stdout == "y = a*b/(b + c)\n"
    for words in ("exact to the digits given", "held out", "Not used: idle", "length  RMSE"):
        assert words in result.stderr


@pytest.mark.parametrize("rows", [9, 40, 300])
def test_pure_noise_gives_a_constant(rows):
    frame = table("a", rows).assign(y=np.random.default_rng(rows).normal(5, 1, rows))
    assert learned(frame).formula.is_number


def test_many_rows_settle_a_constant_that_a_sample_cannot():
    formula = learned(table("2.002*a*b", 200_000, noise=0.1)).formula
    assert float(formula.as_coeff_Mul()[0]) == pytest.approx(2.002, abs=6e-4)


def test_gaps_get_a_number_and_the_other_rows_the_law():
    frame = table("a*b")
    frame.loc[::9, "a"] = np.nan
    model = learned(frame)
    assert str(model).strip().endswith("ELSE y = a*b")
    assert np.isfinite(model.predict(frame)).all()


def test_the_order_of_rows_and_weights_for_repeats_change_nothing():
    frame, repeats = table("a + 2*b", 30, noise=0.2), np.arange(30) % 3 + 1
    repeated = frame.loc[frame.index.repeat(repeats)][::-1]
    assert str(learned(frame, weights=repeats)) == str(learned(repeated))


def test_an_inexact_formula_is_finite_all_over_the_training_range():
    frame = table("sin(5*a*b)/(a + b - 1.9) + c", 200)
    model = learned(frame, timeout=1)
    probes = np.random.default_rng(1).uniform(frame.min(), frame.max(), (20_000, 5))
    values = model.predict(pd.DataFrame(probes, columns=frame.columns))
    assert np.abs(values).max() < 10 * frame.y.abs().max()


def test_no_time_still_gives_the_best_so_far(run, tmp_path):
    table("a*sin(b*c)").to_csv(tmp_path / "t.csv", index=False)
    result = run("learn", tmp_path / "t.csv", "--timeout", 0.001)
    assert "best so far" in result.stderr
    assert isinstance(rulelearn.parse(result.stdout).formula, sympy.Expr)


@pytest.mark.parametrize("scale", [1e-150, 1e150])
def test_extreme_units(scale):
    frame = table("a*b", 150)
    frame["y"] *= scale
    assert learned(frame).predict(frame) == pytest.approx(frame.y, rel=1e-9, abs=0)
