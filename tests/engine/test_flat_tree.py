"""A flat tree answers as its printed rules do."""

import pickle
from dataclasses import replace

import numpy as np
import pytest

from rulelearn.data.table import Categories, Numbers, Table
from rulelearn.engine import compiling
from rulelearn.engine.cover import conclude, deciding_rule
from rulelearn.language.graphs import paths_to_rules
from rulelearn.language.tree_parsing import parse_tree
from rulelearn.learners.task import Task
from tests.learners.trees.made import fit, made_task, words


@pytest.fixture(autouse=True)
def _compiled(monkeypatch):
    monkeypatch.setattr(compiling, "PLAIN_STEPS", -1)


def awkward_rows(tree, seed):
    """Gaps everywhere, unseen values, other codes, and numbers exactly on the thresholds."""
    random, columns = np.random.default_rng(seed), []
    thresholds = np.append(tree.shape.nodes["threshold"], tree.shape.votes["value"])
    for trained, column in zip(tree.inputs, made_task(seed, 1500, gaps=0.1).inputs, strict=True):
        is_odd = random.random(1500) < 0.2
        if isinstance(trained, Numbers):
            on_edge = random.choice(np.append(thresholds[np.isfinite(thresholds)], 0), 1500)
            columns.append(replace(column, numbers=np.where(is_odd, on_edge, column.numbers)))
        else:
            cells = zip(column.cells(), is_odd, strict=True)
            columns.append(words(column.name, ["unseen" if odd else cell for cell, odd in cells]))
    return Table(tuple(reversed(columns)))


@pytest.mark.parametrize("gaps", [0, 0.2])
@pytest.mark.parametrize("options", [{}, {"prune": False}, {"min_leaf": 9}])
@pytest.mark.parametrize(
    ("method", "classes"),
    [("id3", 3), ("c45", 3), ("cart", 3), ("cart", 0), ("cls", 2), ("ible", 3)],
)
def test_predict_is_the_first_printed_rule_that_holds(method, classes, options, gaps):
    task = made_task(7, 250, classes, gaps)
    tree = pickle.loads(pickle.dumps(fit(task, method, **options)))
    rules, table = paths_to_rules(parse_tree(str(tree.to_tree()))), awkward_rows(tree, 8)
    decided = deciding_rule(rules, table)
    assert tree.predict(table).cells() == conclude(rules, table, decided).cells()

    sizes = np.bincount(deciding_rule(rules, task.table), minlength=len(rules.rules))
    assert sizes.tolist() == [sum(count for _, count in rule.counts) for rule in rules.rules]
    if classes:
        counts = [dict(r.counts) or {r.conclusion.value: 1} for r in rules.with_default]
        expected = [[own.get(value, 0) for value in task.target.values] for own in counts]
        np.testing.assert_allclose(tree.leaf_counts(table), np.array(expected)[decided])


def test_kinds_name_only_the_tested_columns():
    days = Numbers("day", np.arange(24.0) + 19_000, are_dates=True)
    inputs = (days, Numbers("code", np.arange(24.0) % 2), Numbers("idle", np.zeros(24)))
    task = Task(inputs, words("y", "ab" * 6 + "c" * 12))
    tree = fit(task, "id3")
    assert tree.kinds == {"day": "date", "code": "value"}
    assert "day <= 2022-01-19" in str(tree.to_tree())
    assert fit(task, "c45").kinds == {"day": "date", "code": "number"}
    later = Table((days.take([0]), Categories.of("code", np.array([1]), [0.5, 1.0])))
    assert tree.predict(later).cells() == ["b"]


def test_dates_as_categories_are_read_as_dates():
    days = Numbers("day", np.arange(6.0) % 3 + 19_000, are_dates=True)
    tree = fit(Task((days.as_categories(),), words("y", "abaaba")), "id3")
    assert tree.kinds == {"day": "date"}
    assert tree.predict(Table((days,))).cells() == list("abaaba")


def test_a_lone_leaf_answers_as_the_else():
    task = Task((words("x", "ppp"),), words("y", "abb"), balanced=True)
    assert fit(task, "id3").predict(task.table).cells() == list("bbb")


def test_a_tree_1500_levels_deep():
    task = Task((Numbers("x", np.arange(1501.0)),), words("y", "ab" * 750 + "a"))
    tree = fit(task, "cart", prune=False)
    assert len(list(tree.shape.levels())) == 1501
    assert len(tree.to_tree().nodes) == 3001
    assert tree.predict(task.table).cells() == task.target.cells()
    assert fit(task, "c45").predict(task.table.take(slice(0))).cells() == []
