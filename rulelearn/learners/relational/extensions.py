"""Tables of bindings for a rule, and what links make of them, each cut to a size."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rulelearn.data.facts import Predicate
from rulelearn.data.rows import Codes, run_starts, spread
from rulelearn.engine.datalog.joins import ROW, Bindings, TooLarge, lookup, matched, solve
from rulelearn.engine.datalog.relations import Mask, Ranks
from rulelearn.language.conditions import Atom, Comparison, Conjunction
from rulelearn.language.terms import Term, Variable
from rulelearn.learners.relational.bodies import atom_with, in_head, occurrences, renamed
from rulelearn.learners.relational.features import MOST_FAN_OUT
from rulelearn.learners.relational.links import Link, typed_variables
from rulelearn.learners.relational.overlaps import FEW, Argument
from rulelearn.learners.relational.schema import Domain
from rulelearn.learners.relational.task import Task

NEW = "_n"
"""An extension's new variables are `_n0, _n1, …`."""


@dataclass(frozen=True)
class Extension:
    """Each row has the table's row that it came from, and the values of the new variables.

    `sampled` marks the table's rows that took part.
    """

    conditions: Conjunction
    owners: Codes
    values: Codes
    sources: tuple[Argument, ...]
    sampled: Mask


def open_variables(task: Task, body: Conjunction) -> dict[Variable, Domain]:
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


def sample(task: Task, body: Conjunction, cover: Codes, kept: list[Variable]) -> Bindings | None:
    """The bindings of as many covered examples of each class as the effort allows."""
    database = task.limited(4 * task.effort.rows)
    size = task.effort.examples
    while size >= 4:
        examples = task.some(cover, size)
        start = matched(task.head, task.rows[examples], database).plus({ROW: examples})
        try:
            table = solve(body, start, database, [ROW, *kept])
            return table.where(_within(task, table, np.ones(table.size, int), task.effort.rows))
        except TooLarge:
            size = min(size, len(examples)) // 3
    return None


def _within(task: Task, table: Bindings, counts: Codes, most: int) -> Mask:
    """The rows of the first examples of each class, as far as their counts add up to `most`."""
    if counts.sum() <= most:
        return np.ones(table.size, bool)
    starts, split = run_starts(table[ROW]), int(table[ROW].searchsorted(task.positives))
    sizes = counts[:split].sum(), counts[split:].sum()
    before = counts.cumsum() - counts
    before[split:] -= sizes[0]
    has_room = before[starts] < max(most // 2, most - min(sizes))
    return has_room.repeat(np.diff(starts, append=table.size))  # type: ignore[no-any-return]


def cases(task: Task, domains: dict[Variable, Domain], table: Bindings) -> Iterator[Extension]:
    """All rows, and those for each value of a category in the head, which alone may not gain."""
    everything, no_values = np.ones(table.size, bool), np.zeros(0)
    yield Extension((), np.arange(table.size), no_values, (), everything)
    split = table[ROW].searchsorted(task.positives)
    for variable in filter(in_head, domains):
        named = domains[variable].constants
        named = named[Ranks(table[variable][:split]).has(named)]
        if len(named) <= 2 * FEW and np.ptp(table[variable]):
            for code in named.tolist():
                test = Comparison(variable, "=", task.database.constants.values[code])
                yield Extension(
                    (test,), (table[variable] == code).nonzero()[0], no_values, (), everything
                )


def linked(task: Task, link: Link, table: Bindings, most: int) -> Extension | None:
    atom = link.atom(NEW)
    order, starts, counts = lookup(atom, table, task.database)
    task.meter.rows(table.size)
    sampled = _within(task, table, counts, most)
    owners, members = spread(starts, counts * sampled)
    values = task.database[link.predicate].rows[order[members]][:, link.outputs]
    sources = tuple(Argument(link.predicate, position) for position in link.outputs)
    return _if_usable(task, table, Extension((atom,), owners, values, sources, sampled))


def _if_usable(task: Task, table: Bindings, extension: Extension) -> Extension | None:
    owners = extension.owners
    has_positive = len(owners) and table[ROW][owners[0]] < task.positives
    return extension if has_positive and len(owners) <= 4 * task.effort.rows else None


def another(
    task: Task, link: Link, extension: Extension, body: Conjunction, table: Bindings
) -> Extension | None:
    """If the body has the link's like, the rows in which the two lead to different values."""
    like = (atom for atom in body if isinstance(atom, Atom) and link.is_like(atom))
    twins = [atom.arguments[link.outputs[0]] for atom in like]
    others = [twin for twin in twins if isinstance(twin, Variable) and twin in table.columns]
    if not others:
        return None
    owners, values = extension.owners, extension.values
    differs = np.logical_and.reduce([table[other][owners] != values[:, 0] for other in others])
    conditions = (
        *extension.conditions,
        *(Comparison(o, "!=", Variable(f"{NEW}0")) for o in others),
    )
    found = Extension(
        conditions, owners[differs], values[differs], extension.sources, extension.sampled
    )
    return _if_usable(task, table, found)


def onward(task: Task, extension: Extension, table: Bindings, most: int) -> Iterator[Extension]:
    """The extension by each further link from one of its new variables to an individual."""
    depth = len(extension.conditions)
    for column, source in enumerate(extension.sources):
        passed: dict[Term, Term] = {
            Variable(f"{NEW}{k}"): Variable(f"_m{depth}_{k}") for k in range(len(extension.sources))
        }
        for start, end in task.features.steps(task.schema.home[source]):
            turns_back = start == source and task.schema.is_functional(
                start.predicate, (start.position,)
            )
            if turns_back or not task.features.leads_on(end):
                continue
            relation = task.database[start.predicate]
            index = relation.index((start.position,))
            groups = index.groups([extension.values[:, column]], len(extension.owners))
            task.meter.rows(len(groups))
            counts = np.bincount(extension.owners, index.counts[groups], table.size).astype(int)
            sampled = extension.sampled & _within(task, table, counts, most)
            rows, members = spread(
                index.starts[groups], index.counts[groups] * sampled[extension.owners]
            )
            ends: dict[int, Term] = {
                start.position: Variable(f"_m{depth}_{column}"),
                end.position: Variable(f"{NEW}0"),
            }
            conditions = (
                *renamed(extension.conditions, passed),
                atom_with(start.predicate, ends, f"_w{depth}_"),
            )
            values = relation.rows[index.order[members], end.position, None]
            if found := _if_usable(
                task, table, Extension(conditions, extension.owners[rows], values, (end,), sampled)
            ):
                yield found
