"""Trees as networkx graphs, and a graph's paths as rules."""

from __future__ import annotations

import re
from collections.abc import Hashable, Mapping
from functools import cache
from typing import Any, NamedTuple

import networkx as nx

from rulelearn.errors import RulelearnError, listing
from rulelearn.language.conditions import Comparison, Condition, Conjunction, one_of
from rulelearn.language.merging import Key, Region, conditions_of, narrowed
from rulelearn.language.printing import IF_THEN
from rulelearn.language.rules import Assignment, Equation, Rule, RuleSet
from rulelearn.language.terms import Column, Value
from rulelearn.language.trees import DEFAULT_TARGET, Node, Tree
from rulelearn.language.words import name_text

MOST_NODES = 1_000_000
"""The size to which a graph with shared nodes may unfold."""

_COLUMN_KEYS = ("column", "attribute", "feature", "label", "name")
_CLASS_KEYS = ("class", "label", "value", "name")
_TEST_KEYS = ("value", "test", "condition", "label")


def to_graph(tree: Tree) -> nx.DiGraph:
    """Edges have `conditions`, leaves a `conclusion` and `counts`, and all a `label` to draw."""
    graph = _links(tree)
    graph.graph["default"] = tree.default
    for index, node in enumerate(tree.nodes):
        label = str(node.conclusion or "")
        graph.add_node(index, conclusion=node.conclusion, counts=node.counts, label=label)
        if index:
            text = IF_THEN.conjunction(node.conditions)
            graph.add_edge(node.parent, index, conditions=node.conditions, label=text)
            subject = getattr(node.conditions[0], "subject", Column("SCORE"))
            graph.nodes[node.parent]["label"] = subject.name
    return graph


def _links(tree: Tree) -> nx.DiGraph:
    graph = nx.DiGraph()
    graph.add_node(0)
    graph.add_edges_from((node.parent, index) for index, node in enumerate(tree.nodes) if index)
    return graph


def paths_to_rules(tree: Tree) -> RuleSet:
    """A rule for each path from the root to a leaf, with repeated tests on a column merged."""
    paths: dict[int, _Path | None] = {0: _Path({}, {})}
    conjunctions = {id(node.conditions): node.conditions for node in tree.nodes}
    branch_of = cache(_branch)
    branches = {key: branch_of(conditions) for key, conditions in conjunctions.items()}
    rules = []
    for parent, child in nx.dfs_edges(_links(tree), 0):
        above, node = paths[parent], tree.nodes[child]
        branch = branches[id(node.conditions)]
        path = None if above is None or branch is None else above.extended(branch)
        if node.conclusion is None:
            paths[child] = path
        elif path is not None:
            rules.append(Rule(sum(path.tests.values(), ()), node.conclusion, node.counts))
    return RuleSet(tuple(rules), tree.default)


class _Path(NamedTuple):
    """A path's region and its tests, which are written anew only where a branch narrows it."""

    region: Region
    tests: dict[Key, Conjunction]

    def extended(self, branch: _Path) -> _Path | None:
        """None where no row can take the longer path."""
        region, tests = self.region | branch.region, self.tests | branch.tests
        for key in branch.region.keys() & self.region.keys():
            if not (both := self.region[key] & branch.region[key]):
                return None
            region[key], tests[key] = both, conditions_of({key: both})
        return _Path(region, tests)


def _branch(conditions: Conjunction) -> _Path | None:
    if (region := narrowed({}, conditions)) is None:
        return None
    return _Path(region, {key: conditions_of({key: region[key]}) for key in region})


def from_graph(graph: nx.DiGraph, target: str | None = None) -> Tree:
    """A tree from a user's graph, as docs/trees-to-rules.md describes. Leaves may be shared."""
    target = target or graph.graph.get("target", DEFAULT_TARGET)
    nodes: list[Node] = []
    waiting: list[tuple[Hashable, int, Conjunction]] = [(_root(graph), -1, ())]
    while waiting:
        name, parent, conditions = waiting.pop()
        attributes = graph.nodes[name]
        edges = list(graph.out_edges(name, data=True))
        conclusion = None if edges else _conclusion(name, attributes, target)
        nodes.append(Node(parent, conditions, conclusion, attributes.get("counts", ())))
        column = str(_first(attributes, _COLUMN_KEYS, name))
        for _, child, edge in reversed(edges):
            waiting.append((child, len(nodes) - 1, _test(column, edge, (name, child))))
    if lone := nodes[0].conclusion:
        return Tree((Node(-1),), Rule((), lone, nodes[0].counts))
    return Tree(tuple(nodes), graph.graph.get("default"))


def _root(graph: nx.DiGraph) -> Hashable:
    if not nx.is_directed_acyclic_graph(graph):
        raise RulelearnError("a tree is a directed graph without cycles, and this graph is not.")
    roots = [name for name, degree in graph.in_degree if degree == 0]
    if len(roots) != 1:
        raise RulelearnError(
            f"a tree has one root, but this graph has: {listing(roots) or 'none'}."
        )
    size: dict[Hashable, int] = {}
    for name in reversed(list(nx.topological_sort(graph))):
        size[name] = 1 + sum(size[child] for _, child in graph.out_edges(name))
    if size[roots[0]] > max(MOST_NODES, len(graph)):
        raise RulelearnError(f"this graph unfolds into a tree of over {MOST_NODES:,} nodes.")
    return roots[0]  # type: ignore[no-any-return]


def _first(attributes: Mapping[str, Any], keys: tuple[str, ...], otherwise: Any) -> Any:
    return next((attributes[key] for key in keys if key in attributes), otherwise)


def as_value(thing: Any) -> Value:
    """A Python or NumPy object as a rule's value. Booleans are the words True and False."""
    thing = thing.item() if hasattr(thing, "item") else thing
    return thing if isinstance(thing, Value) and not isinstance(thing, bool) else str(thing)


def _conclusion(
    name: Hashable, attributes: Mapping[str, Any], target: str
) -> Assignment | Equation | None:
    if "conclusion" in attributes:
        return attributes["conclusion"]  # type: ignore[no-any-return]
    return Assignment(target, as_value(_first(attributes, (target, *_CLASS_KEYS), name)))


def _test(column: str, edge: Mapping[str, Any], ends: tuple[Hashable, Hashable]) -> Conjunction:
    from rulelearn.language.tree_parsing import parse_test

    if "conditions" in edge:
        return tuple(edge["conditions"])
    match label := _first(edge, _TEST_KEYS, None):
        case None:
            raise RulelearnError(f"the edge {ends} has no test. Give it a `value` or a `label`.")
        case _ if isinstance(label, Condition):
            return (label,)
        case set() | frozenset() | list() | tuple():
            return (one_of(Column(column), sorted(map(as_value, label), key=str)),)
        case str() if "value" not in edge or re.match(r"(<=?|>=?|[≤≥]) ", label):
            if re.match(r"[<>=≤≥≠∈∉]|!=|(?i:(not )?in \{|is (not )?missing$)", label):
                return parse_test(f"{name_text(column)} {label}")
            if re.search(r" ([<>=≤≥≠∈∉]|!=|IN \{|IS MISSING)", label):
                return parse_test(label)
    return (Comparison(Column(column), "=", as_value(label)),)
