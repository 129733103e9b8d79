"""What the methods and their options promise."""

import itertools
import math
import re
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rulelearn.data.table import Categories, Numbers
from rulelearn.engine import compiling
from rulelearn.engine.flat_nodes import NONE
from rulelearn.errors import RulelearnError
from rulelearn.language.numbers import threshold
from rulelearn.learners.options import TREE_METHODS
from rulelearn.learners.task import Task
from rulelearn.learners.trees import encoding, jobs
from rulelearn.learners.trees.cost_complexity import cut_back
from rulelearn.learners.trees.encoding import encode
from rulelearn.learners.trees.recipes import CART
from rulelearn.learners.trees.thresholds import quick_thresholds
from rulelearn.operators.log import Log
from tests.learners.trees.made import fit, leaves, made_task, words

WEKA = Path("/usr/share/java/weka.jar")
every_method = pytest.mark.parametrize("method", TREE_METHODS)


@pytest.fixture(autouse=True)
def _compiled(monkeypatch):
    monkeypatch.setattr(compiling, "PLAIN_STEPS", -1)


def accuracy(tree, task):
    return np.mean(np.array(tree.predict(task.table).cells()) == task.target.cells())


def depth(tree):
    return len(list(tree.shape.levels())) - 1


@every_method
@pytest.mark.parametrize("options", [{}, {"window": 20}, {"min_leaf": 6}])
@pytest.mark.parametrize("balanced", [False, True])
def test_a_weight_is_a_repeat_and_order_is_nothing(method, options, balanced):
    task = replace(made_task(5, 200, gaps=0.1, weighted=True), balanced=balanced)
    repeats = np.repeat(np.arange(200), task.weights.astype(int))
    repeated = replace(task.take(np.random.default_rng(0).permutation(repeats)), weights=None)
    assert fit(task, method, **options).to_tree() == fit(repeated, method, **options).to_tree()


def test_weights_may_be_shares_that_sum_to_one():
    task = made_task(5, 256)
    shared = fit(replace(task, weights=np.full(256, 1 / 256)), "c45")
    assert shared.predict(task.table).cells() == fit(task, "c45").predict(task.table).cells()


def test_a_weight_is_a_repeat_for_a_quantity_too():
    task = made_task(5, 200, classes=0, gaps=0.1, weighted=True)
    repeated = replace(
        task.take(np.repeat(np.arange(200), task.weights.astype(int))[::-1]), weights=None
    )
    assert fit(task, "cart").to_tree() == fit(repeated, "cart").to_tree()


@every_method
def test_threads_change_nothing(method, monkeypatch):
    monkeypatch.setattr(jobs, "TURN_CELLS", 2000)
    monkeypatch.setattr(jobs, "LEAST_SHARED_CELLS", 300)
    task = made_task(1, 2000, gaps=0.1)
    assert fit(task, method, threads=3).to_tree() == fit(task, method).to_tree()


@every_method
@pytest.mark.parametrize("least", [1, 7, 30])
def test_limits_hold_for_the_result(method, least):
    task = made_task(least, 600, gaps=0.2)
    tree = fit(task, method, min_leaf=least, max_depth=4, prune=False)
    sizes = [sum(count for _, count in leaf.counts) for leaf in leaves(tree)]
    assert min(sizes) >= least
    assert sum(sizes) == 600
    assert 2 <= depth(tree) <= 4


def test_a_row_too_rare_for_any_leaf_is_left_to_the_else():
    inputs = words("a", "p" * 8 + "q" * 8 + "r"), words("b", "uuuuvvvv" * 2 + "w")
    tree = fit(Task(inputs, words("y", "aaaabbbbccccdddda")), "id3", min_leaf=4)
    assert [leaf.counts for leaf in leaves(tree)] == [((name, 4),) for name in "abcd"]
    assert tree.to_tree().default.counts[0] == ("a", 5)


