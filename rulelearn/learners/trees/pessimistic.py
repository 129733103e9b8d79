"""C4.5's pruning: by an upper confidence limit on each leaf's errors, with subtree raising."""

from __future__ import annotations

import math

import numpy as np

from rulelearn.engine.compiling import Kernel, borrows, helper
from rulelearn.engine.flat_nodes import NONE, Array, Nodes, Record, as_int
from rulelearn.engine.memory import AHEAD, prefetch
from rulelearn.engine.side_by_side import side_by_side
from rulelearn.learners.trees.encoding import MOST_BYTE_VALUES, Data, as_cells
from rulelearn.learners.trees.jobs import Grower
from rulelearn.learners.trees.piles import (
    COLD_ROWS,
    Divider,
    Pile,
    deal_rows,
    heaviest,
    last_ahead,
    lay_out,
    weight_at,
)
from rulelearn.learners.trees.recipes import UNLIMITED
from rulelearn.learners.trees.retesting import mark_anew, place_gaps
from rulelearn.learners.trees.tallies import TIE

CONFIDENCE = 0.25
_Z = 0.6744897501960817
"""The standard deviations above which that share of a normal distribution lies."""

MARGIN = 0.1
"""The simpler tree wins unless it is expected to make this many errors more."""

VISIT, COMPARE, DECIDE, TRY = range(4)
"""A node's branches are pruned, then its rows are tried on the largest, and then it is decided."""

FRAME = np.dtype(
    [
        ("as_leaf", "f8"),  # Expected errors, if the node were a leaf,
        ("as_tree", "f8"),  # as it stands,
        ("raised", "f8"),  # and if its largest branch took its place.
        *((name, "i8") for name in ("step", "node", "start", "stop", "free", "largest", "owner")),
    ]
)
"""A call in the recursion. The pile is unused from `free` on; a TRY reports to its `owner`."""


def prune_pessimistically(shape: Nodes, grower: Grower) -> None:
    """Prune in place, on all the task's rows. The thresholds must lie half way.

    A node's risk becomes the errors that are expected of its subtree.
    """
    task, data = grower.task, grower.data
    listed = np.flatnonzero(data.columns["listed"])
    numbers = [np.ascontiguousarray(as_cells(task.inputs[index]), float) for index in listed]
    cells = np.array([column.ctypes.data for column in numbers], np.intp)
    pile = grower.pile(np.arange(len(task), dtype=np.uint32), task.weights, lists=0)
    widest = int(shape.nodes["branches"].max()) + 1
    most_frames = widest * (3 + sum(1 for _ in shape.levels()))
    kernel = _prune.sized(12 * len(task) * np.log2(len(shape.nodes)))

    def prune(parent: int, node: int, pile: Pile, rows: int, threads: int) -> None:
        """With threads to spare, the node's branches are pruned side by side."""
        frames, sums = np.zeros(most_frames, FRAME), np.zeros(max(len(data.worth), 2 * widest))
        frames["node"][:2] = parent, node
        frames["stop"][1] = frames["free"][1] = rows
        depth, tree = 2, (data, cells, shape.nodes, shape.links)
        while depth > 1:
            steps = 1 if threads > 1 else UNLIMITED
            divider = Divider.of(pile, len(pile.rows), widest)
            depth = kernel(*tree, pile, divider, frames, depth, sums, steps)
            del divider
            if threads > 1 and depth > 2:
                prune_branches(node, pile, frames[2:depth], threads)
                depth, threads = 2, 1
            elif depth > 1:
                pile = pile.span(0, len(pile.rows), room=len(pile.rows) + 1)

    def prune_branches(node: int, pile: Pile, frames: Array, threads: int) -> None:
        def prune_branch(frame: Record) -> None:
            start, stop = frame["start"], frame["stop"]
            prune(node, frame["node"], pile.span(start, stop), stop - start, 1)

        side_by_side(prune_branch, frames, threads)

    prune(0, 0, pile, len(task), grower.threads_for(len(task)) if widest <= MOST_BYTE_VALUES else 1)


@helper
def expected_errors(weight: float, errors: float) -> float:
    """The upper confidence limit on the errors of a leaf that errs so on its training rows."""
    if weight <= 1e-6:
        return 0.0
    if errors >= 1:
        return _normal_limit(weight, errors)
    without_errors = weight * (1 - math.exp(math.log(CONFIDENCE) / weight))
    return without_errors + errors * (_normal_limit(weight, 1.0) - without_errors)


@helper
def _normal_limit(weight: float, errors: float) -> float:
    if errors + 0.5 >= weight:
        return max(weight, errors)
    rate, z = (errors + 0.5) / weight, _Z * _Z / weight
    return weight * (rate + z / 2 + math.sqrt(z * rate * (1 - rate) + z * z / 4)) / (1 + z)


