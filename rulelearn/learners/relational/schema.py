"""Argument types, and which arguments are individuals, categories or quantities, from the data."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property

import numpy as np

from rulelearn.data.facts import Predicate
from rulelearn.data.rows import Codes, distinct
from rulelearn.engine.datalog.relations import Database, Floats, Ranks, Relation
from rulelearn.learners.relational.overlaps import FEW, Argument, Overlaps

MOST_CONSTANTS = 256


@dataclass(eq=False)
class Domain:
    """A type: the arguments that give a variable this type, and those that it may then fill."""

    own: list[Argument]
    accepted: list[Argument]
    values: Ranks
    is_ordered: bool
    is_subject: bool
    """Whether it holds the individuals that the examples are about."""
    extent: tuple[float, float]
    constants: Codes = field(default_factory=lambda: np.zeros(0, int))
    """The values that a rule may name."""

    def meets(self, other: Domain) -> bool:
        """Whether a value of this domain may be one of the other."""
        return self is other or other.own[0] in self.accepted or self.own[0] in other.accepted

    def is_on_scale_of(self, other: Domain) -> bool:
        """Whether both are quantities, of which either may be the greater."""
        (low, high), (other_low, other_high) = self.extent, other.extent
        return self.is_ordered and other.is_ordered and low < other_high and other_low < high


class Schema:
    """The domain of every argument of the background predicates and of the target.

    Arguments that share words have one type. Whole numbers overlap by chance, so they must also
    span a like range, unless the schema is `loose`.
    """

    def __init__(
        self,
        database: Database,
        target: Predicate,
        examples: Codes,
        categorical: Collection[str],
        loose: bool,
    ) -> None:
        self.database, self.target, self.is_loose = database, target, loose
        self.predicates = [p for p, facts in database.relations.items() if len(facts) and p.arity]
        self._relations = {p: database[p] for p in self.predicates} | {target: Relation(examples)}
        self.arguments = [Argument(p, i) for p in self._relations for i in range(p.arity)]
        self.categorical = categorical
        self.home: dict[Argument, Domain] = {}
        overlaps = Overlaps(self)
        for group in overlaps.groups():
            domain = self._domain(group, overlaps)
            self.home |= dict.fromkeys(domain.own, domain)
            named = np.concatenate([self.constants(argument) for argument in domain.own])
            domain.constants = distinct(named)[:MOST_CONSTANTS]
        self.domains = list(dict.fromkeys(self.home.values()))

    @property
    def barred(self) -> set[Argument]:
        """The arguments at which a rule may bring in no new variable."""
        return set() if self.is_loose else self.isolated

    @cached_property
    def isolated(self) -> set[Argument]:
        """The arguments that hold the examples' individuals, if only categories join those.

        Then each is most likely a case of its own, such as a position in a game, and a rule
        about one has no business with another.
        """
        own = {a for domain in self.domains if domain.is_subject for a in domain.own}
        beside = (
            self.home[Argument(predicate, other)]
            for predicate, position in own
            for other in range(predicate.arity)
            if other != position and predicate != self.target
        )
        return own if all(d.is_ordered or len(d.constants) for d in beside) else set()

    def differs_from(self, other: Schema) -> bool:
        """Whether two schemas of the same facts allow different rules."""

        def allowed(schema: Schema) -> list[object]:
            homes = map(schema.home.__getitem__, schema.arguments)
            return [schema.barred, *((home.accepted, home.is_ordered) for home in homes)]

        return allowed(self) != allowed(other)

    def relation(self, predicate: Predicate) -> Relation:
        return self._relations[predicate]

    def values(self, argument: Argument) -> Ranks:
        return self._relations[argument.predicate].ranks(argument.position)

    def fan_out(self, predicate: Predicate, inputs: tuple[int, ...]) -> float:
        """How many facts share their values at these positions, on average."""
        relation = self._relations[predicate]
        keys = len(relation.ranks(inputs[0])) if len(inputs) == 1 else len(relation.index(inputs))
        return len(relation) / keys

    def is_functional(self, predicate: Predicate, inputs: tuple[int, ...]) -> bool:
        return self.fan_out(predicate, inputs) == 1

    @cached_property
    def quantities(self) -> Floats:
        """Each constant's place on its scale: a number, a date's ordinal, or NaN."""
        constants = self.database.constants
        if date in set(map(type, constants.values)):
            return np.where(np.isnan(constants.numbers), constants.days, constants.numbers)
        return constants.numbers

    def constants(self, argument: Argument) -> Codes:
        """The values of an argument that name a category: they recur, and are no individuals."""
        relation, values = self._relations[argument.predicate], self.values(argument)
        domain = self.home[argument]
        if domain.is_subject or len(relation) < len(values) * (2 if len(values) <= 32 else 5):
            return np.zeros(0, int)
        counts = np.bincount(values[relation.rows[:, argument.position]])
        least = max(2, len(relation) / 40) if domain.is_ordered and len(values) > FEW else 2
        frequent = np.argsort(-counts, kind="stable")[
            : min(MOST_CONSTANTS, (counts >= least).sum())
        ]
        spelt = self.database.constants.values
        codes = values.codes[np.sort(frequent)].tolist()
        return np.array([code for code in codes if not isinstance(spelt[code], float)], int)

    def _domain(self, group: list[int], overlaps: Overlaps) -> Domain:
        fitting = np.flatnonzero(overlaps.fit[group].any(axis=0)).tolist()
        arguments = [self.arguments[i] for i in fitting]
        values = Ranks(np.concatenate([self.values(argument).codes for argument in arguments]))
        is_ordered = bool(overlaps.is_ordered[group[0]])
        return Domain(
            [self.arguments[i] for i in group],
            [argument for argument in arguments if argument.predicate != self.target],
            values,
            is_ordered,
            is_subject=not is_ordered and bool(overlaps.is_subject[group].any()),
            extent=(overlaps.low[group].min(), overlaps.high[group].max()),
        )
