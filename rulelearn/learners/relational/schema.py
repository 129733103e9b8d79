"""Argument types, and which arguments are individuals, categories or quantities, from the data."""

from __future__ import annotations

import math
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rulelearn.data.facts import Predicate
from rulelearn.data.rows import Codes, distinct
from rulelearn.engine.datalog.store import Database, Floats, Mask, Ranks, Relation

FEW = 12
"""Up to this many whole numbers look like a scale, or like codes for categories."""

MOST_CONSTANTS = 256


class Argument(NamedTuple):
    predicate: Predicate
    position: int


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
        overlaps = _Overlaps(self, loose)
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

    def _domain(self, group: list[int], overlaps: _Overlaps) -> Domain:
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


class _Overlaps:
    """How the value sets of every two arguments lie to each other, and what follows from it."""

    def __init__(self, schema: Schema, loose: bool) -> None:
        arguments = schema.arguments
        codes = [schema.values(argument).codes for argument in arguments]
        scales = [np.sort(x[~np.isnan(x)]) for x in (schema.quantities[c] for c in codes)]
        self.size = size = np.array([len(values) for values in codes])
        self.low = np.array([scale[0] if len(scale) else math.inf for scale in scales])
        self.high = np.array([scale[-1] if len(scale) else -math.inf for scale in scales])
        is_numeric = np.array([len(scale) for scale in scales]) * 4 >= size * 3
        is_whole = np.array([not (scale % 1).any() for scale in scales])
        common, common_words = _shared(codes, np.isnan(schema.quantities))
        # span[a, b] is the share of a's values that lie within the range of b.
        ends = [(s.searchsorted(self.low), s.searchsorted(self.high, "right")) for s in scales]
        span = np.array([np.maximum(end - start, 0) for start, end in ends]) / size[:, None]
        smaller, larger = np.minimum.outer(size, size), np.maximum.outer(size, size)
        like_range = np.minimum(span, span.T)
        share_words = common_words * 20 >= smaller
        share_numbers = (common - common_words) * (10 if loose else 3) >= smaller
        share_numbers &= np.equal.outer(is_whole, is_whole) | (smaller <= FEW)
        is_unary = np.array(
            [a.predicate.arity == 1 and a.predicate != schema.target for a in arguments]
        )
        may_differ = (larger <= 20) | np.logical_or.outer(is_unary, is_unary) & (larger <= 40)
        may_differ |= np.logical_or.outer(is_unary, is_unary) & (smaller > FEW)
        self.fit: Mask = share_words | share_numbers & (may_differ | loose | (like_range >= 0.3))
        subject = arguments.index(Argument(schema.target, 0))
        is_background = np.array([argument.predicate != schema.target for argument in arguments])
        is_key = np.array([a.position == 0 for a in arguments]) & is_background & is_whole
        is_key &= ~is_unary | (size > FEW)
        if not (self.fit[subject] & is_background).any():
            self.fit[subject] = self.fit[:, subject] = share_numbers[subject] | share_words[subject]
        telling = is_key & ((size > FEW) | self.fit[subject])
        is_attribute = np.array([_is_attribute(schema, argument) for argument in arguments])
        needed = np.where(is_attribute, 1.1 if loose else 0.85, np.where(is_background, 0.4, 0))
        alike = self.fit & (like_range >= needed[:, None]) & (common * 2 >= size[:, None])
        is_identifier = (is_key & ~is_unary) | (
            alike & telling & ~np.eye(len(size), dtype=bool)
        ).any(axis=1)
        is_numeric &= np.array([a.predicate.name not in schema.categorical for a in arguments])
        self.is_ordered: Mask = is_numeric & ~(is_identifier & is_whole)
        self._one_type = share_words | (
            share_numbers & (like_range >= 0.7) & np.equal.outer(self.is_ordered, self.is_ordered)
        )
        self.is_subject: Mask = self.fit[subject] & (
            is_key & ~is_unary & (size * 2 > size[subject])
        )
        self.is_subject[subject] = True

    def groups(self) -> list[list[int]]:
        """The arguments of each type: the connected parts of the graph of likeness."""
        groups, left = [], np.ones(len(self.size), bool)
        while left.any():
            group = np.arange(len(left)) == left.argmax()
            while ((grown := group | self._one_type[group].any(axis=0)) != group).any():
                group = grown
            groups.append(group.nonzero()[0].tolist())
            left &= ~group
        return groups


def _shared(codes: list[Codes], is_word: Mask) -> tuple[Codes, Codes]:
    """For every two sets of codes, how many they share, and how many of those are not numbers."""

    def packed(members: Codes) -> Codes:
        mask = np.zeros(-(-len(is_word) // 64) * 64, bool)
        mask[members] = True
        return np.packbits(mask).view(np.uint64)

    sets, words = np.array([packed(members) for members in codes]), packed(is_word.nonzero()[0])
    common = [np.bitwise_count(sets & row).sum(axis=1, dtype=int) for row in sets]
    in_words = [np.bitwise_count(sets & (row & words)).sum(axis=1, dtype=int) for row in sets]
    return np.array(common), np.array(in_words)


def _is_attribute(schema: Schema, argument: Argument) -> bool:
    """Whether the other arguments decide this one, as a person does an age, and it recurs."""
    predicate, position = argument
    if position == 0 or predicate == schema.target:
        return False
    others = tuple(i for i in range(predicate.arity) if i != position)
    return schema.is_functional(predicate, others) and not schema.is_functional(
        predicate, (position,)
    )
