"""A tree's nodes in flat arrays."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeAlias, cast

import numpy as np
from numpy.typing import NDArray

from rulelearn.engine.compiling import helper

Array: TypeAlias = NDArray[Any]
Record: TypeAlias = Any
"""One element of a structured array. Writing to a field writes to the array."""

as_int = cast(Callable[[Any], int], np.int64)
as_bool = cast(Callable[[Any], bool], np.bool_)
"""To Numba `int(x)` may be narrow and `False` is a type; each would compile a helper anew."""

as_place = cast(Callable[[Any], int], np.uintp)
"""An index that cannot be negative, which spares a check at each use."""

NONE = -1
"""No column (a leaf), no branch, or no node."""

BALLOT = -2
"""In place of a column: the node tests the sum of some votes."""

NODE = np.dtype(
    [
        ("threshold", "f8"),  # Larger numbers take branch 1. NaN where the node goes by links.
        ("answer", "f8"),  # A class's code, or a mean.
        ("risk", "f8"),  # The training errors, or squared errors, that it makes as a leaf.
        ("column", "i4"),
        ("first", "i4"),  # Branch `b` leads to node `first + b`, always a later one.
        ("branches", "i4"),
        ("gap", "i4"),  # The branch of a missing value.
        ("other", "i4"),  # The branch of a value without a link.
        ("link", "i4"),  # Where its links start.
        ("links", "i4"),
    ]
)

LINK = np.dtype([("key", "i4"), ("branch", "i4")])
"""A value's code or a score, and its branch. A node's links are sorted by key.

A threshold has two, whose keys are the training rows just below and above it. A ballot's first
link holds the places of its first vote and of the one after its last.
"""

VOTE = np.dtype(
    [
        ("value", "f8"),  # A threshold or a value's code. NaN equals no value.
        ("low", "i4"),  # The training rows around a threshold.
        ("high", "i4"),
        ("column", "i4"),
        ("points", "i4"),
        ("ordered", "?"),  # `<= value` rather than `= value`.
        ("negated", "?"),
        ("gap", "?"),  # A missing value earns the points.
    ],
    align=True,
)


class Nodes(NamedTuple):
    """Node 0 is the root."""

    nodes: Array
    links: Array
    votes: Array

    def copy(self) -> Nodes:
        return Nodes(self.nodes.copy(), self.links.copy(), self.votes.copy())

    def levels(self) -> Iterator[Array]:
        """The nodes at each depth, from the root down."""
        level = np.zeros(1, np.intp)
        while len(level):
            yield level
            inner = level[self.nodes["column"][level] != NONE]
            level = spans(self.nodes["first"][inner], self.nodes["branches"][inner])

    def compacted(self) -> Nodes:
        """Only what the root leads to, numbered level by level."""
        nodes = self.nodes.take(np.concatenate(list(self.levels())))
        is_inner = nodes["column"] != NONE
        branches, links = nodes["branches"] * is_inner, nodes["links"] * is_inner
        kept_links = self.links.take(spans(nodes["link"], links))
        nodes["branches"], nodes["first"] = branches, 1 + np.cumsum(branches) - branches
        nodes["links"], nodes["link"] = links, np.cumsum(links) - links
        return Nodes(nodes, kept_links, self.votes)

    def ballots(self) -> Array:
        """The places of the votes that some node counts."""
        bounds = self.links[self.nodes["link"][self.nodes["column"] == BALLOT]]
        return spans(bounds["key"], bounds["branch"] - bounds["key"])

    def tested(self) -> list[int]:
        """The columns that it tests."""
        columns = np.append(self.nodes["column"], self.votes["column"][self.ballots()])
        return list(np.flatnonzero(np.bincount(columns[columns >= 0])).tolist())


def spans(starts: Array, lengths: Array) -> Array:
    """The ranges with these starts and lengths, end to end."""
    places: Array = np.repeat(starts + lengths - np.cumsum(lengths), lengths)
    places += np.arange(len(places))
    return places


@helper
def branch_of(node: Record, links: Array, cell: float) -> int:
    """The branch for a number or a code (NaN when missing), or NONE.

    Written without a jump that depends on the test's outcome, which no processor could foresee.
    """
    if cell != cell:
        return int(node["gap"])
    if node["threshold"] == node["threshold"]:
        return int(cell > node["threshold"])
    key, other = int(cell), node["other"]
    if 0 <= key < node["links"]:
        link = links[as_place(node["link"] + key)]
        if link["key"] == key:
            return int(link["branch"] + (link["branch"] == NONE) * (other - NONE))
    low, high = as_int(node["link"]), as_int(node["link"] + node["links"])
    while low < high:
        middle = (low + high) // 2
        if links[middle]["key"] == key:
            return int(other if links[middle]["branch"] == NONE else links[middle]["branch"])
        low, high = (middle + 1, high) if links[middle]["key"] < key else (low, middle)
    return int(other)
