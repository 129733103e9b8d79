"""What some examples have in common, and what becomes of the values in which they differ."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from itertools import combinations
from typing import Any, TypeVar

from rulelearn.data.examples import Span
from rulelearn.engine.matching import World, align, holds
from rulelearn.engine.patterns import (
    Binding,
    Computed,
    Constraint,
    Limit,
    Literal,
    OneOf,
    Pattern,
    Same,
)
from rulelearn.language.merging import Bound, within
from rulelearn.language.terms import Variable
from rulelearn.operators.curves import exact_polynomial

MOST_FORMULA_INPUTS = 8

Part = TypeVar("Part")


def as_many_as(parts: Sequence[Part], accept: Callable[[Sequence[Part]], bool]) -> None:
    """Offer all the parts at once, then each half of a refused lot, down to single parts."""
    if parts and not accept(parts) and len(parts) > 1:
        as_many_as(parts[: len(parts) // 2], accept)
        as_many_as(parts[len(parts) // 2 :], accept)


@dataclass(frozen=True)
class Cluster:
    """Examples, the pattern that they all meet, and how each fills it. The first is the seed,
    whose own pattern this one is a part of."""

    pattern: Pattern
    worlds: tuple[World, ...]
    bindings: tuple[Binding, ...]

    @classmethod
    def of(cls, seed: World, with_ties: bool) -> Cluster:
        pattern, binding = seed.itself
        equal: dict[Any, list[int]] = defaultdict(list)
        for slot, value in enumerate(binding):
            if with_ties and slot not in pattern.individuals and not isinstance(value, Span):
                equal[value].append(slot)
        ties = (Same((first, slot)) for first, *others in equal.values() for slot in others)
        return cls(pattern.plus(ties), (seed,), (binding,))

    def joined(self, others: Sequence[World], focus: int | None = None) -> Cluster:
        """The cluster with more examples, and with as much of its pattern as they meet.

        Where individuals can be paired in several ways, what concerns the `focus` is kept first.
        """
        pattern = self.pattern
        near = {s for literal in pattern.literals if focus in literal.slots for s in literal.slots}
        common = set.intersection(*(set(world.outline) for world in others))
        outline = dict(zip(self.worlds[0].itself[0].literals, self.worlds[0].outline, strict=True))
        literals = sorted(
            (literal for literal in pattern.literals if outline[literal] in common),
            key=lambda literal: (pattern.distance(literal), literal.predicate),
        )
        shared = _Shared(pattern, others)
        if focus is not None:
            as_many_as([literal for literal in literals if focus in literal.slots], shared.keeps)
            shared.keep_constraints(near)
        as_many_as([one for one in literals if one not in shared.pattern.literals], shared.keeps)
        shared.keep_constraints(set(range(pattern.size)))
        return Cluster(shared.pattern, (*self.worlds, *others), (*self.bindings, *shared.bindings))

    def values(self, slot: int) -> list[Any]:
        return [binding[slot] for binding in self.bindings]

    @cached_property
    def ties(self) -> list[list[int]]:
        """The sets of slots that are equal in each example, though their value differs."""
        return [slots for slots in equal_slots(self.pattern) if slots[0] in self.varying]

    @cached_property
    def varying(self) -> list[int]:
        """The slots whose values differ between the examples."""
        slots = sorted({*self.pattern.head, *self.pattern.slots} - self.pattern.individuals)
        first = self.bindings[0]
        return [s for s in slots if any(binding[s] != first[s] for binding in self.bindings)]

    def with_formulas(self) -> Cluster:
        """The cluster with each number that is exactly a formula of others stated as one."""
        later = {slot for slots in self.ties for slot in slots[1:]}
        numbers = [s for s in self.varying if s not in later and _are(self.values(s), int | float)]
        tied = {slot for slots in self.ties for slot in slots}
        inputs = [slot for slot in numbers if slot in self.pattern.slots or slot in tied]
        outputs = [slot for slot in numbers if slot not in inputs]
        formulas = []
        if len(inputs) <= MOST_FORMULA_INPUTS:
            outputs += [slot for slot in reversed(inputs) if slot not in tied]
        for output in outputs:
            given = [s for s in inputs if s < output or output not in inputs]
            rows = [[binding[slot] for slot in given] for binding in self.bindings]
            names = [Variable(str(slot)) for slot in given]
            formula = exact_polynomial(rows, self.values(output), names) if given else None
            if formula is not None:
                formulas.append(Computed.of(output, formula))
        return replace(self, pattern=self.pattern.plus(formulas)) if formulas else self

    @cached_property
    def explained(self) -> set[int]:
        """The varying slots that a tie to a condition, or a formula, accounts for."""
        computed = (c for c in self.pattern.constraints if isinstance(c, Computed))
        tied = (slots for slots in self.ties if self.pattern.slots.intersection(slots))
        return {slot for slots in (*tied, *(c.slots for c in computed)) for slot in slots}

    @property
    def binds_head(self) -> bool:
        """Whether the conditions settle each argument of the conclusion."""
        return all(
            slot in self.pattern.slots
            if slot in self.pattern.individuals
            else slot not in self.varying or slot in self.explained
            for slot in self.pattern.head
        )

    def domain(self, slot: int) -> list[Constraint] | None:
        """The values seen, as an interval for numbers and dates and else as a set."""
        values = set(self.values(slot))
        ends = [(v.low, v.high) if isinstance(v, Span) else ((">=", v), ("<=", v)) for v in values]
        known = [bound[1] for pair in ends for bound in pair if bound]
        if not (_are(known, int | float) or _are(known, date)):
            has_span = any(isinstance(value, Span) for value in values)
            return None if has_span else [OneOf((slot,), frozenset(values))]
        bounds = (_loosest([pair[side] for pair in ends]) for side in (0, 1))
        return [Limit((slot,), bound) for bound in bounds if bound]


def _are(values: Sequence[Any], kind: Any) -> bool:
    return all(isinstance(value, kind) for value in values)


def _loosest(bounds: list[Bound | None]) -> Bound | None:
    loosest = bounds[0]
    for bound in bounds:
        if bound is None or loosest is None:
            return None
        if within(loosest[1], bound):
            loosest = bound
    return loosest


def equal_slots(pattern: Pattern) -> list[list[int]]:
    """The sets of slots that the pattern ties together, each in order."""
    groups: dict[int, list[int]] = {}
    for constraint in pattern.constraints:
        if isinstance(constraint, Same):
            first, other = constraint.slots
            groups.setdefault(first, [first]).append(other)
    return list(groups.values())


class _Shared:
    """The part of a pattern that some examples meet, built up a piece at a time."""

    def __init__(self, whole: Pattern, worlds: Sequence[World]) -> None:
        self._whole, self._worlds = whole, worlds
        self.pattern = replace(whole, literals=(), constraints=())
        self.bindings: list[Binding] = []

    def keeps(self, literals: Sequence[Literal]) -> bool:
        wanted = {*self.pattern.literals, *literals}
        larger = replace(
            self.pattern, literals=tuple(x for x in self._whole.literals if x in wanted)
        )
        bindings = []
        for world in self._worlds:
            if (binding := align(larger, world)) is None:
                return False
            bindings.append(binding)
        self.pattern, self.bindings = larger, bindings
        return True

    def keep_constraints(self, slots: set[int]) -> None:
        """Keep the constants on these slots that can be kept, and then the ties."""
        if not self.bindings:
            self.keeps([])
        slots = slots & {*self.pattern.head, *self.pattern.slots}
        for constraint in self._whole.constraints:
            is_new = constraint not in self.pattern.constraints
            if is_new and not isinstance(constraint, Same) and slots.issuperset(constraint.slots):
                self._keep(constraint)
        for tie in self._ties(slots):
            self._keep(tie)

    def _ties(self, slots: set[int]) -> Iterator[Same]:
        for group in equal_slots(self._whole):
            tied = {slot for found in equal_slots(self.pattern) for slot in found[1:]}
            leaders = {found[0] for found in equal_slots(self.pattern)}
            for first, second in combinations([slot for slot in group if slot in slots], 2):
                if first not in tied and second not in tied and second not in leaders:
                    yield (tie := Same((first, second)))
                    if tie in self.pattern.constraints[-1:]:
                        tied.add(second)

    def _keep(self, constraint: Constraint) -> None:
        """Add the constraint if each example meets it, by another pairing if need be."""
        larger = self.pattern.plus([constraint])
        for index, world in enumerate(self._worlds):
            if not holds(constraint, self.bindings[index], world):
                if world.is_rigid or (binding := align(larger, world)) is None:
                    return
                self.bindings[index] = binding
        self.pattern = larger
