"""Replaces the counts of a window with those of all the rows."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

from rulelearn.language.conditions import Conjunction
from rulelearn.language.numbers import plain
from rulelearn.language.rules import Assignment, Counts, Rule, RuleSet
from rulelearn.language.terms import Value, sort_key
from rulelearn.language.trees import Tree
from rulelearn.learners.methods import Learned
from rulelearn.learners.windowing.store import Tally


def as_list(learned: Learned) -> RuleSet:
    """The rules or, for a tree, each leaf's path just as it is tested, which engines can share."""
    if (tree := learned.as_tree()) is None:
        return learned.as_rules()
    paths: list[Conjunction] = []
    for node in tree.nodes:
        paths.append((*paths[node.parent], *node.conditions) if paths else ())
    leaves = zip(paths, tree.nodes, strict=True)
    return RuleSet(tuple(Rule(p, n.conclusion) for p, n in leaves if n.conclusion), tree.default)


def tests_in(learned: Learned) -> int:
    """How many tests an engine must plan."""
    tree = learned.tree
    if tree is None:
        return learned.as_rules().size
    return len(tree.nodes if isinstance(tree, Tree) else tree.shape.nodes)


def recounted(learned: Learned, tally: Tally, aims: Mapping[Value, float]) -> Learned:
    """With the tally of `as_list`. A rule that the window misjudged takes the class that weighs
    most among all its rows, each class's weight being multiplied by its aim."""
    by_rule: dict[int, dict[Value, float]] = defaultdict(dict)
    totals: dict[Value, float] = defaultdict(float)
    for (index, label), weight in tally.weights.items():
        by_rule[index][label] = weight
        totals[label] += weight
    listed = as_list(learned)
    rules = [_judged(rule, by_rule[n], aims) for n, rule in enumerate(listed.with_default)]
    if (tree := learned.as_tree()) is None:
        return Learned(RuleSet(tuple(rules[: len(listed.rules)]), listed.default and rules[-1]))
    leaves = iter(rules)
    nodes = (
        replace(node, conclusion=leaf.conclusion, counts=leaf.counts)  # type: ignore[arg-type]
        if node.conclusion and (leaf := next(leaves))
        else node
        for node in tree.nodes
    )
    # A tree's ELSE is for values that it never saw, so it shows all the rows.
    return Learned(tree=Tree(tuple(nodes), tree.default and _judged(tree.default, totals, aims)))


def _judged(rule: Rule, weights: Mapping[Value, float], aims: Mapping[Value, float]) -> Rule:
    if not isinstance(said := rule.conclusion, Assignment):
        return replace(rule, counts=_rounded({"rows": sum(weights.values())}))
    labels = [said.value, *sorted(weights, key=sort_key)]
    best = max(labels, key=lambda label: weights.get(label, 0) * aims.get(label, 1))
    return replace(rule, conclusion=replace(said, value=best), counts=_rounded(weights))


def _rounded(weights: Mapping[Value, float]) -> Counts:
    """Largest first. Twelve digits hide the order in which the weights were added."""
    counts = (
        (label, plain(float(f"{weight:.12g}"))) for label, weight in weights.items() if weight
    )
    return tuple(sorted(counts, key=lambda count: (-count[1], sort_key(count[0]))))
