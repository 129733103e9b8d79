"""The kernel against slow twins that look at one row, or one candidate, at a time."""

import numpy as np
import pytest

from rulelearn.engine import compiling
from rulelearn.engine.bitsets import rows_of
from rulelearn.learners.rule_lists.choosing import best_test
from rulelearn.learners.rule_lists.climber import Climber, Found, Goal
from rulelearn.learners.rule_lists.state import Examples, Workspace

FEE, PRICE, CODES = 0.125, 1.5, 5
SET_FEES, THRESHOLD_FEES = np.full(CODES, FEE), np.r_[FEE, np.zeros(CODES - 1)]


def random_examples(seed, rows=150):
    random = np.random.default_rng(seed)
    codes = random.integers(0, CODES, (4, rows), dtype=np.uint8)
    labels = np.where(random.random(rows) < 0.2, random.integers(0, 3, rows), codes[:3].sum(0) // 5)
    fees = [SET_FEES, THRESHOLD_FEES] * 2
    return Examples.of(codes, fees, labels, random.integers(1, 5, rows) / 2, 3)


def climber_for(examples, start=None, grows_rules=True):
    goal = Goal(examples, lambda *_: np.full(3, PRICE), grows_rules)
    return Climber(goal, start or Found((), 0))


def naive_cost(feature, mask):
    named = (mask >> 1).bit_count()
    return 1 + FEE * (mask & 1) + (0 if feature % 2 else FEE * min(named, CODES - 1 - named))


def naive_deciders(found, examples):
    def passes(rule, row):
        return all(mask >> row[feature] & 1 for feature, mask in rule.tests)

    return [
        next((n for n, rule in enumerate(found.rules) if passes(rule, row)), len(found.rules))
        for row in examples.codes.tolist()
    ]


def every_mask(feature):
    lows = [(2 << code) - 2 for code in range(CODES)]
    runs = {*lows, *(lows[-1] ^ low for low in lows)}
    return [m for m in range(1, 2**CODES - 1) if feature % 2 == 0 or m & ~1 in runs]


@pytest.mark.parametrize("seed", range(40))
def test_the_best_test_is_the_best_of_all_masks(seed):
    examples, random = random_examples(seed, 40), np.random.default_rng(seed)
    space = Workspace.of(examples, 1, 0)
    space.rows[:], space.gains[:] = np.arange(40), random.integers(-4, 5, 40)
    row = int(random.integers(40)) if seed % 2 else -1

    def value(feature, mask):
        passed = mask >> examples.codes[:, feature].astype(int) & 1
        is_allowed = row < 0 or passed[row]
        return passed @ space.gains - PRICE * naive_cost(feature, mask) if is_allowed else -np.inf

    gain, feature, mask = best_test(examples, space, 40, 4, PRICE, 0.0, row, 0)
    assert gain == value(feature, int(mask))
    # Where no test beats having none, which one comes back does not matter.
    best = max(value(f, mask) for f in range(4) for mask in every_mask(f))
    assert gain == best or best < space.gains.sum()


@pytest.mark.parametrize("seed", range(8))
def test_sweeps_keep_true_books(seed):
    examples = random_examples(seed)
    climber = climber_for(examples)
    for heat in (1.0, 0.5, 0.0):
        climber.sweep(heat)
        climber.relabel()
        found, draft = climber.found(), climber.draft
        deciders = naive_deciders(found, examples)
        labels = np.array([*(rule.label for rule in found.rules), found.default])
        is_right = labels[deciders] == examples.labels
        costs = [naive_cost(*test) for rule in found.rules for test in rule.tests]
        assert draft.ranks[draft.deciders].tolist() == deciders
        assert rows_of(draft.right).tolist() == np.flatnonzero(is_right).tolist()
        assert found.errors == examples.weights[~is_right].sum()
        assert found.price == PRICE * sum(costs) > 0


@pytest.mark.parametrize("seed", range(8))
def test_a_cold_sweep_never_makes_the_list_worse(seed):
    climber, scores = climber_for(random_examples(seed)), []
    climber.sweep(heat=2.0)
    for _ in range(6):
        scores.append(climber.found().score)
        climber.sweep()
    assert scores == sorted(scores)
    assert scores[-1] > scores[0]


def test_without_growth_rules_only_become_more_general():
    examples = random_examples(0)
    grower = climber_for(examples)
    for _ in range(4):
        grower.sweep(markup=0.1)
    rules = tuple(rule._replace(origin=n) for n, rule in enumerate(grower.found().rules))
    climber = climber_for(examples, Found(rules, 0), grows_rules=False)
    climber.sweep()
    found = climber.found()
    assert 0 < found.conditions < Found(rules, 0).conditions
    for rule in found.rules:
        assert not (examples.cover(rules[rule.origin].tests) & ~examples.cover(rule.tests)).any()


def test_compiled_and_plain_sweeps_agree(monkeypatch):
    results = []
    for steps in (np.inf, -1):
        monkeypatch.setattr(compiling, "PLAIN_STEPS", steps)
        climber = climber_for(random_examples(1, 400))
        for heat, strictness in ((1.0, 8.0), (0.5, 1.0), (0.0, 1.0)):
            climber.sweep(heat, strictness=strictness, fine=0.5, most=(6, 15))
        results.append(climber.found())
    assert results[0] == results[1]
    assert results[0].rules
