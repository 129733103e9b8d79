"""Divides the examples among as few rules as the counter-examples allow."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass

from rulelearn.engine.matching import World, match
from rulelearn.errors import RulelearnError
from rulelearn.learners.generalize.excluding import CounterExamples, Draft
from rulelearn.learners.generalize.sharing import Cluster

PATIENCE = 40
"""How many examples in a row may fail to join a rule before it is taken as complete."""

MOST_FOCUSES = 8
TRIAL_EXAMPLES = 30


def grouped(worlds: Iterable[World], key: Callable[[World], Hashable]) -> list[list[World]]:
    groups: dict[Hashable, list[World]] = defaultdict(list)
    for world in worlds:
        groups[key(world)].append(world)
    return list(groups.values())


def by_structure(worlds: Iterable[World]) -> list[list[World]]:
    return grouped(worlds, lambda world: frozenset(Counter(world.outline).items()))


def cluster_of(worlds: Sequence[World], is_table: bool, focus: int | None = None) -> Cluster:
    """What the examples share. A table's rules cannot tie one column to another."""
    cluster = Cluster.of(worlds[0], with_ties=not is_table)
    if len(worlds) == 1:
        return cluster
    cluster = cluster.joined(worlds[1:], focus)
    return cluster if is_table else cluster.with_formulas()


def rivals_of(group: list[World], examples: list[World], is_table: bool) -> list[World]:
    """The examples that conclude another value, as counter-examples to the group's conclusion.

    Outside a table, one that has all the conditions of a member may well have both values.
    """
    members = set(group)
    rivals = [world.denying(group[0]) for world in examples if world not in members]
    return [rival for rival in rivals if is_table or not any(_covers(w, rival) for w in group)]


def _covers(example: World, other: World) -> bool:
    return example.signature <= other.signature and match(example.itself[0], other) is not None


@dataclass(frozen=True)
class Coverer:
    """Covers examples with one shape of head. Conditions are dropped only with `may_drop`."""

    counters: CounterExamples
    may_drop: bool
    is_table: bool

    def cover(self, examples: list[World]) -> list[Draft]:
        drafts: list[Draft] = []
        for group in [examples] if self.may_drop else by_structure(examples):
            left = group
            while left:
                whole = self._one_rule(left) if len(drafts) < 4 or len(left) < 50 else None
                draft = whole or self._widened(self._alone(left[0]), left[1:])
                # Examples already covered widen it too, which may make an earlier rule redundant.
                uncovered = set(left)
                draft = self._widened(draft, [world for world in group if world not in uncovered])
                draft = self.counters.shortened(draft, self.may_drop)
                drafts.append(draft)
                members = set(draft.cluster.worlds)
                left = [w for w in left if w not in members and match(draft.pattern, w) is None]
        return _without_redundant(drafts, examples)

    def _draft(self, cluster: Cluster) -> Draft | None:
        size = len(cluster.pattern.literals)
        is_whole = all(len(world.case.facts) == size for world in cluster.worlds)
        return self.counters.draft(cluster) if self.may_drop or is_whole else None

    def _one_rule(self, examples: list[World]) -> Draft | None:
        pattern = examples[0].itself[0]
        focuses = [None, *sorted(pattern.individuals - set(pattern.head))[:MOST_FOCUSES]]

        def draft(worlds: list[World], focus: int | None) -> Draft | None:
            return self._draft(cluster_of(worlds, self.is_table, focus))

        if self.may_drop and len(focuses) > 1 and (step := len(examples) // TRIAL_EXAMPLES) > 4:
            # Pairing individuals is slow, so a focus that fails on a few examples is tried last.
            focuses.sort(key=lambda focus: draft(examples[::step], focus) is None)
        return next(filter(None, (draft(examples, focus) for focus in focuses)), None)

    def _alone(self, seed: World) -> Draft:
        if draft := self._draft(cluster_of([seed], self.is_table)):
            return draft
        raise _contradiction(seed, self.counters.culprit or seed)

    def _widened(self, draft: Draft, others: list[World]) -> Draft:
        """Add the examples most like the seed while the rule stays right, in growing lots."""
        seed = draft.cluster.worlds[0]
        others.sort(key=lambda world: -len(world.signature & seed.signature))
        start, size, failures = 0, 1, 0
        while start < len(others) and failures < PATIENCE:
            if wider := self._draft(draft.cluster.joined(others[start : start + size])):
                draft, start, size, failures = wider, start + size, 2 * size, 0
            elif size > 1:
                size //= 4 if size > 2 else 2
            else:
                start, failures = start + 1, failures + 1
        return draft


def _without_redundant(drafts: list[Draft], examples: list[World]) -> list[Draft]:
    if len(drafts) == 1:
        return drafts
    covers = [{w for w in examples if match(draft.pattern, w) is not None} for draft in drafts]
    rules_for = Counter(world for cover in covers for world in cover)
    kept = set(range(len(drafts)))
    for index in sorted(kept, key=lambda index: (len(covers[index]), -index)):
        if covers[index] and all(rules_for[world] > 1 for world in covers[index]):
            rules_for.subtract(covers[index])
            kept.remove(index)
    return [drafts[index] for index in sorted(kept)]


def _contradiction(example: World, counter: World) -> RulelearnError:
    (source, line), (other_source, other_line) = example.case.place, counter.case.place
    where = f"line {other_line}" + f" of {other_source}" * (other_source != source)
    return RulelearnError(
        f"this example cannot be told apart from the counter-example on {where}. "
        "Add a condition that differs, or remove one of them.",
        source,
        line,
    )
