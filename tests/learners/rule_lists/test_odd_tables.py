"""Tiny, empty, constant and wildly weighted tables all give rules that read back and add up."""

import numpy as np
import pandas as pd
import pytest

import rulelearn
from rulelearn.learners.rule_lists.climber import Climber, Found, Goal
from rulelearn.learners.rule_lists.state import CodedRule, Examples


def odd_table(random):
    rows = random.choice([1, 2, 3, 12, 40, 130])
    numbers = random.normal(size=rows) * random.choice([1e-12, 1, 1e200])
    frame = pd.DataFrame(
        {
            "empty": np.nan,
            "constant": 7,
            "number": np.where(random.random(rows) < random.random(), numbers, np.nan),
            "whole": random.integers(-2, 3, rows),
            "day": np.datetime64("2020-01-01") + random.integers(90, size=rows),
            "word": random.choice(["a", "b", "c", None], rows),
            "label": random.choice(list("pqr")[: random.integers(1, 4)], rows),
        }
    )
    frame.loc[frame.whole > 0, "label"] = "p"
    by_class = np.where(frame.label == "p", 1e-4, 1e3)
    weights = [np.ones(rows), by_class, 1 / by_class, np.exp(8 * random.normal(size=rows))]
    return frame, weights[random.integers(4)]


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("seed", range(60))
def test_odd_tables(seed):
    frame, weights = odd_table(np.random.default_rng(seed))
    method = {"method": "c45", "simplify": True} if seed % 5 == 0 else {"method": "rules"}
    model = rulelearn.learn(frame, weights=weights, balanced=seed % 3 == 0, **method)
    counts = [count for rule in model.rule_set.with_default for _, count in rule.counts]
    assert sum(counts) == pytest.approx(weights.sum())
    assert all(rule.conditions and rule.counts for rule in model.rules)
    assert rulelearn.parse(str(model)) == model


def test_a_strict_sweep_ends_though_each_of_two_rules_is_better_behind_the_other():
    codes = np.array([[2, 2, 2, 1, 1], [2, 2, 1, 2, 1]], np.uint8)
    labels, weights = np.array([0, 1, 0, 1, 2]), np.array([1.0, 1, 99, 99, 99])
    examples = Examples.of(codes, [np.zeros(3)] * 2, labels, weights, 3)
    rules = (CodedRule(((0, 0b100),), 0), CodedRule(((1, 0b100),), 1))
    climber = Climber(Goal(examples, lambda *_: np.ones(3), grows_rules=False), Found(rules, 2))
    climber.sweep(strictness=8.0)
    assert (climber.conditions, climber.errors) == (2, 1)
