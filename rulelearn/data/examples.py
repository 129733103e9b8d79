"""Examples that carry their own conditions: `rank(c1, J) → face(c1)`."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import product
from math import prod
from typing import Any, cast

from rulelearn.errors import RulelearnError
from rulelearn.language.conditions import Atom, Comparison, Condition, Conjunction, Membership, Not
from rulelearn.language.exclusive import alternatives
from rulelearn.language.merging import Allowed, Bound
from rulelearn.language.rules import Rule
from rulelearn.language.terms import Term

MOST_CASES = 10_000
"""How many cases the sets and ORs of one example may stand for."""

MOST_CONDITIONS = 500


@dataclass(frozen=True, slots=True)
class Span:
    """A value known only to lie in a range, as in the example `age(p) > 30 → …`."""

    low: Bound | None
    high: Bound | None

    def __str__(self) -> str:
        return " and ".join(f"{bound[0]} {bound[1]}" for bound in (self.low, self.high) if bound)

    @property
    def sample(self) -> Any:
        """Some value in the range."""
        if self.low and self.high:
            return self.low[1] + (self.high[1] - self.low[1]) / 2
        operator, value = cast(Bound, self.low or self.high)
        step = timedelta(days=1) if isinstance(value, date) else 1
        return value if "=" in operator else value + step if self.low else value - step


@dataclass(frozen=True, slots=True)
class Case:
    """An example as plain atoms: what it states, what it denies, and what it concludes.

    The last argument of a fact may be a `Span`.
    """

    facts: tuple[Atom, ...]
    denied: tuple[Atom, ...]
    head: Atom
    is_positive: bool
    place: tuple[str, int | None]


@dataclass(frozen=True)
class Examples:
    """Rules without variables. One that concludes a `Not` is a counter-example.

    The names of individuals are local to each.
    """

    rules: tuple[Rule, ...]
    source: str = ""

    def __repr__(self) -> str:
        return f"<{len(self.rules)} examples>"

    def cases(self) -> list[Case]:
        """The examples, with one case for each choice that a set or an OR leaves."""
        return [case for rule in self.rules for case in _cases(rule)]


def _cases(rule: Rule) -> Iterator[Case]:
    if len(rule.conditions) > MOST_CONDITIONS:
        message = f"an example has at most {MOST_CONDITIONS} conditions. Use --method relational."
        raise RulelearnError(message, *rule.place)
    is_positive = isinstance(rule.conclusion, Atom)
    head = cast(Atom, rule.conclusion if is_positive else cast(Not, rule.conclusion).condition)
    if all(isinstance(condition, Atom) for condition in rule.conditions):
        facts = cast(tuple[Atom, ...], tuple(dict.fromkeys(rule.conditions)))
        yield Case(facts, (), head, is_positive, rule.place)
        return
    for conditions in alternatives(rule.conditions):
        denied = [c.condition for c in conditions if isinstance(c, Not)]
        choices = _choices(tuple(c for c in conditions if not isinstance(c, Not)), rule)
        if prod(map(len, choices)) > MOST_CASES:
            message = f"the sets here stand for over {MOST_CASES:,} cases. Split the example."
            raise RulelearnError(message, *rule.place)
        absent = tuple(atom for atoms in _choices(tuple(denied), rule) for atom in atoms)
        for facts in product(*choices):
            yield Case(tuple(dict.fromkeys(facts)), absent, head, is_positive, rule.place)


def _choices(conditions: Conjunction, rule: Rule) -> list[list[Atom]]:
    """For each condition, the facts that it may stand for. Tests on one atom are merged."""
    allowed: dict[Condition, Allowed | None] = {}
    for condition in conditions:
        match condition:
            case Atom():
                allowed[condition] = None
            case Comparison(Atom() as atom, "<" | "<=" | ">" | ">="):
                allowed[atom] = (allowed.get(atom) or Allowed()) & Allowed.by(condition)
            case Comparison(Atom(), "=") | Membership(Atom(), negated=False):
                allowed[condition] = Allowed.by(condition)
            case _:
                message = f"an example says what is so, which `{condition}` does not. Give a value."
                raise RulelearnError(message, *rule.place)
    return [_facts(cast(Atom, getattr(key, "subject", key)), allowed[key]) for key in allowed]


def _facts(atom: Atom, allowed: Allowed | None) -> list[Atom]:
    if allowed is None:
        return [atom]
    values = [Span(allowed.low, allowed.high)] if allowed.only is None else allowed.only
    return [Atom(atom.predicate, (*atom.arguments, cast(Term, value))) for value in values]


def individuals_of(cases: Sequence[Case]) -> list[set[Term]]:
    """The individuals of each case: the names that stand first in some atom, or fill an argument
    that individuals fill elsewhere. A name that only the conclusion has is a value."""
    places = individual_places(cases)
    return [
        {
            name
            for fact in case.facts
            for place, name in enumerate(fact.arguments)
            if (fact.predicate, place) in places
        }
        for case in cases
    ]


def individual_places(cases: Sequence[Case]) -> set[tuple[str, int]]:
    """The arguments, by predicate and position, that individuals fill.

    A number is often a value and an individual's name at once, so numbers make an argument one
    of individuals only when all that fill it are individuals.
    """
    fillers: dict[tuple[str, int], set[tuple[int, Term]]] = defaultdict(set)
    for number, case in enumerate(cases):
        for atom in (case.head, *case.facts):
            for place, name in enumerate(atom.arguments):
                fillers[atom.predicate, place].add((number, name))
    found = {place for place in fillers if place[1] == 0}
    fresh = found
    known: set[tuple[int, Term]] = set()
    while fresh:
        known.update(*(fillers[place] for place in fresh))
        fresh = {
            place
            for place, names in fillers.items()
            if place not in found
            and (names <= known or any(isinstance(name, str) for _, name in names & known))
        }
        found = found | fresh
    return {place for place in found if not any(isinstance(n, Span) for _, n in fillers[place])}
