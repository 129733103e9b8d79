"""Scores all the refinements of a rule in one pass over a sample of its bindings.

A refinement is a test, or a link together with a test on what it brings in: a link alone
seldom gains anything (Blockeel and De Raedt 1997, "Lookahead and discretization in ILP").
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from rulelearn.data.rows import Codes, run_starts
from rulelearn.engine.datalog.joins import ROW, Bindings
from rulelearn.language.conditions import Atom, Condition, Conjunction
from rulelearn.language.terms import Variable
from rulelearn.learners.relational import extensions
from rulelearn.learners.relational.bodies import normal
from rulelearn.learners.relational.extensions import NEW, Extension
from rulelearn.learners.relational.features import Tests, any_in_run
from rulelearn.learners.relational.links import Link, links
from rulelearn.learners.relational.overlaps import Argument
from rulelearn.learners.relational.schema import Domain
from rulelearn.learners.relational.scoring import gain, label_bits
from rulelearn.learners.relational.slots import Columns, Slot, all_tests, attributes, pairings
from rulelearn.learners.relational.task import Task

BATCH_ROWS = 8000
"""Links that bring in the same types are scored together, up to this many bindings."""

HOPE = 0.25
"""A refinement is worth following if it gains this share of its price."""

CONVINCING = 0.3
"""The score of a refinement past which nothing further off is looked for."""

MOST_LINKS = 4
DEEP_BITS = 80
"""The least label bits that could pay for a longer look-ahead."""


class Proposal(NamedTuple):
    """`score` is the share of the sample's label bits that the conditions save, net of price."""

    score: float
    counts: tuple[int, int]
    conditions: Conjunction


def refinements(
    task: Task, body: Conjunction, cover: Codes, most: int, looks_far: bool = False
) -> list[Conjunction]:
    """The most promising longer bodies, best first."""
    domains = extensions.open_variables(task, body)
    table = extensions.sample(task, body, cover, list(domains))
    if table is None:
        return []
    refiner = Refiner(task, body, domains, table, most)
    proposals = list(refiner.near())
    if looks_far and label_bits(*task.counts(cover)) > DEEP_BITS:
        further = refiner.far()
        while not task.meter.is_spent and all(p.score < CONVINCING for p in proposals):
            if (found := next(further, None)) is None:
                break
            proposals += found
    alike: Counter[tuple[int, int]] = Counter()
    chosen: list[Conjunction] = []
    for proposal in sorted(proposals, key=lambda proposal: -proposal.score):
        # Many refinements have the same counts because they say the same.
        if len(chosen) < most and alike[proposal.counts] < 2:
            longer = normal((*body, *proposal.conditions))
            if longer not in chosen and task.fits([longer]):
                alike[proposal.counts] += 1
                chosen.append(longer)
    return chosen


class Refiner:
    """Proposes refinements of one body, from a table of its bindings."""

    def __init__(
        self,
        task: Task,
        body: Conjunction,
        domains: dict[Variable, Domain],
        table: Bindings,
        most: int,
    ) -> None:
        self._task = task
        self._body = body
        self._domains = domains
        self._table = table
        self._most = most
        self._links = [
            link
            for link in links(domains, domains, task.features)
            if not (link.is_functional and any(_repeats(atom, link, domains) for atom in body))
        ]
        self._columns = Columns(table, task)
        self._slots, checks = _slots(task, domains, self._links, "_a")
        self._tests = all_tests(
            self._columns, self._slots, checks, pairings(self._slots, [], task), task
        )
        self._branching = [link for link in self._links if self._branches(link)]
        words = self._tests.bits.shape[1] / 8 / len(domains) + 2 * task.effort.pairs
        share = task.effort.words / words / max(1, len(self._branching))
        self._rows = int(np.clip(share, task.effort.rows // 5, task.effort.rows))

    def _branches(self, link: Link) -> bool:
        """Whether a link needs rows of its own. An attribute is a column beside its variable."""
        if not link.is_functional:
            return True
        outputs = (Argument(link.predicate, position) for position in link.outputs)
        return self._task.effort.is_wide and any(map(self._task.features.is_group, outputs))

    def near(self) -> Iterator[Proposal]:
        """A test, or a link and a test."""
        task, table = self._task, self._table
        cases = list(extensions.cases(task, self._domains, table))
        bits = self._tests.bits[np.concatenate([case.owners for case in cases])]
        yield from _best(task, replace(self._tests, bits=bits), cases, table, self._most)
        found = []
        for link in self._branching:
            if extension := extensions.linked(task, link, table, self._rows):
                found += [extension, extensions.another(task, link, extension, self._body, table)]
        yield from self._scored(filter(None, found))

    def far(self) -> Iterator[list[Proposal]]:
        """Chains of ever more links and a test, as long as there are few enough chains."""
        task, table, room = self._task, self._table, self._task.effort.far_links

        found = (
            extensions.linked(task, link, table, self._rows) for link in self._links if link.outputs
        )
        chains = [
            chain for chain in found if chain and any(map(task.features.leads_on, chain.sources))
        ]
        unscored = [chain for chain in chains if len(chain.owners) <= table.size]
        for _ in range(MOST_LINKS - 1):
            longer = (
                e for chain in chains for e in extensions.onward(task, chain, table, self._rows)
            )
            if len(chains) * 2 > room or len(chains := list(islice(longer, room + 1))) > room:
                chains = []
            yield list(self._scored(unscored + chains))
            unscored, room = [], room - len(chains)

    def _scored(self, found: Iterable[Extension]) -> Iterator[Proposal]:
        task, table = self._task, self._table
        by_types: dict[tuple[Domain, ...], list[Extension]] = defaultdict(list)
        for extension in found:
            by_types[tuple(task.schema.home[source] for source in extension.sources)].append(
                extension
            )
        for types, group in by_types.items():
            new = {Variable(f"{NEW}{k}"): domain for k, domain in enumerate(types)}
            further = list(links(self._domains | new, new, task.features))
            slots, checks = _slots(task, new, further, "_b")
            pairs = pairings(slots, self._slots, task)
            for batch in _batches(group):
                owners = np.concatenate([extension.owners for extension in batch])
                values = np.concatenate([extension.values for extension in batch])
                wider = table.take(owners).plus(dict(zip(new, values.T, strict=True)))
                columns = Columns(wider, task, (self._columns, owners))
                yield from _best(
                    task, all_tests(columns, slots, checks, pairs, task), batch, table, self._most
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


def _batches(found: list[Extension]) -> Iterator[list[Extension]]:
    batch: list[Extension] = []
    for extension in found:
        batch.append(extension)
        if sum(len(member.owners) for member in batch) >= BATCH_ROWS:
            yield batch
            batch = []
    if batch:
        yield batch


def _best(
    task: Task, tests: Tests, batch: Sequence[Extension], table: Bindings, most: int
) -> Iterator[Proposal]:
    """The best pairs of an extension and a test. The rows are in order of both."""
    numbers = np.arange(len(batch)).repeat([len(extension.owners) for extension in batch])
    examples = table[ROW][np.concatenate([extension.owners for extension in batch])]
    starts = run_starts(numbers * len(task.rows) + examples)
    groups = 2 * numbers[starts] + (examples[starts] >= task.positives)
    counts = _bit_counts(any_in_run(tests.bits, starts), groups, 2 * len(batch))
    task.meter.charge(3e-9 * len(starts) * tests.bits.shape[1] + 3e-8 * counts.size)
    firsts = run_starts(table[ROW])
    totals = np.array([task.counts(table[ROW][firsts[e.sampled[firsts]]]) for e in batch])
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
