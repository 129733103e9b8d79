"""Scores all the refinements of a rule in one pass over a sample of its bindings.

A refinement is a test, or a link together with a test on what it brings in: a link alone
seldom gains anything (Blockeel and De Raedt 1997, "Lookahead and discretization in ILP").
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from rulelearn.data.facts import Predicate
from rulelearn.data.rows import Codes, run_starts, spread
from rulelearn.engine.datalog.joins import ROW, Bindings, TooLarge, lookup, matched, solve
from rulelearn.engine.datalog.store import Mask, Ranks
from rulelearn.language.conditions import Atom, Comparison, Condition, Conjunction
from rulelearn.language.terms import Variable
from rulelearn.learners.relational.bodies import in_head, normal, occurrences
from rulelearn.learners.relational.features import MOST_FAN_OUT, Tests, any_in_run
from rulelearn.learners.relational.links import Link, links, typed_variables
from rulelearn.learners.relational.schema import FEW, Argument, Domain
from rulelearn.learners.relational.scoring import gain, label_bits
from rulelearn.learners.relational.slots import Columns, Slot, all_tests, attributes, pairings
from rulelearn.learners.relational.task import Task

BATCH_ROWS = 8000
"""Links that bring in the same types are scored together, up to this many bindings."""

HOPE = 0.25
"""A refinement is worth following if it gains this share of its price."""


class Proposal(NamedTuple):
    """`score` is the share of the sample's label bits that the conditions save, net of price."""

    score: float
    counts: tuple[int, int]
    conditions: Conjunction


@dataclass(frozen=True)
class Extension:
    """The rows that a link makes of a table, and how many examples of each class took part."""

    conditions: Conjunction
    owners: Codes
    values: Codes
    totals: tuple[int, int]


def refinements(task: Task, body: Conjunction, cover: Codes, most: int) -> list[Conjunction]:
    """The most promising longer bodies, best first."""
    domains = _variables(task, body)
    table = _sample(task, body, cover, list(domains))
    if table is None:
        return []
    proposals = sorted(_proposals(task, body, domains, table, most), key=lambda p: -p.score)
    bodies: dict[tuple[int, int], list[Conjunction]] = defaultdict(list)
    chosen: list[Conjunction] = []
    for proposal in proposals:
        # Many refinements have the same counts because they say the same.
        if len(chosen) < most and len(bodies[proposal.counts]) < 2:
            longer = normal((*body, *proposal.conditions))
            if longer not in chosen and task.fits([longer]):
                bodies[proposal.counts].append(longer)
                chosen.append(longer)
    return chosen


def _variables(task: Task, body: Conjunction) -> dict[Variable, Domain]:
    """The variables to build on. One that nothing tests yet and that has many values is left."""
    domains = typed_variables(task.head, body, task.schema)
    uses = occurrences(body)
    for atom in body:
        if isinstance(atom, Atom):
            idle = [t for t in atom.arguments if isinstance(t, Variable) and uses[t] == 1]
            idle = [variable for variable in idle if not in_head(variable)]
            inputs = tuple(i for i, term in enumerate(atom.arguments) if term not in idle)
            if idle and inputs and task.schema.fan_out(Predicate.of(atom), inputs) > MOST_FAN_OUT:
                domains = {v: domain for v, domain in domains.items() if v not in idle}
    return domains


def _sample(task: Task, body: Conjunction, cover: Codes, kept: list[Variable]) -> Bindings | None:
    """The bindings of as many covered examples of each class as the effort allows."""
    positives, _ = task.counts(cover)
    database = task.limited(4 * task.effort.rows)
    size = task.effort.examples
    while size >= 4:
        examples = np.concatenate([cover[:positives][:size], cover[positives:][:size]])
        start = matched(task.head, task.rows[examples], database).plus({ROW: examples})
        try:
            table = solve(body, start, database, [ROW, *kept])
            return table.where(
                _within(task, table[ROW], np.ones(table.size, int), task.effort.rows)[0]
            )
        except TooLarge:
            size = min(size, len(examples)) // 3
    return None


