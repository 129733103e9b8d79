"""The report's tree, with the report's own rows at each node."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

import numpy as np

from rulelearn.data.table import Numbers, Series, Table
from rulelearn.engine.cover import holds
from rulelearn.language.terms import Value
from rulelearn.language.trees import Tree
from rulelearn.output.report.cards import Indices
from rulelearn.output.sketch import Sketch, sketch

MOST_NODES = 1500
MOST_LEVELS = 40
_NODES_IN_VIEW = 30


def recounted(tree: Tree, table: Table, actual: Series, palette: dict[Value, str]) -> Sketch:
    drawn = sketch(tree, MOST_NODES, MOST_LEVELS)
    is_open = ~actual.missing
    reaching = [np.arange(len(table))]
    for spot in drawn.spots:
        del reaching[spot.depth + 1 :]
        rows = reaching[-1][is_open[reaching[-1]]]
        for condition in spot.node.conditions:
            rows = rows[holds(condition, table, rows)]
        reaching.append(rows)
        spot.counts = _counts(actual, rows)
        if spot.node.conclusion:
            is_open[rows] = False
    return replace(drawn, colours=drawn.colours | palette)


def levels_in_view(drawn: Sketch) -> int:
    """How many levels start unfolded."""
    depths = sorted(spot.depth for spot in drawn.spots)
    return max(1, depths[_NODES_IN_VIEW] - 1) if len(depths) > _NODES_IN_VIEW else depths[-1]


def _counts(actual: Series, rows: Indices) -> Counter[Value]:
    if isinstance(actual, Numbers):
        return Counter({"rows": len(rows)})
    counts = actual.take(rows).counts()
    return Counter({actual.values[code]: int(counts[code]) for code in np.flatnonzero(counts)})
