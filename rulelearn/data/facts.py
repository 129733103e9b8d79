"""Ground facts in memory, as columns of integer codes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeAlias, cast

import numpy as np
from numpy.typing import NDArray

from rulelearn.data.rows import Codes, distinct_rows
from rulelearn.language.conditions import Atom
from rulelearn.language.rules import Rule
from rulelearn.language.terms import Value


class Predicate(NamedTuple):
    name: str
    arity: int

    @classmethod
    def of(cls, atom: Atom) -> Predicate:
        return cls(atom.predicate, len(atom.arguments))

    def __str__(self) -> str:
        return f"{self.name}/{self.arity}"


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
    left_out: tuple[str, ...] = ()
    """The names of ignored predicates whose clauses were not read."""

    def __repr__(self) -> str:
        count = sum(map(len, self.relations.values()))
        return f"<{count} facts of {len(self.relations)} predicates>"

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

        def coded(atoms: Iterable[Atom]) -> Relations:
            rows: dict[Predicate, dict[tuple[int, ...], None]] = defaultdict(dict)
            for atom in atoms:
                row = tuple(codes.setdefault(cast(Value, a), len(codes)) for a in atom.arguments)
                rows[Predicate(atom.predicate, len(row))][row] = None
            return {predicate: np.array(list(found), np.int32) for predicate, found in rows.items()}

        encoded = coded(facts), coded(positives), coded(negatives)
        return cls(list(codes), *encoded, tuple(rules), source)

    def atoms(self, relations: Relations | None = None) -> Iterator[Atom]:
        """The stated facts, or those of other relations over the same constants."""
        for predicate, rows in (self.relations if relations is None else relations).items():
            for row in rows.tolist():
                yield Atom(predicate.name, tuple(self.constants[code] for code in row))


def encode(values: Sequence[Value]) -> tuple[list[Value], Codes]:
    """The distinct values, and the code of each given one.

    `1` and `1.0` are one constant. It is spelt `1` if that spelling occurs at all.
    """
    codes: dict[Value, int] = {}
    coded = np.array([codes.setdefault(value, len(codes)) for value in values], np.int32)
    constants = list(codes)
    if float in set(map(type, constants)):
        for value in values:
            if isinstance(value, int):
                constants[codes[value]] = value
    return constants, coded


def merge(parts: Sequence[Facts]) -> Facts:
    """All the facts, examples and rules of the parts, over one list of constants."""
    source = ", ".join(dict.fromkeys(part.source for part in parts if part.source))
    rules = tuple(rule for part in parts for rule in part.rules)
    left_out = tuple(name for part in parts for name in part.left_out)
    parts = [part for part in parts if part.relations or part.positives or part.negatives]
    if len(parts) == 1:
        return replace(parts[0], rules=rules, source=source, left_out=left_out)
    constants, codes = encode([value for part in parts for value in part.constants])
    recodings = np.split(codes, np.cumsum([len(part.constants) for part in parts], dtype=int))

    def joined(groups: Iterable[Relations]) -> Relations:
        pieces: dict[Predicate, list[Codes]] = defaultdict(list)
        for group, recode in zip(groups, recodings, strict=False):
            for predicate, rows in group.items():
                pieces[predicate].append(recode[rows])
        return {
            predicate: found[0] if len(found) == 1 else distinct_rows(np.concatenate(found))
            for predicate, found in pieces.items()
        }

    return Facts(
        constants,
        joined(part.relations for part in parts),
        joined(part.positives for part in parts),
        joined(part.negatives for part in parts),
        rules,
        source,
        left_out,
    )