def _within(task: Task, examples: Codes, counts: Codes, most: int) -> tuple[Mask, tuple[int, int]]:
    """The rows of the first examples of each class that make few enough rows, and how many."""
    starts = run_starts(examples)
    keep = np.ones(len(examples), bool)
    if counts.sum() > most:
        split = int(examples.searchsorted(task.positives))
        sizes = counts[:split].sum(), counts[split:].sum()
        before = counts.cumsum() - counts
        before[split:] -= sizes[0]
        room = max(most // 2, most - min(sizes))
        keep = (before[starts] < room).repeat(np.diff(starts, append=len(examples)))
        starts = starts[keep[starts]]
    return keep, task.counts(examples[starts])


def _proposals(
    task: Task, body: Conjunction, domains: dict[Variable, Domain], table: Bindings, most: int
) -> Iterator[Proposal]:
    found = [
        link
        for link in links(domains, domains, task.features)
        if not (link.is_functional and any(_repeats(atom, link, domains) for atom in body))
    ]
    columns = Columns(table, task)
    slots, checks = _slots(task, domains, found, "_a")
    tests = all_tests(columns, slots, checks, pairings(slots, [], task), task)
    totals = task.counts(table[ROW][run_starts(table[ROW])])
    everything = Extension((), np.arange(table.size), np.zeros(0), totals)
    cases = [everything, *_cases(task, domains, table, totals)]
    owners = np.concatenate([case.owners for case in cases])
    yield from _best(task, replace(tests, bits=tests.bits[owners]), cases, table[ROW][owners], most)
    by_types: dict[tuple[Domain, ...], list[Link]] = defaultdict(list)
    for link in found:
        if not link.is_functional or (task.effort.is_loose and link.outputs):
            homes = (task.schema.home[Argument(link.predicate, i)] for i in link.outputs)
            by_types[tuple(homes)].append(link)
    words = tests.bits.shape[1] / 8 / len(domains) + 2 * task.effort.pairs
    share = task.effort.words / words / max(1, sum(map(len, by_types.values())))
    rows = int(np.clip(share, task.effort.rows // 5, task.effort.rows))
    for types, group in by_types.items():
        new = {Variable(f"_n{k}"): domain for k, domain in enumerate(types)}
        further = list(links(domains | new, new, task.features))
        new_slots, checks = _slots(task, new, further, "_b")
        pairs = pairings(new_slots, slots, task)
        for batch in _batches(
            e for link in group for e in _extensions(task, link, body, table, rows)
        ):
            owners = np.concatenate([extension.owners for extension in batch])
            values = np.concatenate([extension.values for extension in batch])
            wider = table.take(owners).plus(dict(zip(new, values.T, strict=True)))
            tests = all_tests(
                Columns(wider, task, (columns, owners)), new_slots, checks, pairs, task
            )
            yield from _best(task, tests, batch, wider[ROW], most)


def _cases(
    task: Task, domains: dict[Variable, Domain], table: Bindings, totals: tuple[int, int]
) -> Iterator[Extension]:
    """The rows for each value of a category in the head. Alone, such a value may gain nothing."""
    split = table[ROW].searchsorted(task.positives)
    for variable in filter(in_head, domains):
        named = domains[variable].constants
        named = named[Ranks(table[variable][:split]).has(named)]
        if len(named) <= 2 * FEW and np.ptp(table[variable]):
            for code in named.tolist():
                test = Comparison(variable, "=", task.database.constants.values[code])
                yield Extension(
                    (test,), (table[variable] == code).nonzero()[0], np.zeros(0), totals
                )


def _repeats(atom: Condition, link: Link, variables: Collection[Variable]) -> bool:
    """Whether the body already has a variable for all that the link would give."""
    if not (isinstance(atom, Atom) and link.is_like(atom)):
        return False
    return all(atom.arguments[i] in variables for i in link.outputs)


def _slots(
    task: Task, domains: dict[Variable, Domain], found: list[Link], prefix: str
) -> tuple[list[Slot], list[Link]]:
    """The variables and their attributes, and the links that no test in `Features` stands for."""
    functional = [link for link in found if link.is_functional]
    slots = [Slot(variable, domain) for variable, domain in domains.items()]
    checks = [link for link in functional if len(link.inputs) > 2]
    return slots + attributes(functional, prefix, task), checks


def _extensions(
    task: Task, link: Link, body: Conjunction, table: Bindings, most: int
) -> Iterator[Extension]:
    """The link's rows; and if the body has its like, those where the two lead to other values."""
    atom = link.atom("_n")
    order, starts, counts = lookup(atom, table, task.database)
    task.meter.rows(table.size)
    if not counts[: table[ROW].searchsorted(task.positives)].any():
        return
    keep, totals = _within(task, table[ROW], counts, most)
    owners, members = spread(starts, counts * keep)
    values = task.database[link.predicate].rows[order[members]][:, link.outputs]
    if not len(owners) or len(owners) > 4 * task.effort.rows:
        return
    yield Extension((atom,), owners, values, totals)
    twins = [
        twin.arguments[link.outputs[0]]
        for twin in body
        if isinstance(twin, Atom) and link.is_like(twin)
    ]
    twins = [twin for twin in twins if isinstance(twin, Variable) and twin in table.columns]
    if twins:
        differs = np.logical_and.reduce([table[twin][owners] != values[:, 0] for twin in twins])
        tests = (Comparison(twin, "!=", Variable("_n0")) for twin in twins)  # type: ignore[arg-type]
        if differs.any():
            yield Extension((atom, *tests), owners[differs], values[differs], totals)


def _batches(extensions: Iterator[Extension]) -> Iterator[list[Extension]]:
    batch: list[Extension] = []
    for extension in extensions:
        batch.append(extension)
        if sum(len(member.owners) for member in batch) >= BATCH_ROWS:
            yield batch
            batch = []
    if batch:
        yield batch


def _best(
    task: Task, tests: Tests, batch: Sequence[Extension], examples: Codes, most: int
) -> Iterator[Proposal]:
    """The best pairs of an extension and a test. The rows are in order of both."""
    numbers = np.arange(len(batch)).repeat([len(extension.owners) for extension in batch])
    starts = run_starts(numbers * len(task.rows) + examples)
    groups = 2 * numbers[starts] + (examples[starts] >= task.positives)
    counts = _bit_counts(any_in_run(tests.bits, starts), groups, 2 * len(batch))
    task.meter.charge(3e-9 * len(starts) * tests.bits.shape[1] + 3e-8 * counts.size)
    totals = np.array([extension.totals for extension in batch])
    p, n = counts[0::2], counts[1::2]
    which, bits = ((p * totals[:, 1:] > n * totals[:, :1]) & np.isfinite(tests.prices)).nonzero()
    p, n, (positives, negatives) = p[which, bits], n[which, bits], totals[which].T
    link_prices = np.array([task.features.prices(extension.conditions) for extension in batch])
    prices = task.thrift * (tests.prices[bits] + link_prices[which])
    scores = gain(p, n, positives, negatives) - HOPE * prices
    scores /= np.maximum(label_bits(*totals.T), 1)[which]
    hopeful = (scores > 0).nonzero()[0]
    if len(hopeful) > 8 * most:
        hopeful = hopeful[scores[hopeful] >= np.partition(scores[hopeful], -8 * most)[-8 * most]]
    seen: dict[tuple[int, int], int] = defaultdict(int)
    for k in hopeful[np.argsort(-scores[hopeful], kind="stable")].tolist():
        seen[found := (int(p[k]), int(n[k]))] += 1
        if seen[found] <= 2:
            yield Proposal(scores[k], found, (*batch[which[k]].conditions, *tests.test(bits[k])))
        if len(seen) >= most:
            return


def _bit_counts(bits: Codes, groups: Codes, size: int) -> Codes:
    """For each group of rows and each bit, the number of rows that have it set."""
    counts = np.zeros((size, 8 * bits.shape[1]), np.int32)
    starts = run_starts(groups).tolist()
    for start, end in zip(starts, [*starts[1:], len(groups)], strict=True):
        for first in range(start, end, 255):  # Eight byte-wide counters add up as one word.
            block = np.unpackbits(bits[first : min(first + 255, end)]).view(np.uint64)
            counts[groups[start]] += block.reshape(-1, bits.shape[1]).sum(axis=0).view(np.uint8)
    return counts
