"""IBLE's nodes: a weighted vote of the columns whose tests have most channel capacity."""

from __future__ import annotations

import numpy as np

from rulelearn.engine.compiling import Kernel, borrows, helper
from rulelearn.engine.flat_nodes import BALLOT, NONE, Array, Record, as_bool
from rulelearn.learners.trees.criteria import x_log_x
from rulelearn.learners.trees.cuts import LEFT, RIGHT
from rulelearn.learners.trees.encoding import Data
from rulelearn.learners.trees.grower import Growth, branch_out, can_go_on, may_split, open_node
from rulelearn.learners.trees.piles import Divider, Pile, weight_at
from rulelearn.learners.trees.recipes import MOST_POINTS, MOST_VOTES, Recipe
from rulelearn.learners.trees.splits import (
    Search,
    best_column,
    entries_of,
    mark_rows,
    write_threshold,
)
from rulelearn.learners.trees.tallies import TIE, Here


@Kernel
@borrows
def grow_ballots(
    data: Data,
    recipe: Recipe,
    pile: Pile,
    growth: Growth,
    search: Search,
    divider: Divider,
    budget: int,
) -> None:
    """As `grow_nodes`, but each node parts its rows by their score."""
    state = growth.state[0]
    while budget > 0 and can_go_on(growth, len(divider.branches)):
        job = growth.waiting[state["waiting"] - 1]
        node, links = growth.nodes[job["node"]], growth.links[state["links"] :]
        here = open_node(data, recipe.criterion, pile, job, node, search, divider)
        budget -= len(here.rows)
        votes, scores = growth.votes[state["votes"] :], divider.spare[: len(here.rows)]
        if may_split(recipe, here, job):
            here = _one_against_the_rest(data, here, search.slots.labels, node["answer"])
            state["weight"] = here.weight
            if best_column(data, recipe, pile.lists, job, here, search) != NONE:
                count = _elect(search.findings, here.tolerance, votes)
                for place in range(len(scores)):
                    scores[place] = 0
                for vote in votes[:count]:
                    _cast(data, pile.lists, job["start"], here, search, vote, node, links, scores)
                links[0]["key"], links[0]["branch"] = state["votes"], state["votes"] + count
                _part_scores(data, recipe, here, votes[:count], scores, search.scores, node, links)
        if node["column"] == NONE:
            state["waiting"] -= 1
        else:
            state["votes"] = links[0]["branch"]
            branch_out(recipe, pile, growth, divider, as_bool(False))


@helper
def _one_against_the_rest(data: Data, here: Here, labels: Array, answer: float) -> Here:
    """Label the node's own class 0 and all others 1. Capacity takes no heed of their sizes, so
    the two are made to weigh the same."""
    classes = here.classes[:2]
    for entry in classes:
        entry["sum"] = 0.0
    for code in range(len(labels)):
        labels[code] = code != answer
    for place in range(len(here.rows)):
        here.labels[place] = labels[data.classes[here.rows[place]]]
        classes[here.labels[place]]["sum"] += weight_at(here.weights, place)
    size, weights = here.size, here.weights
    for entry in classes:
        entry["worth"], entry["sum"] = size / 2 / entry["sum"], size / 2
    return Here(
        here.rows, here.labels, weights, weights, classes, False, size, size, 0.0, size, TIE * size
    )


@helper
def _elect(findings: Array, tolerance: float, votes: Array) -> int:
    """Give votes to the columns of most capacity, and return how many get one."""
    for count in range(MOST_VOTES):
        best, best_gain = NONE, -np.inf
        for index in range(len(findings)):
            is_free = True
            for vote in votes[:count]:
                is_free &= vote["column"] != index
            if is_free and findings[index]["gain"] > best_gain + tolerance:
                best, best_gain = index, findings[index]["gain"]
        share = best_gain / max(tolerance, findings[votes[0]["column"]]["gain"]) if count else 1.0
        if MOST_POINTS * share < 0.5:
            return count
        votes[count]["column"], votes[count]["points"] = best, int(MOST_POINTS * share + 0.500001)
    return MOST_VOTES


@helper
def _cast(
    data: Data,
    lists: Array,
    start: int,
    here: Here,
    search: Search,
    vote: Record,
    node: Record,
    links: Array,
    scores: Array,
) -> None:
    """Write a column's test into its vote, turned to favour the node's class, and score it."""
    column, found = data.columns[vote["column"]], search.findings[vote["column"]]
    (entries,), slots = entries_of(column, lists, start, here), search.slots
    vote["ordered"] = column["ordered"]
    if column["ordered"]:
        write_threshold(column, entries, here, search, found, node, links)
        vote["low"], vote["high"], gap = links[0]["key"], links[1]["key"], found["gap"]
    else:
        for slot in range(column["slot"], found["stop"]):
            slots.sides[slot] = LEFT if slot == found["cut"] else RIGHT
        gap = slots.sides[column["slot"]]
        vote["value"] = np.nan if gap == LEFT else slots.keys[found["cut"]]
    mark_rows(data, column, entries, here, slots, found["cut"], gap)
    lead = 0.0
    for place in range(len(here.rows)):
        if here.labels[place] == LEFT:
            is_own = data.classes[here.rows[place]] == node["answer"]
            share = weight_at(here.weights, place) * here.classes[0 if is_own else 1]["worth"]
            lead += share if is_own else -share
    side = RIGHT if lead < -here.tolerance else LEFT
    vote["negated"], vote["gap"] = side == RIGHT, column["has_gaps"] and gap == side
    for place in range(len(here.rows)):
        scores[place] += int(vote["points"]) if here.labels[place] == side else 0


@helper
def _part_scores(
    data: Data,
    recipe: Recipe,
    here: Here,
    votes: Array,
    scores: Array,
    below: Array,
    node: Record,
    links: Array,
) -> None:
    """Cut the scores where least entropy is left, into three parts or two, and mark the rows.

    `below[label, score]` becomes the weight of that label's rows with a lower score.
    """
    end = 1
    for vote in votes:
        end += int(vote["points"])
    for score in range(end + 1):
        below[0, score] = below[1, score] = 0.0
    for place in range(len(here.rows)):
        label = 0 if data.classes[here.rows[place]] == node["answer"] else 1
        below[label, scores[place] + 1] += weight_at(here.weights, place)
    for score in range(end):
        below[0, score + 1] += below[0, score]
        below[1, score + 1] += below[1, score]
    least = max(recipe.least_branch - 1e-6, 1e-12 * here.size)
    best, low, high = -np.inf, 0, 0
    for width in range(end - 1):
        for cut in range(1, end - width):
            value = _purity(below, 0, cut, least) + _purity(below, cut + width, end, least)
            value += _purity(below, cut, cut + width, least) if width else 0.0
            if value > best + here.tolerance:
                best, low, high = value, cut, cut + width
    if low == 0:
        return
    for score in range(end):
        branch = 0 if score < low else 2 if score >= high > low else 1
        links[1 + score]["key"], links[1 + score]["branch"] = score, branch
    for place in range(len(here.rows)):
        here.labels[place] = links[1 + scores[place]]["branch"]
    node["column"], node["threshold"], node["gap"] = BALLOT, np.nan, NONE
    node["branches"], node["links"] = 3 if high > low else 2, 1 + end


@helper
def _purity(below: Array, start: int, stop: int, least: float) -> float:
    one, rest = below[0, stop] - below[0, start], below[1, stop] - below[1, start]
    return x_log_x(one) + x_log_x(rest) - x_log_x(one + rest) if one + rest >= least else -np.inf
