"""The tests of a flat tree's nodes, as conditions of the language."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

from rulelearn.data.table import Categories, Numbers, Series
from rulelearn.engine.flat_nodes import BALLOT, NONE, Nodes, Record
from rulelearn.language.conditions import (
    Comparison,
    Condition,
    Conjunction,
    Missing,
    Score,
    disjunction,
    one_of,
)
from rulelearn.language.terms import Column, Value


def shared_branches(
    shape: Nodes, inputs: Sequence[Series]
) -> Callable[[int], dict[int, Conjunction]]:
    """`branch_conditions` by a node's number. The many nodes with one test get the same objects."""
    known: dict[object, dict[int, Conjunction]] = {}
    tests = shape.nodes[["column", "gap", "other", "threshold", "link", "links"]]

    def branches(index: int) -> dict[int, Conjunction]:
        column, gap, other, threshold, link, links = tests.item(index)
        has_threshold = column != BALLOT and not math.isnan(threshold)
        key = (
            column,
            gap,
            other,
            threshold if has_threshold else shape.links[link:][:links].tobytes(),
        )
        if key not in known:
            known[key] = branch_conditions(shape, shape.nodes[index], inputs)
        return known[key]

    return branches


def branch_conditions(
    shape: Nodes, node: Record, inputs: Sequence[Series]
) -> dict[int, Conjunction]:
    """What a row must meet to take each branch, in order. Unused branches are left out."""
    links = shape.links[node["link"] : node["link"] + node["links"]].tolist()
    if node["column"] == BALLOT:
        votes = shape.votes[slice(*links[0])]
        return _score_tests(tuple((_vote(v, inputs), int(v["points"])) for v in votes), links[1:])
    column = inputs[node["column"]]
    if isinstance(column, Numbers):
        tests = _threshold_tests(column, float(node["threshold"]))
    else:
        tests = _value_tests(column, links, int(node["other"]))
    gap = int(node["gap"])
    branches = sorted({*tests, gap} - {NONE})
    return {b: _or_missing(tests.get(b), column, b == gap) for b in branches}


def _threshold_tests(column: Numbers, threshold: float) -> dict[int, Condition]:
    """An infinite threshold parts the known numbers from the gaps."""
    subject = Column(column.name)
    if math.isinf(threshold):
        return {0: Missing(subject, negated=True)}
    value = column.value(threshold)
    return {0: Comparison(subject, "<=", value), 1: Comparison(subject, ">", value)}


def _value_tests(
    column: Categories, links: list[tuple[int, int]], other: int
) -> dict[int, Condition]:
    subject = Column(column.name)
    listed = [
        (column.values[code], branch) for code, branch in links if branch not in (NONE, other)
    ]
    sets: dict[int, list[Value]] = {}
    for value, branch in listed:
        sets.setdefault(branch, []).append(value)
    tests = {branch: one_of(subject, values) for branch, values in sets.items()}
    if other != NONE:
        rest = one_of(subject, (value for value, _ in listed), negated=True)
        tests[other] = rest if listed else Missing(subject, negated=True)
    return tests


def _score_tests(
    votes: tuple[tuple[Condition, int], ...], links: list[tuple[int, int]]
) -> dict[int, Conjunction]:
    tests: dict[int, Conjunction] = {}
    for branch in sorted({branch for _, branch in links}):
        scores = [score for score, taken in links if taken == branch]
        least = [Score(votes, ">=", scores[0])] if scores[0] > 0 else []
        most = [Score(votes, "<=", scores[-1])] if scores[-1] < len(links) - 1 else []
        tests[branch] = (*least, *most)
    return tests


def _vote(vote: Record, inputs: Sequence[Series]) -> Condition:
    column, negated = inputs[vote["column"]], int(vote["negated"])
    if isinstance(column, Numbers):
        tests = _threshold_tests(column, float(vote["value"]))
    else:
        links = [] if math.isnan(vote["value"]) else [(int(vote["value"]), 0)]
        tests = _value_tests(column, links, other=1)
    return _or_missing(tests.get(negated), column, bool(vote["gap"]))[0]


def _or_missing(test: Condition | None, column: Series, takes_gaps: bool) -> Conjunction:
    gap = Missing(Column(column.name))
    if test is None:
        return (gap,)
    return disjunction([(test,), (gap,)]) if takes_gaps else (test,)
