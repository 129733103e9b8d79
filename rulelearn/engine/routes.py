"""Taking rows down a flat tree to its leaves.

Which test comes next, and how it turns out, no processor can foresee. So every common test is
made the same sum, without a jump, which picks the next node from a table of exits.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rulelearn.data.table import MISSING, Categories, Numbers, Series
from rulelearn.engine.compiling import Kernel, borrows, helper
from rulelearn.engine.flat_nodes import (
    BALLOT,
    NONE,
    Array,
    Nodes,
    Record,
    as_int,
    as_place,
    branch_of,
)
from rulelearn.engine.side_by_side import side_by_side

BLOCK_CELLS = 60_000
"""Rows are walked in blocks of about this many cells, which stay in the processor's cache."""

STEP = np.dtype(
    [
        ("threshold", "f8"),
        ("place", "i4"),  # Of its column among those tested. NONE: the node itself must be asked.
        ("exits", "u4"),  # Where they start: for an unseen value, a gap, and then each link.
    ]
)

_UNSEEN = MISSING - 1
"""In place of the code of a value that the training rows lacked."""

_STOP = -2
"""An exit to leaf `n` holds `_STOP - n`, which leaves NONE as it is."""


@dataclass(frozen=True, eq=False)
class Routes:
    """`tested` are the training columns that the tree reads; `places` go by all columns."""

    shape: Nodes
    tested: list[Series]
    places: Array
    steps: Array
    exits: Array

    @classmethod
    def of(cls, shape: Nodes, inputs: Sequence[Series]) -> Routes:
        tested, places = shape.tested(), np.zeros(len(inputs), np.int32)
        places[tested] = range(len(tested))
        widths = np.array([len(c.values) if isinstance(c, Categories) else 2 for c in inputs], int)
        size = int(np.sum(shape.nodes["links"] + 2, where=shape.nodes["column"] >= 0))
        steps, exits = np.empty(len(shape.nodes), STEP), np.empty(size, np.int32)
        _lay_out.sized(2 * size)(shape.nodes, shape.links, widths, places, steps, exits)
        return cls(shape, [inputs[index] for index in tested], places, steps, exits)

    def leaves(self, columns: Sequence[Series], rows: int, threads: int = 1) -> Array:
        """Each row's leaf, or NONE. The columns are the rows' own, one for each that is tested."""
        leaves = np.zeros(rows, np.int32)
        readings = [_reading(*pair) for pair in zip(columns, self.tested, strict=True)]
        block = max(1024, BLOCK_CELLS // (len(columns) + 1))
        starts = range(0, rows if self.shape.nodes["column"][0] != NONE else 0, block)
        kernel = _walk.sized(2 * rows * np.log2(len(self.steps)))
        threads = max(1, min(threads, len(starts) // 8))

        def walk_blocks(turn: int) -> None:
            cells, going = np.empty((len(columns), min(block, rows))), np.empty(256, np.uint32)
            for start in starts[turn::threads]:
                part = slice(start, min(start + block, rows))
                for line, (own, codes) in zip(cells, readings, strict=True):
                    line[: part.stop - start] = (
                        own[part] if codes is None else codes.take(own[part])
                    )
                kernel(self.shape, self.places, self.steps, self.exits, cells, leaves[part], going)

        side_by_side(walk_blocks, range(threads), threads)
        return leaves


def _reading(column: Series, trained: Series) -> tuple[Array, Array | None]:
    """Its numbers; or its codes, with the training code of each where those differ."""
    if isinstance(trained, Numbers):
        assert isinstance(column, Numbers)
        return column.numbers, None
    column = column.as_categories()
    if column.values is trained.values or column.values == trained.values:
        return column.codes, None
    codes = {value: code for code, value in enumerate(trained.values)}
    return column.codes, np.array(
        [*(codes.get(value, _UNSEEN) for value in column.values), MISSING]
    )


@Kernel
@borrows
def _lay_out(
    nodes: Array, links: Array, widths: Array, places: Array, steps: Array, exits: Array
) -> None:
    """Fill the steps and exits. A ballot, or a test on some of many values, gets no exits."""
    used = 0
    for index in range(len(nodes)):
        node, step = nodes[index], steps[index]
        step["threshold"], step["place"], step["exits"] = node["threshold"], NONE, used
        if node["column"] < 0 or node["links"] != widths[node["column"]]:
            continue
        step["place"] = places[node["column"]]
        for way in range(_UNSEEN, node["links"]):
            branch = links[node["link"] + way]["branch"] if way >= 0 else NONE
            if branch == NONE:
                branch = node["gap"] if way == MISSING else node["other"]
            exits[used] = _exit(nodes, node, branch)
            used += 1


@Kernel
@borrows
def _walk(
    shape: Nodes, places: Array, steps: Array, exits: Array, cells: Array, at: Array, going: Array
) -> None:
    """Move each row from the root, which it is `at`, to its leaf or to NONE.

    As many rows as fit in `going` take each step side by side, so that one's wait for memory hides
    another's.
    """
    for start in range(0, len(at), len(going)):
        count = min(len(going), len(at) - start)
        for lane in range(count):
            going[lane] = start + lane
        while count > 0:
            lanes, count = count, 0
            for lane in range(lanes):
                row = going[lane]
                step = steps[as_place(at[row])]
                if step["place"] == NONE:
                    child = _ask(shape, places, cells[:, row], shape.nodes[at[row]])
                else:
                    cell, threshold = cells[as_place(step["place"]), row], step["threshold"]
                    code = as_int(cell if threshold != threshold else 0.0)
                    way = code - _UNSEEN + (cell > threshold) - (cell != cell)
                    child = as_int(exits[as_place(step["exits"] + way)])
                at[row], going[as_place(count)] = child, row
                count += child > 0
    for row in range(len(at)):
        at[row] = _STOP - at[row]


@helper
def _ask(shape: Nodes, places: Array, cells: Array, node: Record) -> int:
    """The exit that a row takes from a node that has no table of them."""
    if node["column"] == BALLOT:
        ballot, link = shape.links[node["link"]], node["link"] + 1
        for place in range(ballot["key"], ballot["branch"]):
            vote = shape.votes[place]
            link += vote["points"] * _earns(vote, cells[places[vote["column"]]])
        branch = shape.links[link]["branch"]
    else:
        code = cells[places[node["column"]]]
        branch = node["gap"] if code == MISSING else branch_of(node, shape.links, code)
    return _exit(shape.nodes, node, branch)


@helper
def _exit(nodes: Array, node: Record, branch: int) -> int:
    if branch == NONE:
        return NONE
    child = node["first"] + branch
    return int(_STOP - child if nodes[child]["column"] == NONE else child)


@helper
def _earns(vote: Record, cell: float) -> bool:
    if cell != cell or (cell == MISSING and not vote["ordered"]):
        return bool(vote["gap"])
    holds = cell <= vote["value"] if vote["ordered"] else cell == vote["value"]
    return bool(holds != vote["negated"])