@every_method
def test_no_split_has_only_leaves_of_one_class(method):
    nodes = fit(made_task(2, 500, gaps=0.1), method, max_depth=4, prune=False).to_tree().nodes
    for parent in {node.parent for node in nodes[1:]}:
        below = [node.conclusion for node in nodes if node.parent == parent]
        assert len(below) > 1
        assert None in below or len(set(below)) > 1


@pytest.mark.parametrize("method", ["id3", "cart", "cls", "ible"])
@pytest.mark.parametrize("window", [None, 10])
def test_a_whole_tree_gets_every_row_right_despite_gaps(method, window):
    task = made_task(4, 300, gaps=0.05)
    assert accuracy(fit(task, method, prune=False, window=window), task) == 1


def test_id3_goes_on_without_gain_unless_told_to_stop():
    task = Task((words("a", "ppqq"), words("b", "pqpq")), words("y", "nyyn"))
    assert accuracy(fit(task, "id3"), task) == 1
    log = Log()
    assert depth(fit(task, "id3", log, min_gain=0.01)) == 0
    assert "single leaf" in log.summary[0]


@every_method
def test_a_window_ends_on_contradictory_rows(method, capsys):
    task = Task((words("a", "pq" * 30),), words("y", "xyzxyx" * 10))
    tree = fit(task, method, Log(shows_steps=True), window=1)
    assert sum(count for _, count in tree.to_tree().default.counts) == 60
    assert "round 1: a window of 3 rows" in capsys.readouterr().err


@pytest.mark.parametrize("method", ["c45", "cart"])
def test_pruning_helps_with_noise(method):
    task, fresh = made_task(0, 3000, noise=0.3), made_task(1, 3000, noise=0)
    pruned, whole = fit(task, method), fit(task, method, prune=False)
    assert len(leaves(pruned)) < 0.6 * len(leaves(whole))
    assert accuracy(pruned, fresh) > accuracy(whole, fresh) + 0.03


def test_a_large_table_is_pruned_on_held_out_rows():
    tree = fit(made_task(0, 30_000, noise=0.3), "cart")
    assert len(leaves(tree)) < 200
    assert accuracy(tree, made_task(1, 3000, noise=0)) > 0.99


def test_many_repeats_of_few_rows_are_evidence():
    task = Task((words("a", "ppqq" * 50), words("b", "pqpq" * 50)), words("y", "nyyn" * 50))
    assert accuracy(fit(task, "cart"), task) == 1


@pytest.mark.parametrize("price", [0.1, 0.7, 1.3, 4.1])
def test_cutting_back_leaves_the_cheapest_subtree(price):
    task = made_task(0, 120)
    shape = jobs.Grower(task, encode(task), CART).grow(np.arange(120), None)

    def cheapest(node):
        below = shape.nodes[node["first"] :][: node["branches"]]
        return min(node["risk"] + price, sum(map(cheapest, below)) or math.inf)

    nodes = cut_back(shape.copy(), price).compacted().nodes
    cost = (nodes["risk"] + price)[nodes["column"] == NONE].sum()
    assert cost == pytest.approx(cheapest(shape.nodes[0]))


@pytest.mark.skipif(not (WEKA.exists() and shutil.which("java")), reason="Weka is not installed")
@pytest.mark.parametrize("seed", range(2))
def test_c45_prunes_as_j48_does(seed, tmp_path):
    task = made_task(seed, 1500, noise=0.4)
    task = replace(task, inputs=task.inputs[:-1])
    columns = task.table.columns
    rows = [task.table.names, *zip(*(column.cells() for column in columns), strict=True)]
    (tmp_path / "rows.csv").write_text("\n".join(",".join(map(str, row)) for row in rows))
    command = ["java", "-cp", WEKA, "weka.classifiers.trees.J48", "-no-cv", "-t", "rows.csv"]
    printed = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    theirs = [float(size) for size in re.findall(r": c\d \(([\d.]+)", printed)]
    ours = [sum(count for _, count in leaf.counts) for leaf in leaves(fit(task, "c45"))]
    assert sorted(filter(None, ours)) == sorted(filter(None, theirs))


