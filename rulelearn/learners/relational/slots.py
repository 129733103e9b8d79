"""The bits of every test on a table of bindings: on its variables, their attributes and pairs."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import TypeAlias

import numpy as np

from rulelearn.data.rows import Codes
from rulelearn.engine.datalog.joins import Bindings
from rulelearn.engine.datalog.relations import ABSENT
from rulelearn.language.conditions import Atom, Comparison, Conjunction, Not
from rulelearn.language.terms import Variable
from rulelearn.learners.relational.bodies import X, Y, renamed
from rulelearn.learners.relational.features import Tests, concatenated
from rulelearn.learners.relational.links import Link
from rulelearn.learners.relational.overlaps import Argument
from rulelearn.learners.relational.schema import Domain
from rulelearn.learners.relational.task import Task

_OPERATORS = ("=", "!=", "<", "<=", ">", ">=")
_EQUAL, _UNEQUAL, _LESS, _GREATER = map(np.uint8, (0b10010100, 0b01000000, 0b00110000, 0b00001100))


@dataclass(frozen=True, eq=False)
class Slot:
    """A variable of the rule, or an attribute: one that a functional link would add."""

    variable: Variable
    domain: Domain
    link: Link | None = None
    position: int = 0
    atoms: tuple[Atom, ...] = ()
    price: float = 0.0

    @property
    def source(self) -> Argument | None:
        return Argument(self.link.predicate, self.position) if self.link else None


Pair: TypeAlias = tuple[Slot, Slot]


def attributes(found: Sequence[Link], prefix: str, task: Task) -> list[Slot]:
    """A slot for each new variable of each functional link."""
    slots = []
    for number, link in enumerate(found):
        atom = link.atom(f"{prefix}{number}_")
        price = task.features.prices([atom])
        for position in link.outputs:
            variable = atom.arguments[position]
            assert isinstance(variable, Variable)
            domain = task.schema.home[Argument(link.predicate, position)]
            slots.append(Slot(variable, domain, link, position, (atom,), price))
    return slots


def pairings(new: Sequence[Slot], old: Sequence[Slot], task: Task) -> list[Pair]:
    """The pairs worth testing that hold a new slot: all of variables, and the likeliest others."""

    def related(lefts: Iterable[Slot], rights: Sequence[Slot]) -> Iterator[Pair]:
        return (
            (left, right)
            for left in lefts
            for right in rights
            if places[right] < places[left] and task.features.relates(left.domain, right.domain)
        )

    places = {slot: place for place, slot in enumerate((*old, *new))}
    variables, found = ([s for s in places if bool(s.link) == linked] for linked in (False, True))
    new_variables, new_found = (
        [s for s in new if bool(s.link) == linked] for linked in (False, True)
    )
    alike: dict[object, list[Slot]] = defaultdict(list)
    for slot in found:
        alike[slot.source].append(slot)
    others = chain(
        (pair for slot in new_found for pair in related([slot], alike[slot.source])),
        related(new_variables, found),
        related(new_found, variables),
        related((slot for slot in new_found if slot.domain.is_ordered), found),
        related(new_found, found),
    )
    likeliest = list(islice(others, task.effort.pairs * (1 if old else 4)))
    return [*related(new_variables, variables), *dict.fromkeys(likeliest)]


class Columns:
    """The codes of each slot in a table; `ABSENT` where an individual lacks the attribute."""

    def __init__(
        self, table: Bindings, task: Task, outer: tuple[Columns, Codes] | None = None
    ) -> None:
        self.table, self._task, self._outer = table, task, outer
        self._codes: dict[Slot, Codes] = {}
        self._ranks: dict[Slot, Codes] = {}

    def ranks(self, slot: Slot) -> Codes:
        if slot not in self._ranks:
            self._ranks[slot] = slot.domain.values[self[slot]]
        return self._ranks[slot]

    def facts(self, link: Link) -> Codes:
        """The fact that a functional link leads to in each row, or `ABSENT`."""
        index = self._task.database[link.predicate].index(tuple(link.inputs))
        groups = index.groups([self.table[v] for v in link.inputs.values()], self.table.size)
        return np.where(groups == ABSENT, ABSENT, index.order[groups])

    def __getitem__(self, slot: Slot) -> Codes:
        if slot.link is None:
            return self.table[slot.variable]
        if slot not in self._codes:
            outer, rows = self._outer or (None, None)
            if outer and all(v in outer.table.columns for v in slot.link.inputs.values()):
                self._codes[slot] = outer[slot][rows]
            else:
                facts = self.facts(slot.link)
                values = self._task.database[slot.link.predicate].rows[facts, slot.position]
                self._codes[slot] = np.where(facts == ABSENT, ABSENT, values)
        return self._codes[slot]


def all_tests(
    columns: Columns, new: Sequence[Slot], checks: Sequence[Link], pairs: Sequence[Pair], task: Task
) -> Tests:
    """The tests on the new slots, on the pairs, and of whether the functional links hold."""
    parts = [*_on_values(columns, new, task), *_relations(columns, pairs, task)]
    parts += [*_comparisons(columns, pairs, task), _presence(columns, checks, task)]
    tests = concatenated(parts, columns.table.size)
    words = tests.bits.size / 8 + columns.table.size * (2 * len(pairs) + len(checks) + 4)
    task.meter.charge(8e-4 + 2e-5 * len(pairs) + 1e-8 * words)
    return tests


def _on_values(columns: Columns, slots: Sequence[Slot], task: Task) -> Iterator[Tests]:
    for slot in slots:
        if slot.link is None:
            tests = task.features.deep(slot.domain, task.effort.branch_bytes)
        elif slot.link.predicate.arity > 2:  # A binary link's tests are branches of its variable.
            tests = task.features.shallow(slot.domain)
        else:
            continue
        bits = tests.bits.take(columns.ranks(slot), axis=0)
        yield Tests(bits, tests.prices + slot.price, _about(slot, tests.test))


def _about(slot: Slot, test: Callable[[int], Conjunction]) -> Callable[[int], Conjunction]:
    return lambda bit: (*slot.atoms, *renamed(test(bit), {X: slot.variable}))


def _presence(columns: Columns, checks: Sequence[Link], task: Task) -> Tests:
    """For each link a bit for holding and one for failing, after a first bit that is always set."""
    atoms = [link.atom("_") for link in checks]
    tests: list[Conjunction] = [(), *((test,) for atom in atoms for test in (atom, Not(atom)))]
    holds = np.ones((columns.table.size, -(-len(tests) // 8) * 8), bool)
    for number, link in enumerate(checks):
        holds[:, 2 * number + 1] = found = columns.facts(link) != ABSENT
        holds[:, 2 * number + 2] = ~found
    prices = np.full(holds.shape[1], np.inf)
    prices[: len(tests)] = list(map(task.features.prices, tests))
    return Tests(np.packbits(holds).reshape(len(holds), -1), prices, tests.__getitem__)


def _stacked(column: Callable[[Slot], Codes], pairs: Sequence[Pair]) -> tuple[Codes, Codes]:
    """A matrix of the pairs' left columns, and one of their right columns."""
    slots = {slot: None for pair in pairs for slot in pair}
    matrix, places = np.array(list(map(column, slots))).T.copy(), list(slots)
    left, right = ([places.index(pair[side]) for pair in pairs] for side in (0, 1))
    return matrix.take(left, axis=1), matrix.take(right, axis=1)


