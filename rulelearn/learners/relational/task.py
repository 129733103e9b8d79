"""The examples that a search works on, and what a rule covers of them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from rulelearn.data.rows import Codes, marked
from rulelearn.engine.datalog.joins import TooLarge, covers
from rulelearn.engine.datalog.relations import Database, Mask
from rulelearn.language.conditions import Atom, Conjunction
from rulelearn.learners.relational.bodies import head_atom
from rulelearn.learners.relational.effort import Effort, Meter
from rulelearn.learners.relational.features import Features
from rulelearn.learners.relational.overlaps import Argument
from rulelearn.learners.relational.schema import Schema
from rulelearn.learners.relational.scoring import label_bits

AMPLE_BITS = 100
"""Labels that hold less than this cannot pay for any rule, so prices are cut in proportion."""

CROWDED_THRIFT = 0.75
"""The most that `thrift` is where the examples are many pairings of a few individuals."""


@dataclass(frozen=True, eq=False)
class Task:
    """The examples are the rows, the positives first, each class in a random order."""

    features: Features
    database: Database
    rows: Codes
    positives: int
    known: Codes
    """All the positives, of which the rows may hold a sample."""
    effort: Effort
    meter: Meter
    fits: Callable[[Sequence[Conjunction]], bool]
    """Whether some bodies keep to the user's limits."""
    refined: dict[tuple[Conjunction, bytes], list[tuple[Conjunction, Codes]]] = field(
        default_factory=dict, init=False
    )
    """For a body and the examples that it covers, its best refinements and what they cover."""
    _covers: dict[Conjunction, Mask | None] = field(default_factory=dict, init=False)

    @property
    def schema(self) -> Schema:
        return self.features.schema

    @property
    def negatives(self) -> int:
        return len(self.rows) - self.positives

    @cached_property
    def head(self) -> Atom:
        return head_atom(self.schema.target)

    @cached_property
    def thrift(self) -> float:
        """What a bit of rule weighs against a bit of label.

        When the examples are many pairings of a few individuals, most ways to write a condition
        say the same, so there is less chance in one that fits than its price supposes.
        """
        individuals = len(self.schema.home[Argument(self.schema.target, 0)].values)
        most = CROWDED_THRIFT if self.positives > 4 * individuals else 1.0
        return min(most, float(label_bits(self.positives, self.negatives)) / AMPLE_BITS)

    def price(self, body: Conjunction) -> float:
        return self.thrift * (self.features.prices(body) + self.features.prices.guards(body))

    def counts(self, examples: Codes) -> tuple[int, int]:
        """How many of some example numbers, in order, are positives and negatives."""
        positives = int(examples.searchsorted(self.positives))
        return positives, len(examples) - positives

    def some(self, examples: Codes, most: int) -> Codes:
        """The first so many of each class."""
        split, _ = self.counts(examples)
        return np.concatenate([examples[:split][:most], examples[split:][:most]])

    def tally(self, mask: Mask) -> tuple[int, int]:
        positives = int(np.count_nonzero(mask[: self.positives]))
        return positives, int(np.count_nonzero(mask)) - positives

    def covered(self, body: Conjunction, examples: Codes) -> Codes | None:
        """Those of the examples that the body covers, or None if it is too costly to run."""
        for parts in (1, 16):
            try:
                masks = [
                    covers(self.head, body, self.rows[part], self.database)
                    for part in np.array_split(examples, parts)
                ]
                return examples[np.concatenate(masks)]
            except TooLarge:
                continue
        return None

    def cover(self, body: Conjunction) -> Mask | None:
        """Which of all the examples the body covers."""
        if body not in self._covers:
            covered = self.covered(body, np.arange(len(self.rows)))
            self._covers[body] = None if covered is None else marked(covered, len(self.rows))
        return self._covers[body]

    def covered_by(self, bodies: Iterable[Conjunction]) -> Mask:
        covered = np.zeros(len(self.rows), bool)
        for body in bodies:
            if (cover := self.cover(body)) is not None:
                covered |= cover
        return covered

    def left_to(self, body: Conjunction, bodies: Iterable[Conjunction]) -> Mask:
        """The examples that none of the other bodies covers."""
        return ~self.covered_by(other for other in bodies if other != body)

    def limited(self, most_rows: int) -> Database:
        return replace(self.database, most_rows=most_rows)
