"""A learned tree in flat arrays: quick to make, to pickle and to predict with."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import date
from functools import cache, cached_property
from typing import Any

import numpy as np

from rulelearn.data.table import Categories, Kind, Numbers, Series, Table
from rulelearn.engine.flat_nodes import NONE, Array, Nodes, spans
from rulelearn.engine.flat_tests import shared_branches
from rulelearn.engine.routes import Routes
from rulelearn.language.conditions import Conjunction
from rulelearn.language.numbers import plain
from rulelearn.language.rules import Assignment, Counts, Equation, Rule
from rulelearn.language.trees import Node, Tree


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
        return {column.name: _kind(column) for column in self._routes.tested}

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
        fields = ("column", "answer", "first")
        columns, answers, firsts = (self.shape.nodes[name].tolist() for name in fields)
        branches_of = shared_branches(self.shape, self.inputs)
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
            branches, first = branches_of(index), firsts[index]
            pending += [(first + b, len(nodes), branches[b]) for b in reversed(branches)]
            nodes.append(Node(parent, conditions))
        counts = self._counts(np.flatnonzero(self.totals), self.totals[self.totals > 0])
        return Tree(tuple(nodes), Rule((), self._conclusion(self.default), counts))

    def leaves(self, table: Table) -> Array:
        """The node at which each row ends, or NONE."""
        columns = [table[trained.name] for trained in self._routes.tested]
        return self._routes.leaves(columns, len(table))

    @cached_property
    def _routes(self) -> Routes:
        return Routes.of(self.shape, self.inputs)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_routes"}

    def _conclusion(self, answer: float) -> Assignment | Equation:
        if isinstance(self.target, Numbers):
            return Equation(self.target.name, plain(answer))
        return Assignment(self.target.name, self.target.values[int(answer)])

    def _counts(self, classes: Array, weights: Array) -> Counts:
        """Twelve digits hide the order in which the weights were added."""
        names = self.target.values if isinstance(self.target, Categories) else ("rows",)
        rounded = map(cache(lambda weight: plain(float(f"{weight:.12g}"))), weights.tolist())
        return tuple(zip((names[code] for code in classes.tolist()), rounded, strict=True))


def _kind(column: Series) -> Kind:
    if isinstance(column, Numbers):
        return "date" if column.are_dates else "number"
    if any(isinstance(value, str) for value in column.values):
        return "text"
    return "date" if any(isinstance(value, date) for value in column.values) else "value"