def _on_pairs(
    bits: Codes, pairs: Sequence[Pair], prices: Codes, test: Callable[[int], Conjunction]
) -> Tests:
    """`prices` has a row for each pair, or one row for them all."""
    extra = [a.price + b.price * (a.atoms != b.atoms) for a, b in pairs]

    def on_pair(bit: int) -> Conjunction:
        number, inner = divmod(bit, prices.shape[-1])
        left, right = pairs[number]
        found = renamed(test(inner), {X: left.variable, Y: right.variable})
        return *right.atoms, *left.atoms, *found

    return Tests(bits, (prices + np.array(extra)[:, None]).ravel(), on_pair)


def _relations(columns: Columns, pairs: Sequence[Pair], task: Task) -> Iterator[Tests]:
    by_domains: dict[tuple[Domain, Domain], list[Pair]] = defaultdict(list)
    for left, right in pairs:
        by_domains[left.domain, right.domain].append((left, right))
    for domains, group in by_domains.items():
        if tests := task.features.pairs(*domains):
            bits = tests.bits(*_stacked(columns.ranks, group))
            yield _on_pairs(bits, group, tests.prices, tests.test)


def _comparisons(columns: Columns, pairs: Sequence[Pair], task: Task) -> Iterator[Tests]:
    def test(bit: int) -> Conjunction:
        return (Comparison(Y, _OPERATORS[bit], X),)

    prices = np.array([task.features.prices(test(bit)) for bit in range(6)] + [np.inf] * 2)
    ordered = [(a, b) for a, b in pairs if a.domain.is_on_scale_of(b.domain)]
    named = [
        (a, b)
        for a, b in pairs
        if a.domain.meets(b.domain) and not a.domain.is_on_scale_of(b.domain)
    ]
    if ordered:
        x, y = _stacked(lambda slot: task.schema.quantities.take(columns[slot]), ordered)
        bits = (x == y) * _EQUAL | (y < x) * (_LESS | _UNEQUAL) | (y > x) * (_GREATER | _UNEQUAL)
        yield _on_pairs(bits, ordered, prices, test)
    if named:
        x, y = _stacked(columns.__getitem__, named)
        bits = ((x == y) * _UNEQUAL + _UNEQUAL) * ((x != ABSENT) & (y != ABSENT))
        yield _on_pairs(bits, named, prices, test)
