"""Matches a pattern to one example: θ-subsumption, by search with conflict-directed backjumping."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from copy import copy
from functools import cached_property
from typing import Any

from rulelearn.data.examples import Case, Span
from rulelearn.engine.patterns import (
    Absent,
    Binding,
    Constraint,
    Limit,
    Literal,
    OneOf,
    Pattern,
    Step,
)
from rulelearn.language.conditions import Atom

MOST_TRIES = 200_000
"""The facts that one match may try; the problem is NP-complete."""


class TooHard(Exception):
    """A match was neither found nor ruled out in its share of tries."""


class World:
    """One example, indexed. `places` are the arguments that individuals fill."""

    def __init__(self, case: Case, places: Collection[tuple[str, int]]) -> None:
        self.case, self.head, self.is_positive = case, case.head.arguments, case.is_positive
        self._places = places
        self.index: dict[Any, list[tuple[Any, ...]]] = {}
        self.individuals: set[Any] = set()
        masked = []
        for fact in case.facts:
            predicate, arguments = fact.predicate, fact.arguments
            self.index.setdefault(predicate, []).append(arguments)
            self.index.setdefault((predicate, *arguments[:1]), []).append(arguments)
            shown: list[Any] = list(arguments)
            for place, name in enumerate(arguments):
                if (predicate, place) in places:
                    self.individuals.add(name)
                    shown[place] = (self.head.index(name) if name in self.head else -1,)
            masked.append((predicate, *shown))
        self.masked = masked
        """Each fact with an individual's name replaced by its place in the head, or -1."""
        self.signature = frozenset(masked)

    @cached_property
    def outline(self) -> list[tuple[Any, ...]]:
        """`masked` without the values."""
        return [
            (fact[0], *(a if type(a) is tuple else () for a in fact[1:])) for fact in self.masked
        ]

    @cached_property
    def is_rigid(self) -> bool:
        """Whether a literal can match only one fact, so that there is no other match to try."""
        return self.individuals.issubset(self.head) and len(set(self.outline)) == len(self.outline)

    def is_individual(self, place: int) -> bool:
        """Whether an individual fills this argument of the head."""
        fits = (self.case.head.predicate, place) in self._places
        return fits and self.head[place] in self.individuals

    @property
    def head_values(self) -> tuple[Any, ...]:
        return tuple(name for place, name in enumerate(self.head) if not self.is_individual(place))

    def denying(self, example: World) -> World:
        """This example as a counter-example to another's conclusion."""
        rival = copy(self)
        pairs = enumerate(zip(self.head, example.head, strict=True))
        rival.head = tuple(own if self.is_individual(n) else other for n, (own, other) in pairs)
        rival.is_positive = False
        return rival

    @cached_property
    def itself(self) -> tuple[Pattern, Binding]:
        """The most specific pattern for this example, and how the example fills it."""
        binding: Binding = []
        slot_of: dict[Any, int] = {}

        def slot(name: Any, is_individual: bool) -> int:
            if not (is_individual and name in slot_of):
                binding.append(name)
            return slot_of.setdefault(name, len(binding) - 1) if is_individual else len(binding) - 1

        head = tuple(slot(name, self.is_individual(n)) for n, name in enumerate(self.head))
        literals = tuple(
            Literal(f.predicate, tuple(slot(*pair) for pair in self._marked(f)))
            for f in self.case.facts
        )
        individuals = frozenset(slot_of.values())
        values = (s for s in range(len(binding)) if s not in individuals)
        constraints = [c for s in values for c in exactly(s, binding[s])]
        constraints += [self.absence(atom, slot_of) for atom in self.case.denied]
        return Pattern(len(binding), head, literals, individuals, tuple(constraints)), binding

    def _marked(self, atom: Atom) -> Iterator[tuple[Any, bool]]:
        for place, name in enumerate(atom.arguments):
            yield name, place == 0 or (atom.predicate, place) in self._places

    def absence(self, atom: Atom, slot_of: dict[Any, int]) -> Absent:
        """That nothing is like the atom. Its individuals without a slot stand for any."""
        values = set(self.head) - self.individuals  # No fact is about these, so they stay names.
        marked = [(name, is_one and name not in values) for name, is_one in self._marked(atom)]
        slots = tuple(marked.index(pair) if pair[1] else n for n, pair in enumerate(marked))
        individuals = [s for s in dict.fromkeys(slots) if marked[s][1]]
        shared = tuple(s for s in individuals if marked[s][0] in slot_of)
        constants = (c for s in slots if s not in individuals for c in exactly(s, marked[s][0]))
        literal = Literal(atom.predicate, slots)
        inner = Pattern(len(slots), shared, (literal,), frozenset(individuals), tuple(constants))
        return Absent(tuple(slot_of[marked[s][0]] for s in shared), inner)


