"""The teacher's forest, against a walk and a Gini impurity worked out one row at a time."""

import numpy as np
import pytest

from rulelearn.data.table import Categories
from rulelearn.engine import compiling
from rulelearn.learners.rule_lists import random_trees
from rulelearn.learners.rule_lists.random_trees import CHILD, FEATURE, LABEL, MASK, Forest
from rulelearn.learners.rule_lists.rows import Rows
from rulelearn.learners.rule_lists.state import MOST_CODES

IS_ORDERED = np.array([True, False, True, False])


def coded(rows, seed):
    codes = np.random.default_rng(seed).integers(MOST_CODES, size=(4, rows), dtype=np.uint8)
    codes[1] %= 5
    return codes, (codes[0] > 40) + (codes[1] % 2).astype(int)


def forest_of(codes, labels, size, weights=None, threads=1):
    weights = np.ones(len(labels)) if weights is None else weights
    rows = Rows((), Categories.of("class", labels, range(3)), weights, np.ones(3))
    return Forest.grown(rows, codes, IS_ORDERED, size, threads)


def naive_label(nodes, cells):
    node = nodes[0]
    while node[MASK]:
        node = nodes[node[CHILD] + (int(node[MASK]) >> int(cells[node[FEATURE]]) & 1)]
    return node[LABEL]


def test_each_tree_fits_its_own_rows_and_votes_on_the_others():
    codes, labels = coded(200, 0)
    forest = forest_of(codes, labels, 30)
    said = np.array([[naive_label(nodes, cells) for cells in codes.T] for nodes in forest.trees])
    assert (said == labels)[forest.is_drawn].all()
    assert np.allclose(forest.shares(codes), np.eye(3)[said].mean(axis=0))
    unseen = (np.eye(3)[said] * ~forest.is_drawn[:, :, None]).sum(axis=0)
    assert np.allclose(forest.out_of_bag(), unseen / unseen.sum(axis=1, keepdims=True))


def test_it_learns_a_concept():
    forest, (codes, labels) = forest_of(*coded(1000, 0), 30), coded(1000, 1)
    assert (forest.shares(codes).argmax(axis=1) == labels).mean() > 0.98


def test_a_row_that_every_tree_saw_keeps_its_class():
    codes, labels = coded(60, 0)
    heavy = labels.argmax()
    forest = forest_of(codes, labels, 10, np.where(np.arange(60) == heavy, 50.0, 1.0))
    assert forest.out_of_bag()[heavy].tolist() == [0, 0, 1]


def test_equal_rows_of_different_classes_share_a_leaf():
    forest = forest_of(np.ones((4, 40), np.uint8), np.arange(40) // 36, 3)
    assert [(len(nodes), nodes[0, LABEL]) for nodes in forest.trees] == [(1, 0)] * 3


@pytest.mark.parametrize("mask", [0b00110, 0b10001])
def test_purity_is_what_gini_impurity_leaves(mask):
    codes, labels = coded(90, 0)
    rows, bounds = np.argsort(labels), np.r_[0, np.cumsum(np.bincount(labels))]
    sides = [labels[mask >> codes[1] & 1 == side] for side in (0, 1)]
    impurity = sum(len(side) * (1 - ((np.bincount(side) / len(side)) ** 2).sum()) for side in sides)
    purity = random_trees._purity(codes[1], np.int64(mask), rows, bounds, 3)
    assert purity == pytest.approx(90 - impurity)


def test_plain_and_compiled_trees_agree_on_any_number_of_threads(monkeypatch):
    forests = []
    for steps, threads in ((np.inf, 1), (-1, 2)):
        monkeypatch.setattr(compiling, "PLAIN_STEPS", steps)
        forests.append([n.tolist() for n in forest_of(*coded(100, 0), 4, threads=threads).trees])
    assert forests[0] == forests[1]
