"""From what examples share to a rule that no counter-example meets, and no longer than it needs."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rulelearn.data.rows import marked
from rulelearn.engine.matching import TooHard, World, align, holds, match
from rulelearn.engine.patterns import (
    Absent,
    Binding,
    Constraint,
    Differ,
    Limit,
    Literal,
    OneOf,
    Pattern,
)
from rulelearn.learners.generalize.sharing import Cluster, as_many_as

FIRST_SUSPECTS = 8

Place = tuple[str, int]
"""A predicate, and the position of one of its arguments."""


@dataclass(frozen=True)
class Draft:
    """A rule for a cluster. `domains` are the sets and intervals of the values that vary;
    `added` are the constraints that are there only to keep out counter-examples."""

    cluster: Cluster
    pattern: Pattern
    domains: tuple[Constraint, ...] = ()
    added: tuple[Constraint, ...] = ()


class CounterExamples:
    """The examples that a rule must not cover."""

    def __init__(self, worlds: Sequence[World]) -> None:
        self._worlds = list(worlds)
        self._suspects = list(range(len(worlds)))
        self._passing = lru_cache(1024)(self._passing_of)
        self.culprit: World | None = None
        """The last one that no constraint could keep out."""

    def covered(self, pattern: Pattern) -> World | None:
        """Some counter-example that the pattern covers. The last such is tried first."""
        for number in self._possible(pattern):
            if match(pattern, self._worlds[number]) is not None:
                self._suspects.remove(number)
                self._suspects.insert(0, number)
                return self._worlds[number]
        return None

    def _possible(self, pattern: Pattern) -> Iterator[int]:
        """The likeliest few, and of the others those that have a value for each set and limit."""
        yield from self._suspects[:FIRST_SUSPECTS]
        places = {s: (x.predicate, n) for x in pattern.literals for n, s in enumerate(x.slots)}
        possible = np.ones(len(self._worlds), bool)
        for test in pattern.constraints:
            if isinstance(test, OneOf | Limit) and (place := places.get(test.slots[0])):
                possible &= self._passing(place, replace(test, slots=(0,)))
        if possible.any():
            others = np.array(self._suspects[FIRST_SUSPECTS:], int)
            yield from others[possible[others]].tolist()

    def _passing_of(self, place: Place, test: OneOf | Limit) -> NDArray[np.bool_]:
        """Which counter-examples have a value in this place that passes a test on slot 0."""
        holders = (
            n for v, some in self._holders[place].items() if test.holds([v], False) for n in some
        )
        return marked(np.fromiter(holders, int), len(self._worlds))

    @cached_property
    def _holders(self) -> dict[Place, dict[Any, list[int]]]:
        """For each value in each place, the counter-examples that have it there."""
        found: dict[Place, dict[Any, list[int]]] = defaultdict(lambda: defaultdict(list))
        for number, world in enumerate(self._worlds):
            for predicate, *arguments in world.signature:
                for position, value in enumerate(arguments):
                    found[predicate, position][value].append(number)
        return found

    def allow(self, pattern: Pattern) -> bool:
        try:
            return self.covered(pattern) is None
        except TooHard:
            return False

    def draft(self, cluster: Cluster) -> Draft | None:
        """The cluster's rule, or None when no single rule has its examples and none of these."""
        free = [slot for slot in cluster.varying if slot not in cluster.explained]
        found = [cluster.domain(slot) for slot in free] if cluster.binds_head else [None]
        if None in found:
            return None
        domains = [constraint for listed in found for constraint in listed or ()]
        pattern = cluster.pattern.plus(c for c in domains if c not in cluster.pattern.constraints)
        added: list[Constraint] = []
        while world := self.covered(pattern):
            while (binding := match(pattern, world)) is not None:
                options = self._separators(cluster, binding, world)
                if not (chosen := next((c for c in options if not holds(c, binding, world)), None)):
                    self.culprit = world
                    return None
                added.append(chosen)
                pattern = pattern.plus([chosen])
        return Draft(cluster, pattern, tuple(domains), tuple(added))

    def _separators(self, cluster: Cluster, binding: Binding, world: World) -> Iterator[Constraint]:
        """Further constraints that all the cluster's examples meet, the mildest first."""
        pattern = cluster.pattern
        for slot in sorted(cluster.explained & pattern.slots):
            yield from cluster.domain(slot) or ()
        individuals = sorted(pattern.individuals & pattern.slots)
        yield from map(Differ, combinations(individuals, 2))
        if len(cluster.worlds) > 1 and not any(_is_within(w, world) for w in cluster.worlds):
            return

        def suits(absent: Absent) -> bool:
            pairs = zip(cluster.bindings, cluster.worlds, strict=True)
            return all(holds(absent, *pair) for pair in pairs)

        slot_of = {binding[slot]: slot for slot in individuals}
        extras = sorted(zip(world.masked, world.case.facts, strict=True), key=self._rarity)
        absences = (world.absence(fact, slot_of) for _, fact in extras)
        yield from (absent for absent in absences if absent.slots and suits(absent))
        own = world.itself[0]
        apart = map(Differ, combinations(sorted(own.individuals), 2))
        whole = Absent(pattern.head, _about_individuals(own).plus(apart))
        if suits(whole):
            yield _smallest(whole, suits)

    def _rarity(self, extra: tuple[Any, Any]) -> tuple[int, str]:
        return -self._fact_counts[extra[0]], repr(extra[0])

    @cached_property
    def _fact_counts(self) -> Counter[Any]:
        return Counter(fact for world in self._worlds for fact in world.signature)

    def shortened(self, draft: Draft, may_drop: bool) -> Draft:
        """The draft without what no counter-example needs, the least telling parts first."""
        pattern = draft.pattern

        def drop(parts: Sequence[Literal | Constraint]) -> bool:
            nonlocal pattern
            shorter = pattern.without(parts)
            if is_done := _is_sound(shorter, pattern) and self.allow(shorter):
                pattern = shorter
            return is_done

        as_many_as(draft.added, drop)
        if may_drop:
            strength = {c: self._strength(c, pattern) for c in draft.domains}
            as_many_as(_varying_literals(draft, strength), drop)
            for constraint in sorted(strength, key=strength.__getitem__):
                if _can_stand_without(constraint, pattern):
                    drop([constraint])
            as_many_as([c for c in draft.added if c in pattern.constraints], drop)
        return replace(draft, pattern=pattern)

    def _strength(self, constraint: Constraint, pattern: Pattern) -> int:
        """How many facts of the counter-examples a set or a limit turns away."""
        assert isinstance(constraint, OneOf | Limit)
        (slot,), test = constraint.slots, replace(constraint, slots=(0,))
        literal = _literal_with(slot, pattern)
        holders = self._holders[literal.predicate, literal.slots.index(slot)]
        return sum(len(some) for value, some in holders.items() if not test.holds([value], False))


