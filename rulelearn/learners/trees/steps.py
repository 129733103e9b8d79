"""The working that --steps prints: at each node, every column's figures and the choice."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rulelearn.data.table import Numbers
from rulelearn.engine.flat_nodes import BALLOT, NONE, Array, Nodes
from rulelearn.engine.flat_tests import branch_conditions
from rulelearn.learners.trees.criteria import CAPACITY, SQUARES
from rulelearn.learners.trees.jobs import Grower
from rulelearn.learners.trees.thresholds import settle_thresholds
from rulelearn.operators.log import Log


class Working(NamedTuple):
    weight: float
    impurity: float
    findings: Array


def grow_with_steps(grower: Grower, rows: Array, weights: Array | None, log: Log) -> Nodes:
    """Grow a node at a time, and show the splits in the order in which a tree is printed."""
    job, working = grower.job(rows, weights), {}
    while len(job.waiting):
        index = int(job.waiting["node"][-1])
        job.advance(1)
        if job.growth.nodes["column"][index] != NONE:
            weight, impurity = float(job.state["weight"]), float(job.state["impurity"])
            working[index] = Working(weight, impurity / weight, job.search.findings.copy())
    shape = grower.run(job)
    for line in _lines(settle_thresholds(shape.copy(), grower.task.inputs), grower, working):
        log.step(line)
    return shape


def _lines(shape: Nodes, grower: Grower, working: dict[int, Working]) -> Iterator[str]:
    inputs = grower.task.inputs
    pending = [(0, "")] if working else []
    while pending:
        index, path = pending.pop()
        node, (weight, impurity, findings) = shape.nodes[index], working[index]
        measure = _measure(grower)
        figure = f", {measure} {_figure(impurity)}" if measure else ""
        yield f"{path or 'all rows'}: {weight:.6g} rows{figure}"
        usable = np.flatnonzero(findings["gain"] > -np.inf).tolist()
        width = max(len(inputs[column].name) for column in usable)
        for column in usable:
            yield f"  {inputs[column].name:{width}}  {_figures(grower, working[index], column)}"
        branches = branch_conditions(shape, node, inputs)
        texts = {b: " AND ".join(map(str, tests)) for b, tests in branches.items()}
        is_ballot = node["column"] == BALLOT
        yield f"  split on {'the score' if is_ballot else inputs[node['column']].name}"
        for branch in reversed(texts):
            if node["first"] + branch in working:
                child_path = f"{path} AND {texts[branch]}" if path else texts[branch]
                pending.append((node["first"] + branch, _shortened(child_path)))


def _measure(grower: Grower) -> str:
    if grower.recipe.criterion == SQUARES:
        return "variance" if isinstance(grower.task.target, Numbers) else "Gini"
    return "" if grower.recipe.criterion == CAPACITY else "entropy"


def _figures(grower: Grower, working: Working, column: int) -> str:
    found = working.findings[column]
    gain = found["gain"] / working.weight
    if grower.recipe.criterion == CAPACITY:
        return f"capacity {_figure(gain)}"
    after = f"{_measure(grower)} after" if grower.recipe.binary else "conditional entropy"
    text = f"{after} {_figure(working.impurity - gain)}  gain {_figure(gain)}"
    if found["spread"] > 0:
        text += f"  gain ratio {_figure(found['gain'] / found['spread'])}"
    return text


def _figure(number: float) -> str:
    return f"{max(0.0, number):.4f}"


def _shortened(path: str) -> str:
    """A deep node is known by the end of its path."""
    return path if len(path) < 400 else "… " + path[-300:].partition(" AND ")[2]
