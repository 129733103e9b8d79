"""Putting training rows to the tests of a tree that is already grown, as C4.5's pruning does.

`cells` holds the address of each listed column's numbers.
"""

from __future__ import annotations

import math

import numpy as np

from rulelearn.engine.compiling import helper
from rulelearn.engine.flat_nodes import NONE, Array, Record, as_int, branch_of
from rulelearn.engine.memory import AHEAD, number_at, prefetch
from rulelearn.learners.trees.encoding import MOST_BYTE_VALUES, Data
from rulelearn.learners.trees.piles import COLD_ROWS, SHARED, last_ahead


@helper
def mark_anew(
    codes: Array,
    cells: Array,
    column: Record,
    node: Record,
    links: Array,
    rows: Array,
    marks: Array,
    is_final: bool,
) -> None:
    """Mark each row with its branch. Raising adds rows, which may narrow a threshold's gap."""
    low, high, low_row, high_row = -np.inf, np.inf, NONE, NONE
    far, threshold = last_ahead(rows, COLD_ROWS), node["threshold"]
    for place in range(len(rows)):
        if place < far and column["listed"]:
            prefetch(cells[column["place"]], rows[place + AHEAD])
        elif place < far:
            prefetch(codes, rows[place + AHEAD])
        cell = _cell(codes, cells, column, rows[place])
        marks[place] = SHARED if cell != cell else branch_of(node, links, cell)
        # Few rows lie between the nearest two so far, so this test is easy to foresee.
        if is_final and column["ordered"] and min(cell - low, high - cell) > 0:
            if cell <= threshold:
                low, low_row = cell, rows[place]
            else:
                high, high_row = cell, rows[place]
    if low_row != NONE and high_row != NONE:
        links[node["link"]]["key"], links[node["link"] + 1]["key"] = low_row, high_row


@helper
def place_gaps(
    data: Data,
    cells: Array,
    nodes: Array,
    links: Array,
    node: Record,
    rows: Array,
    weights: Array,
    sums: Array,
) -> None:
    """Move gaps from the largest branch to one that gets a standard error more right."""
    if node["column"] == NONE or node["gap"] == NONE or node["branches"] > MOST_BYTE_VALUES:
        return
    column, count, first = data.columns[node["column"]], node["branches"], as_int(node["first"])
    leads, disputed = sums[:count], sums[count:]
    for branch in range(count):
        leads[branch] = disputed[branch] = 0.0
    for place in range(len(rows)):
        row = rows[place]
        if np.isnan(_cell(data.codes, cells, column, row)):
            weight = weights[place] * data.worth[data.classes[row]]
            usual = _is_right(data, cells, nodes, links, first + node["gap"], row)
            for branch in range(count):
                if branch != node["gap"]:
                    lead = _is_right(data, cells, nodes, links, first + branch, row) - usual
                    leads[branch] += weight * lead
                    disputed[branch] += weight * abs(lead)
    most = 0.0
    for branch in range(count):
        if leads[branch] > max(most, math.sqrt(disputed[branch])) + 1e-6:
            node["gap"], most = branch, leads[branch]


@helper
def _is_right(data: Data, cells: Array, nodes: Array, links: Array, index: int, row: int) -> int:
    while nodes[index]["column"] != NONE:
        node = nodes[index]
        cell = _cell(data.codes, cells, data.columns[node["column"]], row)
        index = node["first"] + branch_of(node, links, cell)
    return int(nodes[index]["answer"] == data.classes[row])


@helper
def _cell(codes: Array, cells: Array, column: Record, row: int) -> float:
    if column["listed"]:
        return number_at(cells[column["place"]], row)
    code = codes[row, column["place"]] >> column["shift"] & column["mask"]
    return float(column["least"] + (code - 1.0)) if code else np.nan
