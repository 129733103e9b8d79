"""A rule in the making: atoms over numbered slots, and constraints on what fills the slots."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

from rulelearn.data.examples import Span
from rulelearn.engine.arithmetic import compute
from rulelearn.language.merging import Allowed, Bound, within
from rulelearn.language.terms import Formula, leaves

Binding: TypeAlias = list[Any]
"""What fills each slot."""


class Literal(NamedTuple):
    predicate: str
    slots: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class OneOf:
    """A constant, or a value set."""

    slots: tuple[int]
    values: frozenset[Any]

    def holds(self, binding: Binding, is_positive: bool) -> bool:
        value = binding[self.slots[0]]
        if type(value) is Span and not is_positive:
            return any(within(v, value.low) and within(v, value.high) for v in self.values)
        return value in self.values


@dataclass(frozen=True, slots=True)
class Limit:
    """One end of an interval. An example's `Span` must lie inside; a counter-example's need
    only reach in."""

    slots: tuple[int]
    bound: Bound

    def holds(self, binding: Binding, is_positive: bool) -> bool:
        value = binding[self.slots[0]]
        if type(value) is not Span:
            return within(value, self.bound)
        span = Allowed(low=value.low, high=value.high, missing=False)
        inside = span & (
            Allowed(low=self.bound) if ">" in self.bound[0] else Allowed(high=self.bound)
        )
        return inside == span if is_positive else bool(inside)


@dataclass(frozen=True, slots=True)
class Same:
    slots: tuple[int, int]

    def holds(self, binding: Binding, is_positive: bool) -> bool:
        value = binding[self.slots[0]]
        return bool(value == binding[self.slots[1]]) and not (is_positive and type(value) is Span)


@dataclass(frozen=True, slots=True)
class Differ:
    slots: tuple[int, int]

    def holds(self, binding: Binding, is_positive: bool) -> bool:
        return bool(binding[self.slots[0]] != binding[self.slots[1]])


@dataclass(frozen=True, slots=True)
class Computed:
    """The first slot is a formula whose variables are named by the numbers of the others."""

    slots: tuple[int, ...]
    formula: Formula

    @classmethod
    def of(cls, slot: int, formula: Formula) -> Computed:
        names = (getattr(leaf, "name", None) for leaf in leaves(formula))
        return cls((slot, *dict.fromkeys(int(name) for name in names if name)), formula)

    def holds(self, binding: Binding, is_positive: bool) -> bool:
        if not all(isinstance(binding[slot], int | float) for slot in self.slots):
            return False
        value = float(compute(self.formula, lambda variable: binding[int(variable.name)]))
        return math.isclose(value, binding[self.slots[0]], rel_tol=1e-12)


@dataclass(frozen=True, slots=True)
class Absent:
    """Another pattern has no match when these slots fill its head."""

    slots: tuple[int, ...]
    pattern: Pattern


Constraint: TypeAlias = OneOf | Limit | Same | Differ | Computed | Absent


class Step(NamedTuple):
    """One level of a search: a literal's places that bind a slot and that must agree with one,
    the constraints that can then be tested, and a bit for each earlier level it depends on."""

    predicate: str
    first: int | None
    binding: list[tuple[int, int]]
    agreeing: list[tuple[int, int]]
    new_individuals: list[int]
    constraints: list[Constraint]
    depends: int


@dataclass(frozen=True)
class Pattern:
    """An individual has one slot wherever it stands; a value has one for each place."""

    size: int
    head: tuple[int, ...]
    literals: tuple[Literal, ...]
    individuals: frozenset[int]
    constraints: tuple[Constraint, ...] = ()

    @cached_property
    def slots(self) -> frozenset[int]:
        """The slots that the literals fill."""
        return frozenset(slot for literal in self.literals for slot in literal.slots)

    def plus(self, constraints: Iterable[Constraint]) -> Pattern:
        return replace(self, constraints=(*self.constraints, *constraints))

    def without(self, parts: Sequence[Literal | Constraint]) -> Pattern:
        """The pattern less some parts, and less the constraints on slots that go with them."""
        gone = set(parts)
        literals = tuple(literal for literal in self.literals if literal not in gone)
        left = {*self.head, *(slot for literal in literals for slot in literal.slots)}
        kept = tuple(c for c in self.constraints if c not in gone and left.issuperset(c.slots))
        return replace(self, literals=literals, constraints=kept)

    @cached_property
    def ranks(self) -> dict[int, int]:
        """The individuals that literals link to the head, in the order to bind them.

        The most constrained come first, so that the others do not take their places.
        """
        tested = {slot for c in self.constraints if type(c) is not Differ for slot in c.slots}
        weights = dict.fromkeys(self.individuals, 0)
        neighbours: dict[int, set[int]] = {slot: set() for slot in self.individuals}
        for literal in self.literals:
            linked = self.individuals.intersection(literal.slots)
            for slot in linked:
                weights[slot] += 1 + len(tested.intersection(literal.slots))
                neighbours[slot] |= linked
        ranks = {slot: 0 for slot in self.head if slot in self.individuals}
        frontier = {slot for known in ranks for slot in neighbours[known]} - ranks.keys()
        while frontier:
            best = max(frontier, key=lambda s: (len(neighbours[s] & ranks.keys()), weights[s], -s))
            ranks[best] = len(ranks) + 1
            frontier = (frontier | neighbours[best]) - ranks.keys()
        return ranks

    def distance(self, literal: Literal) -> tuple[int, int]:
        """Sorts literals outward from the head, each link before what it leads to."""
        linked = [slot for slot in literal.slots if slot in self.individuals]
        last = max((self.ranks.get(slot, self.size + 2 + slot) for slot in linked), default=0)
        return last, -len(set(linked))

    @cached_property
    def steps(self) -> list[Step]:
        """The plan of a search. Level 0 fills the head."""
        order = [Literal("", self.head), *sorted(self.literals, key=self.distance)]
        level_of: dict[int, int] = {}
        for level, literal in enumerate(order):
            for slot in literal.slots:
                level_of.setdefault(slot, level)
        tested: list[list[Constraint]] = [[] for _ in order]
        for constraint in self.constraints:
            tested[max((level_of[slot] for slot in constraint.slots), default=0)].append(constraint)
        return [self._step(n, literal, tested[n], level_of) for n, literal in enumerate(order)]

    def _step(
        self, level: int, literal: Literal, constraints: list[Constraint], level_of: dict[int, int]
    ) -> Step:
        slots = literal.slots
        places = list(enumerate(slots))
        binding = [(p, s) for p, s in places if level_of[s] == level and slots.index(s) == p]
        first = slots[0] if slots and level_of[slots[0]] < level else None
        agreeing = [pair for pair in places[first is not None :] if pair not in binding]
        used = {*slots, *(slot for constraint in constraints for slot in constraint.slots)}
        depends = sum({1 << level_of[slot] for slot in used} - {1 << level})
        new = [slot for _, slot in binding if slot in self.individuals]
        return Step(literal.predicate, first, binding, agreeing, new, constraints, depends)
