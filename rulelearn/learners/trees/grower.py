"""The one grower: take a node, weigh its rows, choose a test, divide the rows, repeat."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from rulelearn.engine.compiling import Kernel, borrows, helper
from rulelearn.engine.flat_nodes import NONE, Array, Record, as_int
from rulelearn.learners.trees.encoding import Data
from rulelearn.learners.trees.piles import (
    Divider,
    Pile,
    deal_list,
    deal_rows,
    heaviest,
    lay_out,
)
from rulelearn.learners.trees.recipes import Recipe
from rulelearn.learners.trees.splits import (
    Search,
    best_column,
    entries_of,
    mark_rows,
    write_threshold,
    write_values,
)
from rulelearn.learners.trees.tallies import Here, weigh_classes, weigh_quantity

WAITING = np.dtype([(name, "i8") for name in ("node", "start", "stop", "depth", "turn")])
"""A node that is yet to be split, with its span of the pile and the column whose turn it is."""

GROWN = -1
"""In place of a depth: the node is split, and its branches are done when its turn comes again."""

STATE = np.dtype(
    [
        ("nodes", "i8"),  # How many of each are in use.
        ("links", "i8"),
        ("votes", "i8"),
        ("waiting", "i8"),
        ("wanted", "i8"),  # The length of pile that the next node needs.
        ("weight", "f8"),  # Of the last node, for --steps.
        ("impurity", "f8"),
    ]
)


class Growth(NamedTuple):
    """A tree so far. The arrays have room to spare."""

    nodes: Array
    links: Array
    votes: Array
    waiting: Array
    state: Array


@Kernel
@borrows
def grow_nodes(
    data: Data,
    recipe: Recipe,
    pile: Pile,
    growth: Growth,
    search: Search,
    divider: Divider,
    budget: int,
) -> None:
    """Split waiting nodes until `budget` rows have been handled, or until room runs out."""
    state = growth.state[0]
    while budget > 0 and can_go_on(growth, len(divider.branches)):
        job = growth.waiting[state["waiting"] - 1]
        node, links = growth.nodes[job["node"]], growth.links[state["links"] :]
        if job["depth"] == GROWN:
            _collapse(growth, node)
            state["waiting"] -= 1
            continue
        here = open_node(data, recipe.criterion, pile, job, node, search, divider)
        state["weight"], state["impurity"] = here.weight, here.impurity
        budget -= 1 + len(here.rows)
        if may_split(recipe, here, job):
            node["column"] = best_column(data, recipe, pile.lists, job, here, search)
        if node["column"] == NONE:
            state["waiting"] -= 1
            continue
        column, found = data.columns[node["column"]], search.findings[node["column"]]
        (entries,) = entries_of(column, pile.lists, job["start"], here)
        if column["ordered"]:
            write_threshold(column, entries, here, search, found, node, links)
        else:
            write_values(recipe, column, search.slots, found["stop"], node, links)
        mark_rows(data, column, entries, here, search.slots, found["cut"], as_int(node["gap"]))
        if not branch_out(recipe, pile, growth, divider, column["has_gaps"]):
            return


@helper
def can_go_on(growth: Growth, most_branches: int) -> bool:
    state = growth.state[0]
    room = min(
        len(growth.nodes) - state["nodes"],
        len(growth.links) - state["links"],
        len(growth.votes) - state["votes"],
        len(growth.waiting) - state["waiting"],
    )
    return bool(state["waiting"] > 0 and room >= most_branches)


@helper
def open_node(
    data: Data,
    criterion: int,
    pile: Pile,
    job: Record,
    node: Record,
    search: Search,
    divider: Divider,
) -> Here:
    """Weigh a node's rows, and make it a leaf for now."""
    node["column"] = node["gap"] = node["other"] = NONE
    node["threshold"], node["branches"], node["links"] = np.nan, 0, 0
    rows, weights = pile.rows[job["start"] : job["stop"]], pile.weights[job["start"] : job["stop"]]
    labels = divider.marks[: len(rows)]
    if len(data.quantities):
        masses = divider.spare_weights[: len(rows)]
        return weigh_quantity(data, rows, weights, labels, masses, search.classes, node)
    return weigh_classes(data, criterion, rows, weights, labels, search.classes, search.slots, node)


@helper
def may_split(recipe: Recipe, here: Here, job: Record) -> bool:
    is_large = here.size >= 2 * recipe.least_branch - 1e-6
    return bool(here.impurity > 0 and is_large and job["depth"] < recipe.max_depth)


@helper
def _collapse(growth: Growth, node: Record) -> None:
    """Make the node a leaf if its branches are, and err no less. They were the last to be made."""
    errors = 0.0
    for child in growth.nodes[node["first"] : node["first"] + node["branches"]]:
        errors += child["risk"] if child["column"] == NONE else -np.inf
    if errors + 1e-6 >= node["risk"]:
        node["column"] = NONE
        growth.state[0]["nodes"], growth.state[0]["links"] = node["first"], node["link"]


@helper
def branch_out(
    recipe: Recipe, pile: Pile, growth: Growth, divider: Divider, has_gaps: bool
) -> bool:
    """Put the next node's children in its place, by its rows' marks. False if the pile is short."""
    state = growth.state[0]
    job = growth.waiting[state["waiting"] - 1]
    start, stop, depth = job["start"], job["stop"], job["depth"]
    node = growth.nodes[job["node"]]
    count = as_int(node["branches"])
    branches = divider.branches[:count]
    size = lay_out(divider.marks[: stop - start], pile.weights[start:stop], branches)
    if start + size > len(pile.rows):
        state["wanted"] = start + size
        return False
    if has_gaps and node["gap"] == NONE:
        node["gap"] = heaviest(branches)
    deal_rows(pile, start, stop, divider, count, start)
    for place in range(len(pile.lists)):
        deal_list(pile.lists[place][start:], stop - start, divider, count)

    node["first"], node["link"] = state["nodes"], state["links"]
    state["links"] += node["links"]
    if recipe.collapses:
        job["stop"], job["depth"] = start, GROWN
    else:
        state["waiting"] -= 1
    for branch in branches:
        child = growth.waiting[state["waiting"]]
        child["node"], child["depth"] = state["nodes"], depth + 1
        child["start"], child["stop"] = start + branch["start"], start + branch["stop"]
        child["turn"] = node["column"] + 1
        growth.nodes[state["nodes"]]["answer"] = node["answer"]  # It stays so if no row comes.
        state["nodes"] += 1
        state["waiting"] += 1
    return True
