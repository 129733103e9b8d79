"""Decision trees as flat values, so that nothing recurses over their depth."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from rulelearn.language.conditions import Conjunction, Printable
from rulelearn.language.rules import Assignment, Conclusion, Counts, Equation, Rule

if TYPE_CHECKING:
    import networkx as nx

DEFAULT_TARGET = "class"
"""What a tree concludes when it does not say."""


@dataclass(frozen=True, slots=True)
class Node:
    """A branch and what it leads to. Only a leaf has a conclusion and counts.

    The root has parent -1 and no conditions. Other nodes have one, or two for a range.
    """

    parent: int
    conditions: Conjunction = ()
    conclusion: Assignment | Equation | None = None
    counts: Counts = ()


@dataclass(frozen=True, slots=True)
class Tree(Printable):
    """Nodes in the order printed (depth first), and the ELSE for rows that reach no leaf."""

    nodes: tuple[Node, ...]
    default: Rule | None = None

    @property
    def with_default(self) -> tuple[Node | Rule, ...]:
        """The nodes, and the ELSE last."""
        return (*self.nodes, self.default) if self.default else self.nodes

    @property
    def target(self) -> str | None:
        """The column concluded, or None without any leaf or ELSE."""
        return first.column if isinstance(first := self._first, Assignment | Equation) else None

    @property
    def is_quantity(self) -> bool:
        return isinstance(self._first, Equation)

    @property
    def _first(self) -> Conclusion | None:
        return next((node.conclusion for node in self.with_default if node.conclusion), None)

    def depths(self) -> list[int]:
        """Each node's distance from the root."""
        found = [0] * len(self.nodes)
        for index, node in enumerate(self.nodes[1:], 1):
            found[index] = found[node.parent] + 1
        return found

    def to_networkx(self) -> nx.DiGraph:
        """A graph with node 0 as its root. See `rulelearn.language.graphs` for the attributes."""
        from rulelearn.language.graphs import to_graph

        return to_graph(self)