@Kernel
@borrows
def _prune(
    data: Data,
    cells: Array,
    nodes: Array,
    links: Array,
    pile: Pile,
    divider: Divider,
    frames: Array,
    depth: int,
    sums: Array,
    steps: int,
) -> int:
    """Work off all frames but the first, unless steps or pile run out. Return how many are left."""
    while depth > 1 and steps > 0:
        steps -= 1
        frame = frames[depth - 1]
        step, index, start, stop = frame["step"], frame["node"], frame["start"], frame["stop"]
        node, rows, weights = nodes[index], pile.rows[start:stop], pile.weights[start:stop]
        if step == COMPARE:
            _start_trial(frames, depth, node, nodes)
            depth += 1
            continue
        if step == DECIDE:
            if _decide(frame, nodes):
                place_gaps(data, cells, nodes, links, node, rows, weights, sums)
                depth -= 1
            continue
        owner = frames[frame["owner"]]
        if step == TRY and owner["raised"] > min(owner["as_leaf"], owner["as_tree"]) + MARGIN:
            depth -= 1  # More rows bring more errors, so the trial is lost already.
            continue
        if step == VISIT or node["column"] == NONE:
            frame["as_leaf"], answer = _as_leaf(data, rows, weights, sums)
            if step == VISIT:
                node["risk"] = frame["as_leaf"]
                node["answer"] = answer if len(rows) else nodes[owner["node"]]["answer"]
        if node["column"] == NONE:
            owner["raised"] += frame["as_leaf"] - node["risk"]
            depth -= 1
            continue

        column, count = data.columns[node["column"]], as_int(node["branches"])
        marks, branches = divider.marks[: len(rows)], divider.branches[:count]
        mark_anew(data.codes, cells, column, node, links, rows, marks, step == VISIT)
        size = lay_out(marks, weights, branches)
        # Shared rows change weight, so they go to fresh places: this node needs its own again.
        target, free = (
            (start, frame["free"]) if size == len(rows) else (frame["free"], frame["free"] + size)
        )
        if free > len(pile.rows):
            return depth
        deal_rows(pile, start, stop, divider, count, target)
        reports_to = frame["owner"] if step == TRY else depth - 1
        if step == TRY:
            depth -= 1
        else:
            frame["step"], frame["largest"] = COMPARE, heaviest(branches)
            node["gap"] = frame["largest"] if column["has_gaps"] else NONE
        for branch in range(count):
            child = frames[depth]
            child["step"], child["node"], child["free"] = step, node["first"] + branch, free
            child["start"] = target + branches[branch]["start"]
            child["stop"], child["owner"] = target + branches[branch]["stop"], reports_to
            depth += 1
    return depth


@helper
def _start_trial(frames: Array, depth: int, node: Record, nodes: Array) -> None:
    """Send all the node's rows down its largest branch, whose leaves report what they add."""
    frame, trial = frames[depth - 1], frames[depth]
    frame["step"], frame["as_tree"] = DECIDE, 0.0
    for branch in range(node["branches"]):
        frame["as_tree"] += nodes[node["first"] + branch]["risk"]
    trial["step"], trial["node"], trial["owner"] = TRY, node["first"] + frame["largest"], depth - 1
    trial["start"], trial["stop"], trial["free"] = frame["start"], frame["stop"], frame["free"]
    frame["raised"] = nodes[trial["node"]]["risk"]


@helper
def _decide(frame: Record, nodes: Array) -> bool:
    """Return whether the node is done with. If its branch was raised, it must be pruned anew."""
    index = frame["node"]
    if frame["as_leaf"] <= min(frame["as_tree"], frame["raised"]) + MARGIN + 1e-6:
        nodes[index]["column"] = NONE
    elif frame["raised"] <= frame["as_tree"] + MARGIN + 1e-6:
        nodes[index] = nodes[nodes[index]["first"] + frame["largest"]]
        frame["step"] = VISIT
        return False
    else:
        nodes[index]["risk"] = frame["as_tree"]
    return True


@helper
def _as_leaf(data: Data, rows: Array, weights: Array, sums: Array) -> tuple[float, int]:
    """The expected errors of some rows as one leaf, and its class."""
    for code in range(len(data.worth)):
        sums[code] = 0.0
    far = last_ahead(rows, COLD_ROWS)
    for place in range(len(rows)):
        if place < far:
            prefetch(data.classes, rows[place + AHEAD])
        sums[data.classes[rows[place]]] += weight_at(weights, place)
    weight, most, answer = 0.0, 0.0, 0
    for code in range(len(data.worth)):
        total = sums[code] * data.worth[code]
        weight += total
        if total > most * (1 + TIE):
            most, answer = total, code
    return expected_errors(weight, weight - most), answer
