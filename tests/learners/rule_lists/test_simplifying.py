"""`--simplify`, on trees that the project grows and on paths written out here."""

import numpy as np
import pandas as pd
import pytest

import rulelearn
from rulelearn.engine.cover import holds
from rulelearn.learners.options import Options
from rulelearn.learners.preparing import prepare
from rulelearn.learners.rule_lists import simplify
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
    frame = table(400, 0)
    frame["label"] = np.where(frame.p.isin(["a", "b"]) & (frame.q == "c"), "yes", "no")
    paths = rulelearn.parse("""
        IF n <= 1.5 AND p = a AND q = c THEN label = yes
        IF n > 1.5 AND p = a AND q = c THEN label = yes
        IF p = b AND q = c AND n != 9 THEN label = yes
        ELSE label = no
    """).rule_set
    task = prepare(rulelearn.read(frame), Options(), Log())
    (rule,) = simplify(paths, task, Options(), Log(shows_steps=True)).rules
    assert str(rule).startswith("IF p IN {a, b} AND q = c THEN label = yes")
    steps = capsys.readouterr().err
    assert [steps.count(name) for name in ("drop-condition", "add-disjunct")] == [1, 1]
    assert steps.count("remove-rule") == 2


def test_a_clean_little_tree_loses_no_row(examples):
    model = rulelearn.learn(examples / "weather.csv", method="id3", simplify=True)
    assert (model.rule_set.size, model.evaluate(examples / "weather.csv").accuracy) == (4, 1)


def test_a_lone_leaf_is_an_else():
    model = rulelearn.learn(table(50, 0).assign(label="no"), method="c45", simplify=True)
    assert str(model).strip() == "ELSE label = no [no: 50]"
