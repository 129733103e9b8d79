"""`--simplify` keeps what a tree knows, in fewer and more general rules."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import rulelearn
from rulelearn.engine.cover import holds
from rulelearn.language.graphs import paths_to_rules
from rulelearn.learners.options import Options
from rulelearn.learners.preparing import prepare
from rulelearn.learners.rule_lists import simplifying
from rulelearn.learners.rule_lists.paths import Paths
from rulelearn.learners.rule_lists.rows import Rows
from rulelearn.learners.trees import learn_tree
from rulelearn.operators.log import Log


def table(rows, seed, noise=0.0):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({name: random.choice(list("abcd"), rows) for name in "pqr"})
    frame["n"], frame["x"] = random.integers(4, size=rows), random.random(rows).round(3)
    concept = (frame.p.isin(["a", "b"]) & (frame.x > 0.5)) | ((frame.q == "c") & (frame.n == 2))
    frame.loc[::25, "r"] = None
    return frame.assign(label=np.where(concept ^ (random.random(rows) < noise), "yes", "no"))


def cover(rule, rows):
    return np.all([holds(condition, rows) for condition in rule.conditions], axis=0)


@pytest.mark.parametrize("method", ["id3", "c45", "cart", "cls", "ible"])
def test_rules_are_fewer_more_general_and_no_less_accurate(method):
    train, test = table(500, 0, noise=0.05), table(2000, 1)
    tree, short = (rulelearn.learn(train, method=method, simplify=s) for s in (False, True))
    assert 0 < short.rule_set.size <= tree.rule_set.size / 2
    assert short.evaluate(test).accuracy >= tree.evaluate(test).accuracy - 0.01
    rows = rulelearn.read(train)
    paths = [cover(path, rows) for path in tree.rules]
    for rule in short.rules:
        assert any(path.any() and cover(rule, rows)[path].all() for path in paths)


@pytest.mark.parametrize("limit", [0, 1, 2])
def test_limits_hold(limit):
    options = {"method": "c45", "simplify": True}
    assert len(rulelearn.learn(table(500, 0), max_rules=limit, **options).rules) == limit
    assert rulelearn.learn(table(500, 0), max_conditions=limit, **options).rule_set.size <= limit


def test_steps_name_the_operators(capsys):
    frame = table(400, 0)[["n", "p", "q"]]
    frame["label"] = np.where(frame.p.isin(["a", "b"]) & (frame.q == "c"), "yes", "no")
    paths = len(rulelearn.learn(frame, method="cls").rules)  # It tests `n` first, to no purpose.
    (rule,) = rulelearn.learn(frame, method="cls", simplify=True, steps=True).rules
    assert str(rule).startswith("IF p IN {a, b} AND q = c THEN label = yes")
    steps = capsys.readouterr().err
    assert [steps.count(name) for name in ("drop-condition", "add-disjunct")] == [1, 1]
    assert steps.count("remove-rule") == paths - 1


@pytest.mark.parametrize("method", ["id3", "c45", "cart", "ible"])
def test_paths_are_those_that_the_tree_prints(method):
    task = prepare(rulelearn.read(table(300, 0, noise=0.1)), Options(), Log())
    tree = learn_tree(task, method, Options(prune=False), Log())
    paths = Paths(tree, rows := Rows.of(task))
    weights = paths.gains(np.zeros(len(rows), bool))
    leaves = paths.in_order(np.flatnonzero(weights).tolist())
    printed = [rule for rule in paths_to_rules(tree.to_tree()).rules if rule.counts]
    assert paths.rules(leaves) == tuple(replace(rule, counts=()) for rule in printed)
    assert weights[leaves].tolist() == [max(dict(rule.counts).values()) for rule in printed]


@pytest.mark.parametrize("method", ["id3", "c45", "cart"])
def test_later_rounds_find_what_a_small_sample_missed(monkeypatch, method):
    monkeypatch.setattr(simplifying, "SAMPLE", 100)
    monkeypatch.setattr(simplifying, "FIRST_PATHS", 5)
    monkeypatch.setattr(simplifying, "MOST_CUTS", 7)
    train, test = table(6000, 0, noise=0.03), table(4000, 1)
    for frame in (train, test):
        frame.loc[(frame.x > 0.98) & (frame.q == "a"), "label"] = "rare"
    short = rulelearn.learn(train, method=method, prune=False, simplify=True)
    assert short.rule_set.size <= 12
    assert short.evaluate(test).accuracy > 0.99
    assert (short.predict(test)[test.label == "rare"] == "rare").mean() > 0.7


def test_a_clean_little_tree_loses_no_row(examples):
    model = rulelearn.learn(examples / "weather.csv", method="id3", simplify=True)
    assert (model.rule_set.size, model.evaluate(examples / "weather.csv").accuracy) == (4, 1)


def test_a_lone_leaf_is_an_else():
    model = rulelearn.learn(table(50, 0).assign(label="no"), method="c45", simplify=True)
    assert str(model).strip() == "ELSE label = no [no: 50]"
