"""Rules with formulas: exact laws by region, and linear rules."""

import numpy as np
import pandas as pd
import pytest

import rulelearn
from rulelearn.data.table import Numbers
from rulelearn.learners.formulas.regions.partitions import best_split

TAX = """QUANTITY tax
IF income <= 12570 THEN tax = 0
IF income <= 50270 THEN tax = income/5 - 2514
ELSE tax = 2*income/5 - 12568"""


def learned(frame, **options):
    return rulelearn.learn(frame, method="formula", **{"timeout": 60} | options)


def test_the_tax_example(run, examples):
    assert run("learn", examples / "tax.csv").stdout == TAX + "\n"


@pytest.mark.parametrize("rows", [400, 50_000])
def test_brackets_are_found_in_amounts_rounded_to_cents(rows):
    frame = pd.DataFrame({"income": np.random.default_rng(0).uniform(0, 9e4, rows).round(2)})
    frame["tax"] = rulelearn.parse(TAX).predict(frame).round(2)
    assert str(learned(frame)).strip() == TAX


def test_regions_of_categories_and_gaps():
    random = np.random.default_rng(0)
    weight = np.where(random.random(300) < 0.1, np.nan, random.uniform(1, 30, 300).round(1))
    frame = pd.DataFrame({"zone": random.choice(list("abcd"), 300), "weight": weight})
    price = np.where(frame.zone.isin(["a", "c"]), 2 * weight + 3, np.minimum(5 * weight, 100))
    frame["price"] = np.nan_to_num(price, nan=40)
    model = learned(frame)
    assert model.predict(frame) == pytest.approx(frame.price)
    assert len(model.rules) == 3


def test_repeated_rows_make_a_price_list():
    frame = pd.DataFrame({"size": list("sml") * 5, "price": [2.5, 3.2, 4.1] * 5})
    assert np.allclose(learned(frame).predict(frame), frame.price)


def test_a_curved_law_for_each_category():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"shape": random.choice(["ball", "cube"], 200), "r": random.uniform(1, 5, 200)}
    )
    frame["volume"] = np.where(frame["shape"] == "ball", 4 * np.pi / 3, 8) * frame.r**3
    assert "IF shape = ball THEN volume = 4*pi*r^3/3\nELSE volume = 8*r^3" in str(learned(frame))


def test_a_noisy_law_for_each_category():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"road": random.choice(["dry", "wet"], 90), "v": random.uniform(1, 9, 90)})
    frame["d"] = np.where(frame.road == "dry", 2, 5) * frame.v**2 + random.normal(0, 1, 90)
    assert "IF road = dry THEN d = 2*v^2\nELSE d = 5*v^2" in str(learned(frame))


def test_a_rare_region_outside_the_sample_is_found():
    x = np.random.default_rng(0).uniform(0, 100, 60_000)
    frame = pd.DataFrame({"x": x, "y": np.where(x > 99.97, 7, 3 * x)})
    assert np.allclose(learned(frame, timeout=5).predict(frame), frame.y)


@pytest.fixture
def noisy():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(600, 3)), columns=["a", "b", "c"])
    frame["kind"] = random.choice(["p", "q", "r"], 600)
    truth = np.where(frame.kind == "q", 3 * frame.a + 5, np.where(frame.b > 0, -2 * frame.a, 4))
    return frame.assign(y=truth + random.normal(0, 0.5, 600)), truth


def test_noisy_regions_give_a_few_linear_rules(noisy):
    frame, truth = noisy
    model = learned(frame, timeout=1)
    assert len(model.rules) == 2
    assert np.sqrt(np.mean((model.predict(frame) - truth) ** 2)) < 0.25


def test_a_target_that_stops_at_zero_gets_one_bounded_formula(noisy):
    frame = noisy[0].assign(y=lambda f: np.maximum(2 * f.a - 3 * f.b + 1 + f.c / 3, 0))
    model = learned(frame.drop(columns="c"), timeout=1)
    assert str(model).startswith("y = max(0, ")
    assert np.sqrt(np.mean((model.predict(frame) - frame.y) ** 2)) < 0.3


@pytest.mark.parametrize("limit", [{"max_rules": 1}, {"max_conditions": 1}])
def test_limits_hold(noisy, examples, limit):
    for data in (noisy[0], examples / "tax.csv"):
        model = learned(data, timeout=0.2, **limit)
        assert max(len(model.rules), model.rule_set.size) <= 1


def test_any_pattern_of_the_gaps_seen_gets_a_number(noisy):
    frame, random = noisy[0], np.random.default_rng(1)

    def with_gaps(share):
        return frame.mask((random.random(frame.shape) < share) & (frame.columns != "y"))

    assert np.isfinite(learned(with_gaps(0.05), timeout=0.5).predict(with_gaps(0.5))).all()


def test_the_split_search_finds_the_threshold_that_trying_all_does():
    x = np.random.default_rng(0).permutation(500).astype(float)
    y = (x > 137) + np.sin(x) / 20

    def loss(sums, _):
        return -(sums[:, 1] ** 2) / sums[:, 0]

    split = best_split([Numbers("x", x)], np.column_stack([np.ones(500), y]), loss, y[None])
    naive = min(range(499), key=lambda t: sum(y[s].var() * s.sum() for s in (x <= t, x > t)))
    assert (split.first == (x <= naive)).all()


@pytest.mark.parametrize("spread", [0.1, 0.0])
def test_rows_with_a_gap_get_their_own_level(spread):
    """The instrument gives no reading at the top of its range."""
    x = np.random.default_rng(0).random(400)
    y = np.where(x > 0.9, 1.9 + 20 * spread * (x - 0.95), 2 * x)
    model = rulelearn.learn({"x": np.where(x > 0.9, np.nan, x), "y": y})
    assert model.predict({"x": [np.nan, 0.25]}) == pytest.approx([1.9, 0.5], abs=0.03)
