"""Every small test on one value or on a pair, evaluated once for all values into rows of bits.

Scoring all of a variable's tests is then one look-up for each binding.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cache
from itertools import permutations

import numpy as np

from rulelearn.data.facts import Predicate
from rulelearn.data.rows import Codes, distinct, marked, run_starts
from rulelearn.engine.datalog.relations import Floats, Mask
from rulelearn.language.conditions import Atom, Comparison, Conjunction, Not
from rulelearn.language.numbers import threshold
from rulelearn.language.terms import Term, Value, Variable
from rulelearn.learners.relational.bodies import X, Y, atom_with, renamed
from rulelearn.learners.relational.overlaps import FEW, Argument
from rulelearn.learners.relational.pairs import PairTests
from rulelearn.learners.relational.schema import MOST_CONSTANTS, Domain, Schema
from rulelearn.learners.relational.scoring import Prices

Selection = tuple[dict[int, Term], Codes | slice]
"""Constants at some positions of a predicate, and the facts that have them."""

CUTS = 12
"""Thresholds tried on a quantity. The best is made exact afterwards."""

MOST_BRANCH_BYTES = 1 << 23
MOST_MEMBERS = 200
MOST_FAN_OUT = 12
"""From a category or a quantity, a link may lead to this many facts on average."""


@dataclass(frozen=True)
class Tests:
    """Bit `i` of a row of bytes says that `test(i)` holds. Unused bits have an infinite price."""

    bits: Codes
    prices: Floats
    test: Callable[[int], Conjunction]


def concatenated(parts: Sequence[Tests], rows: int) -> Tests:
    """The parts as one, in whole 64-bit words."""
    ends = np.cumsum([len(part.prices) for part in parts], dtype=int)
    used = sum(part.bits.shape[1] for part in parts)
    padding = -used % 8
    bits = np.concatenate([*(part.bits for part in parts), np.zeros((rows, padding), np.uint8)], 1)
    prices = np.concatenate([*(part.prices for part in parts), np.full(8 * padding, np.inf)])
    readers = [(part.test, len(part.prices)) for part in parts]

    def test(bit: int) -> Conjunction:
        part = int(ends.searchsorted(bit, "right"))
        read, width = readers[part]
        return read(bit - int(ends[part]) + width)

    return Tests(bits, prices, test)


def any_in_run(bits: Codes, starts: Codes) -> Codes:
    """The OR of each run of rows. The rows are whole words."""
    if len(starts) == len(bits):
        return bits
    words = np.ascontiguousarray(bits).view(np.uint64)
    return np.bitwise_or.reduceat(words, starts).view(np.uint8)


def between(low: float, high: float, like: Value) -> Value:
    """A threshold that parts two neighbouring quantities, of the same kind as `like`."""
    return (
        date.fromordinal(int(low + high) // 2) if isinstance(like, date) else threshold(low, high)
    )


class Features:
    """The tests of each domain and pair of domains, built on first use."""

    def __init__(self, schema: Schema) -> None:
        self.schema, self.prices = schema, Prices(schema)
        self._values = schema.database.constants.values
        self.shallow = cache(self._shallow)
        self.deep = cache(self._deep)
        self.pairs = cache(self._pairs)
        self.relates = cache(self._relates)
        self.steps = cache(self._steps)
        self._cuts = cache(self._cuts_of)
        self._selections = cache(self._selections_of)

    def may_link(self, predicate: Predicate, inputs: dict[int, Domain]) -> bool:
        """Whether to follow a predicate from these arguments. From `red`, it leads anywhere."""
        outputs = (Argument(predicate, i) for i in range(predicate.arity) if i not in inputs)
        if not self.schema.barred.isdisjoint(outputs):
            return False
        if all(domain.is_ordered and len(domain.values) > 32 for domain in inputs.values()):
            return 0 in inputs
        are_individuals = (d.is_subject or not len(d.constants) for d in inputs.values())
        fan_out = self.schema.fan_out(predicate, tuple(inputs))
        if any(are_individuals):
            return 0 in inputs or fan_out <= MOST_MEMBERS
        return fan_out <= MOST_FAN_OUT or self.is_group(Argument(predicate, min(inputs)))

    def leads_on(self, argument: Argument) -> bool:
        """Whether other facts are about the values of this argument."""
        domain = self.schema.home[argument]
        has_facts = any(a != argument and not a.position for a in domain.accepted)
        return domain.is_subject or has_facts or self.is_group(argument)

    def is_group(self, argument: Argument) -> bool:
        """Whether the many values of this argument, such as firms, each have several members."""
        domain, (predicate, position) = self.schema.home[argument], argument
        is_named = predicate.arity == 2 and len(domain.values) > 32 and not domain.is_ordered
        return is_named and 2 < self.schema.fan_out(predicate, (position,)) <= MOST_MEMBERS

    def _relates(self, left: Domain, right: Domain) -> bool:
        """Whether there is any test on a pair of values of these domains."""
        return left.meets(right) or left.is_on_scale_of(right) or bool(self.pairs(left, right))

    def _steps(self, domain: Domain) -> list[tuple[Argument, Argument]]:
        """The ways from a value of the domain through one fact to another value."""
        return [
            (start, Argument(start.predicate, end))
            for start in domain.accepted
            if start.predicate.arity > 1
            and self.may_link(start.predicate, {start.position: domain})
            for end in range(start.predicate.arity)
            if end != start.position
        ]

    def _shallow(self, domain: Domain) -> Tests:
        """Tests of the value itself, and single facts about it, stated or not."""
        found = sorted(self._single_tests(domain), key=lambda test: self.prices(test[0]))
        seen = {np.packbits(np.zeros(len(domain.values), bool)).tobytes()}
        if len(domain.own) > 1 or domain.own[0].predicate != self.schema.target:
            seen.add(np.packbits(np.ones(len(domain.values), bool)).tobytes())
        tests, masks = [], []
        for test, mask in found:
            if (key := np.packbits(mask).tobytes()) not in seen:
                seen.add(key)
                tests.append(test)
                masks.append(mask)
        return self._packed(tests, masks, len(domain.values))

    def _packed(self, tests: list[Conjunction], masks: list[Mask], size: int) -> Tests:
        """The tests with one more row, of zeros, for a value that is absent."""
        width = -(-len(tests) // 64) * 8
        columns = np.zeros((width, size + 1), np.uint8)
        for bit, mask in enumerate(masks):
            columns[bit // 8, :size] |= mask.view(np.uint8) * np.uint8(128 >> bit % 8)
        prices = np.full(8 * width, np.inf)
        prices[: len(tests)] = list(map(self.prices, tests))
        return Tests(np.ascontiguousarray(columns.T), prices, tests.__getitem__)

    def _single_tests(self, domain: Domain) -> Iterator[tuple[Conjunction, Mask]]:
        codes = domain.values.codes
        for code in domain.constants.tolist():
            yield (Comparison(X, "=", self._values[code]),), codes == code
            yield (Comparison(X, "!=", self._values[code]),), codes != code
        if domain.is_ordered:
            yield from self._thresholds(X, tuple(domain.own), self.schema.quantities[codes])
        for predicate, position in domain.accepted:
            rows = self.schema.relation(predicate).rows
            ranks = domain.values[rows[:, position]]
            for constants, chosen in self._selections(predicate, (position,)):
                atom = atom_with(predicate, {position: X, **constants})
                yield (atom,), (mask := marked(ranks[chosen], len(codes)))
                yield (Not(atom),), ~mask
            for other in range(predicate.arity):
                argument = Argument(predicate, other)
                if other != position and self.schema.home[argument].is_ordered:
                    atom = atom_with(predicate, {position: X})
                    quantities = self.schema.quantities[rows[:, other]]
                    for test, chosen in self._thresholds(
                        atom.arguments[other], (argument,), quantities
                    ):
                        yield (atom, *test), marked(ranks[chosen], len(codes))
                elif other > position and (loops := rows[:, other] == rows[:, position]).any():
                    atom = atom_with(predicate, {position: X, other: X})
                    yield (atom,), marked(ranks[loops], len(codes))

    def _thresholds(
        self, variable: Term, arguments: tuple[Argument, ...], quantities: Floats
    ) -> Iterator[tuple[Conjunction, Mask]]:
        assert isinstance(variable, Variable)
        for low, cut in self._cuts(arguments):
            yield (Comparison(variable, "<=", cut),), quantities <= low
            yield (Comparison(variable, ">", cut),), quantities > low

    def _cuts_of(self, arguments: tuple[Argument, ...]) -> list[tuple[float, Value]]:
        """Gaps at even shares of the facts and near both ends: each lower edge and threshold."""
        codes = np.concatenate([self.schema.relation(p).rows[:, i] for p, i in arguments])
        codes = codes[~np.isnan(self.schema.quantities[codes])]
        ordered = np.sort(self.schema.quantities[codes])
        steps = ordered[run_starts(ordered)]
        gaps = np.arange(len(steps) - 1)
        if len(gaps) > CUTS:
            shares = np.array([0.01, 0.03, *np.arange(1, CUTS - 3) / (CUTS - 3), 0.97, 0.99])
            gaps = distinct(steps.searchsorted(ordered[(shares * len(ordered)).astype(int)]))
        edges = ((steps[gap], steps[gap + 1]) for gap in gaps if gap + 1 < len(steps))
        return [(low, between(low, high, self._values[codes[0]])) for low, high in edges]

    def _selections_of(self, predicate: Predicate, fixed: tuple[int, ...]) -> list[Selection]:
        """Constants for none, one or all of the other positions, each with the facts it picks."""
        rows = self.schema.relation(predicate).rows
        others = [i for i in range(predicate.arity) if i not in fixed]
        named = {i: self.schema.constants(Argument(predicate, i)) for i in others}
        named = {i: codes for i, codes in named.items() if len(codes)}
        found: list[Selection] = [({}, slice(None))]
        for positions in [(i,) for i in named] + [tuple(named)] * (len(named) > 1):
            index = self.schema.relation(predicate).index(positions)
            allowed = [set(named[i].tolist()) for i in positions]
            firsts = rows[index.order[index.starts[:-1]]][:, positions]
            for group in np.argsort(-index.counts[:-1], kind="stable")[:MOST_CONSTANTS].tolist():
                codes = firsts[group].tolist()
                if all(code in names for code, names in zip(codes, allowed, strict=True)):
                    constants = {i: self._values[c] for i, c in zip(positions, codes, strict=True)}
                    found.append(
                        (constants, index.order[index.starts[group] : index.starts[group + 1]])
                    )
        return found

    def _deep(self, domain: Domain, most_bytes: int) -> Tests:
        """The shallow tests, and branches: a link to some value that passes a shallow test."""
        size = len(domain.values) + 1
        parts = [self.shallow(domain)]
        room = min(most_bytes, MOST_BRANCH_BYTES // size)
        for start, end in sorted(self.steps(domain), key=lambda step: step[0].position > 0):
            if self.leads_on(end) and room >= 8:
                inner = self.shallow(self.schema.home[end])
                if 0 < inner.bits.shape[1] <= room:
                    parts.append(self._branch(domain, start, end, inner))
                    room -= inner.bits.shape[1]
        return concatenated(parts, size)

    def _branch(self, domain: Domain, start: Argument, end: Argument, inner: Tests) -> Tests:
        relation = self.schema.relation(start.predicate)
        index = relation.index((start.position,))
        rows = relation.rows[index.order]
        reached = inner.bits[self.schema.home[end].values[rows[:, end.position]]]
        bits = np.zeros((len(domain.values) + 1, reached.shape[1]), np.uint8)
        starts = index.starts[:-1]
        bits[domain.values[rows[starts, start.position]]] = any_in_run(reached, starts)
        link = atom_with(start.predicate, {start.position: X}, "_link")

        def test(bit: int) -> Conjunction:
            return link, *renamed(inner.test(bit), {X: link.arguments[end.position]})

        return Tests(bits, inner.prices + self.prices([link]), test)

    def _pairs(self, left: Domain, right: Domain) -> PairTests | None:
        """Single facts that hold two values, stated or not."""
        atoms: list[Atom] = []
        pairs: list[tuple[Codes, Codes]] = []
        lefts, rights = set(left.accepted), set(right.accepted)
        for predicate in dict.fromkeys(argument.predicate for argument in left.accepted):
            rows = self.schema.relation(predicate).rows
            for i, j in permutations(range(predicate.arity), 2):
                if (predicate, i) in lefts and (predicate, j) in rights:
                    for constants, chosen in self._few_selections(predicate, (i, j)):
                        atoms.append(atom_with(predicate, {i: X, j: Y, **constants}))
                        pairs.append((left.values[rows[chosen, i]], right.values[rows[chosen, j]]))
        sizes = len(left.values) + 1, len(right.values) + 1
        return PairTests(atoms, pairs, sizes, self.prices) if atoms else None

    def _few_selections(self, predicate: Predicate, fixed: tuple[int, ...]) -> list[Selection]:
        selections = self._selections(predicate, fixed)
        return selections if len(selections) <= FEW + 1 else selections[:1]
