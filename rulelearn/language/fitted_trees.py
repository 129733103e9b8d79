"""A fitted scikit-learn tree as a tree of ours that agrees with it on every row."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from rulelearn.errors import RulelearnError
from rulelearn.language.conditions import Comparison, Condition, Conjunction, Missing
from rulelearn.language.graphs import as_value
from rulelearn.language.numbers import plain
from rulelearn.language.rules import Assignment, Counts, Equation, Rule
from rulelearn.language.terms import Column
from rulelearn.language.trees import DEFAULT_TARGET, Node, Tree


def from_sklearn(model: Any, target: str | None = None, names: Sequence[str] | None = None) -> Tree:
    """A `DecisionTreeClassifier` or `DecisionTreeRegressor`. Unnamed columns are `x1`, `x2`…"""
    if getattr(model, "n_outputs_", 0) != 1 or not hasattr(model, "tree_"):
        raise RulelearnError("give one fitted scikit-learn decision tree with a single output.")
    fitted, width = model.tree_, model.n_features_in_
    if names is None:
        names = getattr(model, "feature_names_in_", [f"x{n + 1}" for n in range(width)])
    if len(names) != width:
        raise RulelearnError(f"the tree has {width} columns, but there are {len(names)} names.")
    target = target or (DEFAULT_TARGET if hasattr(model, "classes_") else "y")
    nodes: list[Node] = []
    waiting: list[tuple[int, int, Conjunction]] = [(0, -1, ())]
    while waiting:
        index, parent, conditions = waiting.pop()
        if fitted.children_left[index] < 0:
            nodes.append(Node(parent, conditions, *_leaf(model, index, target)))
            continue
        column = Column(str(names[fitted.feature[index]]))
        left, right = _tests(
            column, fitted.threshold[index], bool(fitted.missing_go_to_left[index])
        )
        waiting.append((fitted.children_right[index], len(nodes), (right,)))
        waiting.append((fitted.children_left[index], len(nodes), (left,)))
        nodes.append(Node(parent, conditions))
    default = Rule((), *_leaf(model, 0, target))
    return Tree((Node(-1), *nodes[1:]), default)


def _tests(
    column: Column, threshold: float, missing_goes_left: bool
) -> tuple[Condition, Condition]:
    """scikit-learn rounds a cell to float32 and then compares it. The cells that go left are
    those up to halfway from the last float32 within the threshold to the next."""
    if np.isinf(threshold):
        return Missing(column, negated=True), Missing(column)
    last = np.float32(threshold)
    if float(last) > threshold:
        last = np.nextafter(last, np.float32(-np.inf))
    edge = (float(last) + float(np.nextafter(last, np.float32(np.inf)))) / 2
    left, right = ("<=", ">") if np.float32(edge) == last else ("<", ">=")
    return (
        Comparison(column, left, plain(edge), or_missing=missing_goes_left),
        Comparison(column, right, plain(edge), or_missing=not missing_goes_left),
    )


def _leaf(model: Any, index: int, target: str) -> tuple[Assignment | Equation, Counts]:
    shares, rows = model.tree_.value[index, 0], model.tree_.weighted_n_node_samples[index]
    if not hasattr(model, "classes_"):
        return Equation(target, plain(shares[0])), (("rows", plain(rows)),)
    classes = [as_value(value) for value in model.classes_]
    pairs = zip(classes, (shares * rows).round(9), strict=True)
    counts = tuple((value, plain(count)) for value, count in pairs if count)
    return Assignment(target, classes[shares.argmax()]), counts
