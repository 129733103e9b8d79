"""Ground facts in memory, as columns of integer codes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias, cast

import numpy as np
from numpy.typing import NDArray

from rulelearn.language.conditions import Atom
from rulelearn.language.rules import Rule
from rulelearn.language.terms import Value


class Predicate(NamedTuple):
    name: str
    arity: int


Relations: TypeAlias = Mapping[Predicate, NDArray[np.int32]]
"""For each predicate, in order of first use, one row of codes for each distinct fact."""


@dataclass(frozen=True, eq=False)
class Facts:
    """What is stated, what is marked as an example, and the background rules.

    A code is an index into `constants`. `positives` holds only what was marked as an example,
    such as Prolog's `pos(…)`; `negatives` holds `¬p(…)` and `neg(…)`.
    """

    constants: Sequence[Value]
    relations: Relations
    positives: Relations = field(default_factory=dict)
    negatives: Relations = field(default_factory=dict)
    rules: tuple[Rule, ...] = ()
    source: str = ""

    @classmethod
    def of(
        cls,
        facts: Iterable[Atom],
        positives: Iterable[Atom] = (),
        negatives: Iterable[Atom] = (),
        rules: Iterable[Rule] = (),
        source: str = "",
    ) -> Facts:
        """Facts from ground atoms."""
        codes: dict[Value, int] = {}

        def encode(atoms: Iterable[Atom]) -> Relations:
            rows: dict[Predicate, dict[tuple[int, ...], None]] = defaultdict(dict)
            for atom in atoms:
                row = tuple(codes.setdefault(cast(Value, a), len(codes)) for a in atom.arguments)
                rows[Predicate(atom.predicate, len(row))][row] = None
            return {predicate: np.array(list(found), np.int32) for predicate, found in rows.items()}

        encoded = encode(facts), encode(positives), encode(negatives)
        return cls(list(codes), *encoded, tuple(rules), source)

    def atoms(self, relations: Relations | None = None) -> Iterator[Atom]:
        """The stated facts, or those of other relations over the same constants."""
        for predicate, rows in (self.relations if relations is None else relations).items():
            for row in rows.tolist():
                yield Atom(predicate.name, tuple(self.constants[code] for code in row))
