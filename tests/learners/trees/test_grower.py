"""The kernels, compiled and not, against brute force and scikit-learn."""

import math
from dataclasses import replace

import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from rulelearn.data.table import Numbers
from rulelearn.engine import compiling
from rulelearn.engine.flat_nodes import NONE, branch_of
from rulelearn.learners.task import Task
from rulelearn.learners.trees import scanning
from rulelearn.learners.trees.cost_complexity import cut_back
from rulelearn.learners.trees.criteria import capacity
from rulelearn.learners.trees.encoding import as_cells, encode
from rulelearn.learners.trees.finishing import leaves_of
from rulelearn.learners.trees.jobs import Grower
from rulelearn.learners.trees.recipes import C45, CART, CLS, IBLE, ID3
from rulelearn.learners.trees.sorting import FLAG_BITS, GAP, NEW, fill_lists
from rulelearn.learners.trees.thresholds import settle_thresholds
from tests.learners.trees import naive
from tests.learners.trees.made import fit, made_task, words


@pytest.fixture(params=["plain", "compiled"])
def _either_way(request, monkeypatch):
    monkeypatch.setattr(compiling, "PLAIN_STEPS", math.inf if request.param == "plain" else -1)


either_way = pytest.mark.usefixtures("_either_way")


def grown(task, recipe):
    shape = Grower(task, encode(task), recipe).grow(np.arange(len(task)), task.weights)
    return settle_thresholds(shape, task.inputs)


def as_lists(task):
    weights = np.ones(len(task)) if task.weights is None else task.weights
    columns = [(column.cells(), isinstance(column, Numbers)) for column in task.inputs]
    return dict(enumerate(weights.tolist())), columns, task.target.cells()


def children(shape, task, node, rows):
    cells = as_cells(task.inputs[node["column"]])
    parts = naive.parted(rows, lambda row: branch_of(node, shape.links, cells[row]))
    return [(node["first"] + branch_of(node, shape.links, cells[min(p)]), p) for p in parts]


@either_way
@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize(
    ("recipe", "impurity", "classes"),
    [
        (ID3, naive.entropy, 3),
        (ID3, naive.entropy, 8),
        (CART, naive.gini, 2),
        (CART, naive.gini, 4),
        (CART, naive.squared_error, 0),
    ],
)
def test_every_split_is_the_best_and_the_earliest_of_equals(recipe, impurity, classes, seed):
    task = made_task(seed, 50, classes, gaps=0.15 * (seed % 2), weighted=seed & 2)
    # The sorted order of values is sure to hold the best set only when any size is allowed.
    least = 3 if seed & 4 and (classes > 2 and recipe is ID3) else 0
    shape = grown(task, recipe._replace(least_branch=float(least)))
    rows, columns, target = as_lists(task)
    pending = [(0, rows)]
    while pending:
        index, rows = pending.pop()
        node, found = (
            shape.nodes[index],
            naive.gains(rows, columns, target, impurity, recipe.binary, least),
        )
        if node["column"] == NONE:
            assert not found or len({target[row] for row in rows}) == 1
            continue
        parts = children(shape, task, node, rows)
        gain = impurity(rows, target) - sum(impurity(part, target) for _, part in parts)
        most = max(gain for gain, _, _ in found)
        assert gain == pytest.approx(most, abs=1e-6)
        assert node["column"] == min(column for gain, column, _ in found if gain > most - 1e-8)
        pending += parts


@either_way
@pytest.mark.parametrize("seed", range(8))
def test_c45_picks_release_8s_test_with_rows_shared_at_gaps(seed):
    task = made_task(seed, 90, 2 + seed % 3, gaps=0.2 * (seed % 2), weighted=seed & 2)
    task = replace(task, inputs=task.inputs[:-1])
    shape, (rows, columns, target) = grown(task, C45), as_lists(task)
    pending = [(0, rows)]
    while pending:
        index, rows = pending.pop()
        node, totals = shape.nodes[index], naive.sums(rows, target).values()
        assert node["risk"] == pytest.approx(sum(totals) - max(totals))
        column, parts = naive.c45_test(rows, columns, target) or (NONE, [])
        assert node["column"] == column
        for part in parts:
            cell = np.nanmax(as_cells(task.inputs[column])[list(part)])
            pending.append((node["first"] + branch_of(node, shape.links, cell), part))


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    ("recipe", "classes"), [(ID3, 3), (C45, 2), (C45, 8), (CART, 3), (CART, 0), (IBLE, 3)]
)
def test_the_bounds_that_spare_work_lose_no_threshold(recipe, classes, weighted, monkeypatch):
    task = made_task(1, 1500, classes, gaps=0.05, weighted=weighted, noise=0.5)
    noise = Numbers("noise", np.random.default_rng(0).random(1500))
    task = replace(task, inputs=(noise, *task.inputs[:2]), balanced=weighted and classes > 0)
    recipe = recipe._replace(max_depth=3, least_branch=3.0)
    monkeypatch.setattr(compiling, "PLAIN_STEPS", -1)
    bounded = grown(task, recipe).compacted()
    monkeypatch.setattr(compiling, "PLAIN_STEPS", math.inf)
    monkeypatch.setattr(scanning, "MOST_SCREENED", 0)
    monkeypatch.setattr(scanning, "may_gain", lambda *_: True)
    whole = grown(task, recipe).compacted()
    np.testing.assert_array_equal(bounded.nodes["threshold"], whole.nodes["threshold"])
    np.testing.assert_array_equal(bounded.votes["value"], whole.votes["value"])