@every_method
def test_balanced_finds_a_rare_class_and_counts_plain_rows(method):
    task = Task((words("a", "p" * 80 + "q" * 20),), words("y", "n" * 94 + "y" * 6))
    assert depth(fit(task, method)) == 0
    last = leaves(fit(replace(task, balanced=True), method))
    assert {(leaf.conclusion.value, leaf.counts) for leaf in last} == {
        ("n", (("n", 80),)),
        ("y", (("n", 14), ("y", 6))),
    }


def test_a_quantitys_leaves_hold_their_means():
    x = np.arange(40.0)
    task = Task((Numbers("x", x),), Numbers("y", np.where(x < 20, 0.1, 7 + x % 2)))
    assert str(fit(task, "cart").to_tree()).splitlines() == [
        "QUANTITY y",
        "x <= 19.5: 0.1 [rows: 20]",
        "x > 19.5: 7.5 [rows: 20]",
        "ELSE y = 3.8 [rows: 40]",
    ]


@every_method
@pytest.mark.parametrize(
    "inputs",
    [(), (Numbers("x", np.full(3, np.nan)),), (words("x", [None] * 3),), (words("x", "aaa"),)],
)
def test_useless_columns_give_a_single_leaf(method, inputs):
    for rows in (3, 1):
        tree = fit(Task(inputs, words("y", "bab")).take(slice(rows)), method).to_tree()
        assert [node.conclusion.value for node in tree.nodes] == ["b"]


@every_method
def test_thousands_of_values_with_gaps(method):
    random = np.random.default_rng(0)
    codes = random.integers(0, 2000, 20_000)
    column = Categories.of("x", np.where(random.random(20_000) < 0.05, -1, codes), range(2000))
    task = Task((column,), words("y", (codes % 2).tolist()))
    tree = fit(task, method, max_depth=3)
    assert accuracy(tree, task) > (0.5 if method == "ible" else 0.9)


def test_too_many_classes_by_values_is_refused():
    names = words("x", range(20_000))
    with pytest.raises(RulelearnError, match="20,000 classes"):
        fit(Task((names,), names), "id3")


@pytest.mark.parametrize(
    ("method", "line"),
    [
        ("id3", "  a  conditional entropy 0.4591  gain 0.4591"),
        ("c45", "  a  conditional entropy 0.4591  gain 0.4591  gain ratio 0.4591"),
        ("cart", "  a  Gini after 0.2222  gain 0.2222"),
        ("ible", "  a  capacity 0.5582"),
    ],
)
def test_steps_show_each_methods_own_figures(method, line, capsys):
    task = Task((words("a", "pppqqq"),), words("y", "nnnnyy"))
    shown = fit(task, method, Log(shows_steps=True))
    assert line in capsys.readouterr().err.splitlines()
    assert shown.to_tree() == fit(task, method).to_tree()


def test_progress_rises_to_the_end(monkeypatch):
    monkeypatch.setattr(jobs, "TURN_CELLS", 2000)
    task, shares = made_task(0, 1000), []
    jobs.Grower(task, encode(task), CART, show=shares.append).grow(np.arange(1000), None)
    assert len(shares) > 10
    assert all(before <= after for before, after in itertools.pairwise(shares))
    assert shares[-1] == 1


@settings(max_examples=300, deadline=None, derandomize=True)
@given(
    st.floats(-1e18, 1e18) | st.integers(-3000, 3000).map(lambda n: n / 100),
    st.floats(0, 1e6) | st.integers(1, 50).map(lambda n: n / 100),
    st.booleans(),
)
def test_quick_thresholds_are_the_exact_ones(low, width, is_short):
    high = round(low + width, 2) if is_short else low + width
    if low < high:
        (quick,) = quick_thresholds(np.array([low]), np.array([high]))
        assert math.isnan(quick) or quick == threshold(low, high)


def test_more_rows_than_a_list_can_number_are_refused(monkeypatch):
    monkeypatch.setattr(encoding, "MOST_ROWS", 79)
    with pytest.raises(RulelearnError, match="at most 79 rows"):
        fit(made_task(0), "cart")
