"""What a picture of a tree says at each node, before anything is placed."""

from __future__ import annotations

import heapq
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from rulelearn.language.rules import Assignment, Equation
from rulelearn.language.terms import Value, sort_key
from rulelearn.language.trees import Node, Tree
from rulelearn.output.labels import Phrase, counted, figure, outcome, phrase, shown
from rulelearn.output.palette import NEUTRAL, colours

MOST_SHARES = 8
"""A node's smaller classes beyond these are drawn as one."""


@dataclass(eq=False)
class Spot:
    """A node to draw: its place in `Tree.nodes`, and how many nodes below it are left out."""

    index: int
    node: Node
    depth: int
    counts: Counter[Value]
    left_out: int = 0
    children: list[Spot] = field(default_factory=list, repr=False)

    @property
    def phrases(self) -> list[Phrase]:
        return list(map(phrase, self.node.conditions))

    @property
    def test(self) -> str:
        """The branch into the node, in full."""
        return " and ".join(map(str, self.phrases))

    @property
    def question(self) -> str:
        """The column that all the branches out of the node test, or nothing."""
        subjects = {part.subject for child in self.children for part in child.phrases}
        return subjects.pop() if len(subjects) == 1 else ""

    def answer(self, question: str) -> str:
        """The branch into the node, without the column that its parent names."""
        if not question:
            return self.test
        return " and ".join(part.claim.removeprefix("= ") for part in self.phrases)

    @property
    def ending(self) -> str:
        """What stands at the end of a branch; nothing for a node that branches on."""
        if self.node.conclusion:
            return outcome(self.node.conclusion)
        if self.left_out:
            return f"… {counted(self.left_out, 'more node')}"
        return "" if self.children else "no rule"

    @property
    def tally(self) -> str:
        """`14 rows`, or at a leaf with errors `47 of 48 rows`."""
        rows = self.counts.total()
        if isinstance(said := self.node.conclusion, Assignment) and self.counts[said.value] < rows:
            return f"{figure(self.counts[said.value])} of {counted(rows, 'row')}"
        return counted(rows, "row") if self.counts else ""


@dataclass(frozen=True)
class Sketch:
    """The nodes to draw, depth first, and the classes with their colours."""

    spots: list[Spot]
    colours: dict[Value, str]
    target: str
    notes: list[str]

    def colour(self, spot: Spot) -> str:
        said = spot.node.conclusion
        return self.colours[said.value] if isinstance(said, Assignment) else NEUTRAL


def sketch(tree: Tree, most_nodes: int, most_levels: int | None = None) -> Sketch:
    """The top of a tree. Where it is too large, the branches with most rows are opened first."""
    nodes = tree.nodes
    if len(nodes) <= 1 and (lone := tree.default):
        assert isinstance(lone.conclusion, Assignment | Equation)
        nodes = (Node(-1, (), lone.conclusion, lone.counts),)
    # A learned tree's ELSE has counts, and so has each of its leaves that a row reached.
    counts = _summed(nodes, are_all_counted=bool(tree.default and tree.default.counts))
    spots = _opened(nodes, counts, most_nodes, most_levels or len(nodes))
    notes = []
    if len(nodes) > 1 and tree.default:
        assert isinstance(tree.default.conclusion, Assignment | Equation)
        notes.append(f"A row that reaches no leaf gets {outcome(tree.default.conclusion)}.")
    if len(spots) < len(nodes):
        notes.append(f"Showing {len(spots):,} of the tree's {len(nodes):,} nodes.")
    target = next((node.conclusion.column for node in nodes if node.conclusion), "")
    return Sketch(spots, colours(_classes(nodes)), shown(target), notes)


def shares(counts: Counter[Value], palette: dict[Value, str]) -> list[tuple[str, float]]:
    """The colour and share of each class of a node, in the order of the classes."""
    total = counts.total()
    largest = [value for value, count in counts.most_common(MOST_SHARES) if count > 0]
    found = [(palette.get(v, NEUTRAL), counts[v] / total) for v in sorted(largest, key=sort_key)]
    rest = 1 - sum(share for _, share in found)
    return [*found, (NEUTRAL, rest)] if found and rest > 1e-9 else found


def _classes(nodes: Sequence[Node]) -> Iterator[Value]:
    for node in nodes:
        if isinstance(node.conclusion, Assignment):
            yield node.conclusion.value
            yield from (value for value, _ in node.counts)


def _summed(nodes: Sequence[Node], are_all_counted: bool) -> list[Counter[Value]]:
    """Each node's rows by class. A sum with an unknown part is left empty."""
    counts = [Counter[Value](dict(node.counts)) for node in nodes]
    unknown = set()
    for index in range(len(nodes) - 1, -1, -1):
        node = nodes[index]
        if index in unknown or (node.conclusion and not node.counts and not are_all_counted):
            unknown.add(node.parent)
            counts[index].clear()
        elif index:
            counts[node.parent].update(counts[index])
    return counts


def _opened(
    nodes: Sequence[Node], counts: list[Counter[Value]], most_nodes: int, most_levels: int
) -> list[Spot]:
    children: list[list[int]] = [[] for _ in nodes]
    below = [0] * len(nodes)
    for index in range(len(nodes) - 1, 0, -1):
        children[nodes[index].parent].append(index)
        below[nodes[index].parent] += below[index] + 1
    spots = {0: Spot(0, nodes[0], 0, counts[0], below[0])}
    waiting = [(0, 0, 0)]
    while waiting:
        spot = spots[heapq.heappop(waiting)[-1]]
        branches, room = children[spot.index][::-1], most_nodes - len(spots)
        # Only the root, which must show something, is ever opened in part.
        if spot.depth >= most_levels or (len(branches) > room and spot.index):
            continue
        for index in branches[:room]:
            spots[index] = Spot(index, nodes[index], spot.depth + 1, counts[index], below[index])
            spot.children.append(spots[index])
            spot.left_out -= below[index] + 1
            heapq.heappush(waiting, (-counts[index].total(), spot.depth, index))
    return [spots[index] for index in sorted(spots)]
