"""The type of each argument of each predicate, as far as the rules show it."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field
from datetime import date

from rulelearn.data.facts import Predicate
from rulelearn.language.checks import parts
from rulelearn.language.conditions import Atom, Comparison, Membership, tests
from rulelearn.language.rules import Rule
from rulelearn.language.terms import Call, Chain, Formula, Term, Variable, leaves
from rulelearn.output.expected import Type


@dataclass
class Places:
    """Places that must have one type, since a variable links them, and what they meet.

    A place is a predicate with a position, or a rule with one of its variables.
    """

    _leader: dict[Hashable, Hashable] = field(default_factory=dict)
    _met: dict[Hashable, set[str]] = field(default_factory=dict)

    def note(self, rule: Rule) -> None:
        """Take in a rule whose conditions are `unfolded`."""
        for test in tests(parts(rule)):
            if isinstance(test, Atom):
                for position, term in enumerate(test.arguments):
                    self._meet((Predicate.of(test), position), term, rule)
            elif isinstance(test, Membership):
                for value in test.values:
                    self._meet((rule, test.subject), value, rule)
            elif isinstance(test, Comparison):
                self._meet((rule, test.subject), test.value, rule)

    def type_of(self, owner: Predicate | Rule, key: int | Variable) -> Type:
        """Where words and numbers share a place, a database holds both as text."""
        met = self._met.get(self._found((owner, key)), set())
        kinds: tuple[Type, ...] = ("text", "date", "number")
        return next((kind for kind in kinds if kind in met), "any")

    def is_computed(self, owner: Predicate | Rule, key: int | Variable) -> bool:
        return "formula" in self._met.get(self._found((owner, key)), set())

    def _meet(self, place: Hashable, term: Term | Formula, rule: Rule) -> None:
        met = self._met.setdefault(self._found(place), set())
        match term:
            case Variable() if (other := self._found((rule, term))) != self._found(place):
                met |= self._met.pop(other, set())
                self._leader[other] = self._found(place)
            case Chain() | Call():
                met |= {"number", "formula"}
                for leaf in leaves(term):
                    if isinstance(leaf, Variable):
                        self._meet((rule, leaf), 0, rule)
            case str() | date() | int() | float():
                is_text, is_date = isinstance(term, str), isinstance(term, date)
                met.add("text" if is_text else "date" if is_date else "number")

    def _found(self, place: Hashable) -> Hashable:
        while place in self._leader:
            place = self._leader[place]
        return place