def exactly(slot: int, value: Any) -> list[Constraint]:
    if isinstance(value, Span):
        return [Limit((slot,), bound) for bound in (value.low, value.high) if bound]
    return [OneOf((slot,), frozenset([value]))]


def holds(constraint: Constraint, binding: Binding, world: World) -> bool:
    if not isinstance(constraint, Absent):
        return constraint.holds(binding, world.is_positive)
    inside = copy(world)
    inside.head = tuple(binding[slot] for slot in constraint.slots)
    return match(constraint.pattern, inside) is None


def match(pattern: Pattern, world: World) -> Binding | None:
    """A way in which the example meets the pattern, as a rule would. Raises `TooHard`."""
    return _search(pattern, world, MOST_TRIES, one_to_one=False)


def align(pattern: Pattern, world: World) -> Binding | None:
    """A match that pairs individuals one to one, and facts too, if one is soon found."""
    try:
        return _search(pattern, world, MOST_TRIES // 40, one_to_one=True)
    except TooHard:
        return None


def _search(pattern: Pattern, world: World, tries: int, one_to_one: bool) -> Binding | None:
    """Fill one level after another. A level that no fact can fill jumps back to the last one that
    is to blame (Prosser, 1993); `blamed` has a bit for each."""
    steps, index = pattern.steps, world.index
    binding: Binding = [None] * pattern.size
    taken: dict[Any, int] = {}
    filled: list[tuple[Iterator[tuple[Any, ...]], int, int]] = []
    level, facts, blamed = 0, iter([world.head]), 0
    while True:
        step, before = steps[level], len(taken)
        for arguments in facts:
            if (tries := tries - 1) < 0:
                raise TooHard
            if _fits(step, arguments, binding, world):
                if not (clash := one_to_one and _take(step, arguments, binding, taken, level)):
                    break
                blamed |= clash
        else:
            if not (causes := blamed & ~(1 << level)):
                return None
            level = causes.bit_length() - 1
            facts, blamed, before = filled[level]
            blamed |= causes
            del filled[level:]
            while len(taken) > before:
                taken.popitem()
            continue
        filled.append((facts, blamed, before))
        if (level := level + 1) == len(steps):
            return binding
        step = steps[level]
        key = step.predicate if step.first is None else (step.predicate, binding[step.first])
        facts, blamed = iter(index.get(key, ())), step.depends


def _fits(step: Step, arguments: tuple[Any, ...], binding: Binding, world: World) -> bool:
    """Bind the step's slots to a fact, and say whether all that can now be tested holds."""
    for place, slot in step.binding:
        binding[slot] = arguments[place]
    for place, slot in step.agreeing:
        if binding[slot] != arguments[place]:
            return False
    for constraint in step.constraints:  # noqa: SIM110  (the innermost loop)
        if not holds(constraint, binding, world):
            return False
    return True


def _take(
    step: Step, arguments: tuple[Any, ...], binding: Binding, taken: dict[Any, int], level: int
) -> int:
    """Take a fact and its new individuals for a level, or else give the bit of one that has."""
    wanted = {(step.predicate, arguments): level}
    for slot in step.new_individuals:
        if (name := binding[slot]) in taken or name in wanted:
            return 1 << taken.get(name, level)
        wanted[name] = level
    if (step.predicate, arguments) in taken:
        return 1 << taken[step.predicate, arguments]
    taken |= wanted
    return 0