def test_collapsing_while_growing_only_saves_memory():
    task = made_task(2, 3000, gaps=0.05)
    early, late = (grown(task, C45._replace(collapses=flag)) for flag in (True, False))
    assert len(early.nodes) < len(late.nodes)
    early, late = (cut_back(shape, 1e-6).compacted().nodes for shape in (early, late))
    assert early[["column", "answer"]].tolist() == late[["column", "answer"]].tolist()


@pytest.mark.parametrize("recipe", [CART, C45])
def test_looking_ahead_in_large_nodes_changes_nothing(recipe):
    """A weight of 60 keeps the same table below the size at which the loops look ahead."""
    task, recipe = made_task(2, 2000, gaps=0.05), recipe._replace(max_depth=4)
    large = grown(task.take(np.arange(120_000) % 2000), recipe).compacted()
    small = grown(replace(task, weights=np.full(2000, 60.0)), recipe).compacted()
    np.testing.assert_array_equal(large.nodes["threshold"], small.nodes["threshold"])
    np.testing.assert_allclose(large.nodes["risk"], small.nodes["risk"], atol=1e-6)


@pytest.mark.parametrize("is_quantity", [False, True])
def test_cart_parts_the_rows_as_scikit_learn_does(is_quantity):
    random = np.random.default_rng(0)
    x = random.random((3000, 5)).astype(np.float32)
    y = x[:, 0] + x[:, 1] * x[:, 2] + random.normal(size=3000) / 5
    x[random.random(3000) < 0.1, 1] = np.nan
    y, weights = y if is_quantity else np.digitize(y, [0.5, 1]), random.random(3000) + 0.5
    judge = DecisionTreeRegressor if is_quantity else DecisionTreeClassifier
    theirs = judge(max_depth=4).fit(x, y, weights).apply(x)
    inputs = tuple(Numbers(f"x{i}", column.astype(float)) for i, column in enumerate(x.T))
    task = Task(inputs, Numbers("y", y) if is_quantity else words("y", y.tolist()), weights)
    ours = leaves_of(grown(task, CART._replace(max_depth=4)), task)
    assert len(set(zip(ours, theirs, strict=True))) == len(set(ours)) == len(set(theirs)) > 12


def test_cls_takes_the_columns_in_turn():
    shape = grown(made_task(0), CLS)
    assert [set(shape.nodes["column"][level]) - {NONE} for level in shape.levels()][:3] == [
        {0},
        {1},
        {2},
    ]


@pytest.mark.parametrize(("a", "b"), [(0.9, 0.1), (1, 0), (0.3, 0.3), (0, 0.5), (0.2, 0.95)])
def test_capacity_is_the_most_information_at_any_share_of_the_classes(a, b):
    assert capacity(a, b) == pytest.approx(naive.capacity(a, b), abs=1e-6)


@either_way
@pytest.mark.parametrize("seed", range(3))
def test_ible_elects_the_columns_of_most_capacity(seed):
    task = made_task(seed, 60, 2 + seed, gaps=0.1 * seed)
    rows, columns, target = as_lists(task)
    own = max(sorted(set(target)), key=target.count)
    best = []
    for cells, is_ordered in columns:
        single = [naive.parted(rows, lambda r, v=v, c=cells: c[r] == v) for v in set(cells)]
        parts = [p[0] for p in (naive.splits(rows, cells, True, True) if is_ordered else single)]
        hits = [(sum(target[row] == own for row in part), len(part)) for part in parts]
        count = target.count(own)
        best.append(max(capacity(hit / count, (n - hit) / (60 - count)) for hit, n in hits))
    tree = fit(task, "ible")
    votes = tree.shape.votes[slice(*tree.shape.links[0].tolist())]
    expected = [(c, round(5 * best[c] / max(best))) for c in np.argsort(best)[::-1][:3]]
    assert votes[["column", "points"]].tolist() == [vote for vote in expected if vote[1]]


@pytest.mark.parametrize("method", ["id3", "c45", "cart", "cls", "ible"])
def test_compiling_changes_nothing(method, monkeypatch):
    task, trees = made_task(3, 60, gaps=0.1, weighted=True), []
    for steps in (math.inf, -1):
        monkeypatch.setattr(compiling, "PLAIN_STEPS", steps)
        trees.append(fit(task, method).to_tree())
    assert trees[0] == trees[1]


@either_way
@pytest.mark.parametrize("repeats", [3, 300])
def test_lists_are_sorted_to_the_last_bit(repeats):
    near = np.nextafter(1.0, 2)
    numbers = np.array(
        [near, 1, -1, -near, np.nan, 0, -0.0, 1, 5e-324, -5e-324, 1.7976931348623157e308] * repeats
    )
    entries = np.empty(len(numbers), np.uint32)
    fill_lists([(numbers, entries)], np.arange(len(numbers)), 0)
    ordered = np.sort(numbers)
    np.testing.assert_array_equal(numbers[entries >> FLAG_BITS], ordered)
    np.testing.assert_array_equal(entries & GAP > 0, np.isnan(ordered))
    np.testing.assert_array_equal(
        np.flatnonzero(entries & NEW), np.unique(ordered, return_index=True)[1]
    )
