"""A learned tree in flat arrays: quick to make, to pickle and to predict with."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cache

import numpy as np

from rulelearn.data.table import Categories, Kind, Numbers, Series, Table
from rulelearn.engine.flat_nodes import NONE, Array, Nodes, spans, walk
from rulelearn.engine.flat_tests import branch_conditions
from rulelearn.engine.side_by_side import side_by_side
from rulelearn.language.conditions import Conjunction
from rulelearn.language.numbers import plain
from rulelearn.language.rules import Assignment, Counts, Equation, Rule
from rulelearn.language.trees import Node, Tree

BLOCK_CELLS = 100_000
"""Rows are walked in blocks of about this many cells, which stay in the processor's cache."""


@dataclass(frozen=True, eq=False)
class Tallies:
    """The training rows of each leaf: entries `starts[n]` to `starts[n + 1]` are node `n`'s.

    A quantity has the one class 0.
    """

    starts: Array
    classes: Array
    weights: Array


@dataclass(frozen=True, eq=False)
class FlatTree:
    """`inputs` and `target` are the training columns without their rows.

    `default` is the answer for a row that reaches no leaf, and `totals` the rows of each class.
    """

    shape: Nodes
    inputs: tuple[Series, ...]
    target: Series
    tallies: Tallies
    default: float
    totals: Array

    @property
    def kinds(self) -> dict[str, Kind]:
        """How it reads each column that it tests."""
        tested = (self.inputs[column] for column in self.shape.tested())
        return {column.name: _kind(column) for column in tested}

    def predict(self, table: Table) -> Series:
        """The target for each row of a table whose columns are of the tree's `kinds`."""
        answers = np.append(self.shape.nodes["answer"], self.default)
        if isinstance(self.target, Numbers):
            return Numbers(self.target.name, answers[self.leaves(table)])
        codes = answers.astype(self.target.codes.dtype)[self.leaves(table)]
        return Categories(self.target.name, codes, self.target.values)

    def leaf_counts(self, table: Table) -> Array:
        """For each row, the counts of the rule that decides it, in the order of the classes.

        A leaf that no training row reached counts one row of its own class.
        """
        leaves, leaf_of_row = np.unique(self.leaves(table), return_inverse=True)
        counts = np.zeros((len(leaves), len(self.totals)))
        sizes = np.append(np.diff(self.tallies.starts), 0)[leaves]
        entries = spans(self.tallies.starts[leaves], sizes)
        owners = np.repeat(np.arange(len(leaves)), sizes)
        counts[owners, self.tallies.classes[entries]] = self.tallies.weights[entries]
        if isinstance(self.target, Categories):
            counts[sizes == 0, self.shape.nodes["answer"][leaves[sizes == 0]].astype(int)] = 1
        counts[leaves == NONE] = self.totals
        return np.asarray(counts[leaf_of_row])

    def to_tree(self) -> Tree:
        """The same tree as values of the language."""
        columns, answers = (self.shape.nodes[name].tolist() for name in ("column", "answer"))
        starts, conclusion = self.tallies.starts.tolist(), cache(self._conclusion)
        counts = self._counts(self.tallies.classes, self.tallies.weights)
        nodes: list[Node] = []
        pending: list[tuple[int, int, Conjunction]] = [(0, NONE, ())]
        while pending:
            index, parent, conditions = pending.pop()
            if columns[index] == NONE:
                own = counts[starts[index] : starts[index + 1]]
                nodes.append(Node(parent, conditions, conclusion(answers[index]), own))
                continue
            node = self.shape.nodes[index]
            branches, first = branch_conditions(self.shape, node, self.inputs), int(node["first"])
            pending += [(first + b, len(nodes), branches[b]) for b in reversed(branches)]
            nodes.append(Node(parent, conditions))
        counts = self._counts(np.flatnonzero(self.totals), self.totals[self.totals > 0])
        return Tree(tuple(nodes), Rule((), self._conclusion(self.default), counts))

    def leaves(self, table: Table) -> Array:
        columns = {}
        for index in self.shape.tested():
            trained, column = self.inputs[index], table[self.inputs[index].name]
            columns[index] = column.as_categories() if isinstance(trained, Categories) else column
        return np.asarray(leaves_reached([self.shape], self.inputs, columns, len(table))[0])

    def _conclusion(self, answer: float) -> Assignment | Equation:
        if isinstance(self.target, Numbers):
            return Equation(self.target.name, plain(answer))
        return Assignment(self.target.name, self.target.values[int(answer)])

    def _counts(self, classes: Array, weights: Array) -> Counts:
        """Twelve digits hide the order in which the weights were added."""
        names = self.target.values if isinstance(self.target, Categories) else ("rows",)
        rounded = map(cache(lambda weight: plain(float(f"{weight:.12g}"))), weights.tolist())
        return tuple(zip((names[code] for code in classes.tolist()), rounded, strict=True))


def leaves_reached(
    shapes: Sequence[Nodes],
    inputs: Sequence[Series],
    columns: dict[int, Series],
    rows: int,
    threads: int = 1,
) -> Array:
    """Each row's leaf in each tree, or NONE. `columns` go by their places in `inputs`."""
    leaves = np.zeros((len(shapes), rows), np.int32)
    places = np.zeros(len(inputs), np.uint32)
    places[list(columns)] = range(len(columns))
    recodings = [_recoding(column, inputs[index]) for index, column in columns.items()]
    block = max(1024, BLOCK_CELLS // (len(columns) + 1))
    starts = range(0, rows, block)
    kernel = walk.sized(2 * leaves.size * np.log2(len(shapes[0].nodes)))
    threads = max(1, min(threads, len(starts) // 4))

    def walk_blocks(turn: int) -> None:
        cells, going = np.empty((len(columns), min(block, rows))), np.empty(256, np.uint32)
        for start in starts[turn::threads]:
            part = slice(start, min(start + block, rows))
            for line, column, recoding in zip(cells, columns.values(), recodings, strict=True):
                if isinstance(column, Numbers):
                    line[: part.stop - start] = column.numbers[part]
                else:
                    recoding.take(column.codes[part], out=line[: part.stop - start], mode="wrap")
            for shape, at in zip(shapes, leaves, strict=True):
                kernel(*shape, places, cells, at[part], going)

    side_by_side(walk_blocks, range(threads), threads)
    return leaves


def _recoding(column: Series, trained: Series) -> Array:
    """The training code of each of a column's codes: NONE if unseen, and NaN for a gap."""
    if not (isinstance(column, Categories) and isinstance(trained, Categories)):
        return np.empty(0)
    if column.values is trained.values:
        return np.append(np.arange(len(column.values)), np.nan)
    codes = {value: code for code, value in enumerate(trained.values)}
    return np.array([*(codes.get(value, NONE) for value in column.values), np.nan])


def _kind(column: Series) -> Kind:
    if isinstance(column, Numbers):
        return "date" if column.are_dates else "number"
    if any(isinstance(value, str) for value in column.values):
        return "text"
    return "date" if any(isinstance(value, date) for value in column.values) else "value"