def _is_within(example: World, other: World) -> bool:
    """Whether the other has all of an example's conditions."""
    return example.signature <= other.signature and align(example.itself[0], other) is not None


def _about_individuals(pattern: Pattern) -> Pattern:
    """The pattern without what it says of the head's values, and without its own NOTs."""
    kept = (c for c in pattern.constraints if pattern.slots.issuperset(c.slots))
    return replace(pattern, constraints=tuple(c for c in kept if not isinstance(c, Absent)))


def _smallest(absent: Absent, suits: Callable[[Absent], bool]) -> Absent:
    """As little of a counter-example as no example has."""
    pattern = absent.pattern
    apart = [c for c in pattern.constraints if isinstance(c, Differ)]
    outward = sorted(pattern.literals, key=lambda literal: (pattern.distance(literal), literal))
    singly: list[Literal | Constraint] = [*reversed(outward), *apart]
    for parts in (list(singly[len(outward) :]), *([part] for part in singly)):
        shorter = pattern.without(parts)
        unbound = [c for c in shorter.constraints if not shorter.slots.issuperset(c.slots)]
        shorter = shorter.without(unbound)
        if _stays_linked(shorter, pattern) and suits(Absent(absent.slots, shorter)):
            pattern = shorter
    return Absent(absent.slots, pattern)


def _stays_linked(shorter: Pattern, pattern: Pattern) -> bool:
    return shorter.slots.intersection(pattern.ranks) <= shorter.ranks.keys()


def _is_sound(shorter: Pattern, pattern: Pattern) -> bool:
    """Whether the head's individuals are still bound, and the others still linked to them."""
    head = pattern.individuals.intersection(pattern.head)
    return head <= shorter.slots and _stays_linked(shorter, pattern)


def _literal_with(slot: int, pattern: Pattern) -> Literal:
    return next(literal for literal in pattern.literals if slot in literal.slots)


def _varying_literals(draft: Draft, strength: dict[Constraint, int]) -> list[Literal]:
    cluster = draft.cluster
    free = set(cluster.varying) - cluster.explained
    varying = [
        literal
        for literal in draft.pattern.literals
        if free.intersection(literal.slots) and not cluster.explained.intersection(literal.slots)
    ]

    def telling(literal: Literal) -> tuple[int, str]:
        return sum(n for c, n in strength.items() if c.slots[0] in literal.slots), literal.predicate

    return sorted(varying, key=telling)


def _can_stand_without(constraint: Constraint, pattern: Pattern) -> bool:
    """Whether its literal would still say something, by another test or by a link."""
    if constraint not in pattern.constraints:
        return False
    slots = set(_literal_with(constraint.slots[0], pattern).slots)
    values = slots - pattern.individuals
    others = (c for c in pattern.constraints if c != constraint and values.intersection(c.slots))
    return len(slots - values) > 1 or any(others)
