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
from rulelearn.engine.memory import byte_at, number_at
from rulelearn.engine.side_by_side import side_by_side

LANES = 256
"""So many rows take each step side by side, so that one's wait for memory hides another's."""

PART_ROWS = 32_768
"""What a thread takes at a time."""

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
        cells = [_cells(*pair) for pair in zip(columns, self.tested, strict=True)]
        assert all(len(line) == rows for line in cells)
        sources = np.array([(line.ctypes.data, line.itemsize) for line in cells], np.intp)
        kernel = _walk.sized(2 * rows * np.log2(len(self.steps)))

        def walk_part(start: int) -> None:
            space = np.empty((len(cells), LANES)), np.empty(LANES, np.uint32)
            at = leaves[start : start + PART_ROWS]
            kernel(*self.shape, self.places, self.steps, self.exits, sources, start, at, *space)

        starts = range(0, rows if cells else 0, PART_ROWS)
        side_by_side(walk_part, starts, threads)
        return leaves


def _cells(column: Series, trained: Series) -> Array:
    """Its numbers, or the training code of each of its values: as bytes, or else as floats."""
    if isinstance(trained, Numbers):
        assert isinstance(column, Numbers)
        return np.ascontiguousarray(column.numbers, np.float64)
    column, kind = column.as_categories(), np.int8 if len(trained.values) < 128 else np.float64
    if column.values is trained.values or column.values == trained.values:
        return np.ascontiguousarray(column.codes, kind)
    codes = {value: code for code, value in enumerate(trained.values)}
    recoding = np.array([*(codes.get(value, _UNSEEN) for value in column.values), MISSING], kind)
    return np.asarray(recoding[column.codes])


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
    nodes: Array,
    links: Array,
    votes: Array,
    places: Array,
    steps: Array,
    exits: Array,
    sources: Array,
    first_row: int,
    leaves: Array,
    cells: Array,
    going: Array,
) -> None:
    """Take the rows from `first_row` on to their `leaves`, where they start at the root."""
    for start in range(0, len(leaves), LANES):
        at = leaves[start : start + LANES]
        count = len(at)
        _fetch(sources, first_row + start, count, cells)
        for lane in range(count):
            going[lane] = lane
        while count > 0:
            lanes, count = count, 0
            for lane in range(lanes):
                row = going[lane]
                step = steps[as_place(at[row])]
                if step["place"] == NONE:
                    child = _ask(nodes, links, votes, places, cells[:, row], nodes[at[row]])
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
def _fetch(sources: Array, start: int, count: int, cells: Array) -> None:
    """Copy some rows of each column, which is given by its address and its bytes to a cell."""
    for place in range(len(sources)):
        address, line = sources[place, 0], cells[place]
        if sources[place, 1] == 1:
            for row in range(count):
                line[row] = byte_at(address, start + row)
        else:
            for row in range(count):
                line[row] = number_at(address, start + row)


@helper
def _ask(
    nodes: Array, links: Array, votes: Array, places: Array, cells: Array, node: Record
) -> int:
    """The exit that a row takes from a node that has no table of them."""
    if node["column"] == BALLOT:
        ballot, link = links[node["link"]], node["link"] + 1
        for place in range(ballot["key"], ballot["branch"]):
            vote = votes[place]
            link += vote["points"] * _earns(vote, cells[places[vote["column"]]])
        branch = links[link]["branch"]
    else:
        code = cells[places[node["column"]]]
        branch = node["gap"] if code == MISSING else branch_of(node, links, code)
    return _exit(nodes, node, branch)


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
