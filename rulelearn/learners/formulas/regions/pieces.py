"""Tables that follow one exact law here and another there, as a tax does.

The laws are found first, each on a few rows and then extended to all that obey it. Conditions are
then found that tell the laws apart.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice

import numpy as np

from rulelearn.data.table import Categories, Numbers, Table
from rulelearn.engine.cover import deciding_rule
from rulelearn.language.conditions import Comparison, Conjunction
from rulelearn.language.numbers import plain
from rulelearn.language.rules import RuleSet
from rulelearn.language.terms import Formula
from rulelearn.learners.formulas.law import Law, law_columns
from rulelearn.learners.formulas.measures import residuals, tolerance, values_of
from rulelearn.learners.formulas.regions.flats import flat_laws
from rulelearn.learners.formulas.regions.linear_rules import linear_rules
from rulelearn.learners.formulas.regions.partitions import (
    Split,
    best_split,
    is_allowed,
    ordered_rules,
    whole_table,
)
from rulelearn.learners.formulas.rows import Array, Indices, Mask, first_gaps, target_of
from rulelearn.learners.formulas.search.rounds import Budget
from rulelearn.learners.options import Options
from rulelearn.learners.task import Task

_MOST_PIECES = 24
_FEWEST_ROWS = 6
_SAMPLED_ROWS = 1000
_LONGEST_PIECE = 30
"""A longer formula can follow any smooth curve over a short stretch."""


def exact_regions(
    task: Task, known: Sequence[Formula], options: Options, budget: Budget | None = None
) -> RuleSet | None:
    """Rules that are exact on every row, from the known laws and more, if few are enough.

    Only with a budget may the new laws be curved.
    """
    slack, laws = tolerance(target_of(task).numbers), list(known)
    left = np.flatnonzero(~obeying(laws, task, slack).any(axis=1))
    while len(left):
        if len(laws) >= _MOST_PIECES or len(task) < _FEWEST_ROWS:
            return None
        rows = left[:: len(left) // _SAMPLED_ROWS + 1]
        some, share = task.take(rows), 1 / (_MOST_PIECES - len(laws))
        curved = _curved_laws(some, slack[rows], budget) if budget else ()
        for law in chain(flat_laws(some, slack[rows], share * len(rows)), curved):
            obeys = obeying([law], task.take(left), slack[left])[:, 0]
            if obeys.mean() >= share:
                laws, left = [*laws, law], left[~obeys]
                break
        else:
            return None
    rules = _told_apart(laws, task, slack)
    return rules if rules and is_allowed(rules, options) else None


def obeying(laws: Sequence[Formula], task: Task, slack: Array) -> Mask:
    """For each row and law, whether the law gives the row's target."""
    table, target = task.table, target_of(task).numbers
    obeys = [np.abs(values_of(law, table) - target) <= slack for law in laws]
    return np.array(obeys, bool).reshape(len(laws), len(task)).T


def _curved_laws(task: Task, slack: Array, budget: Budget) -> Iterator[Formula]:
    """Laws of the largest regions of linear rules, narrowed to rows that share their categories."""
    decided = deciding_rule(linear_rules(task, Options(max_rules=7)), task.table)
    for region in np.argsort(-np.bincount(decided), kind="stable")[:2]:
        rows = decided == region
        for words in (column for column in task.inputs if isinstance(column, Categories)):
            alike = rows & (words.codes == np.bincount(words.codes[rows] + 1).argmax() - 1)
            rows = alike if alike.sum() >= 2 * _FEWEST_ROWS else rows
        part = task.take(rows)
        if len(part) >= _FEWEST_ROWS and not budget.is_spent and (names := law_columns(part)):
            law = Law(part, names)
            law.search.run(budget, rounds=1)
            if law.size <= _LONGEST_PIECE and obeying([law.draft()], part, 2 * slack[rows]).all():
                yield law.formula(part)


def _told_apart(laws: Sequence[Formula], task: Task, slack: Array) -> RuleSet | None:
    """Rules that give each row a law that it obeys. They are learned from a window of the rows,
    which grows by those that they get wrong."""
    window = np.union1d(np.arange(0, len(task), len(task) // _SAMPLED_ROWS + 1), first_gaps(task))
    most = min(_MOST_PIECES, 2 * len(laws) + 2, max(len(task) // 3, 1))
    for _ in range(8):
        part = task.take(window)
        regions = list(islice(_regions(laws, part, obeying(laws, part, slack[window])), most + 1))
        if len(regions) > most:
            return None
        rules = ordered_rules(task.target.name, regions)
        wrong = np.flatnonzero(~(np.abs(residuals(rules, task)) <= slack))
        if not len(wrong):
            return rules
        if np.isin(wrong, window).any():
            return None
        window = np.union1d(window, wrong[:: len(wrong) // _SAMPLED_ROWS + 1])
    return None


def _regions(
    laws: Sequence[Formula], task: Task, obeys: Mask
) -> Iterator[tuple[Conjunction, Formula]]:
    """Split until one law holds in each region, or nothing is left to split on."""
    waiting = [whole_table(task.inputs, len(task))]
    while waiting:
        region = waiting.pop()
        here, split = obeys[region.rows], None
        if not here.all(axis=0).any():
            part, shares = task.take(region.rows), here / here.sum(axis=1, keepdims=True)
            statistics = np.hstack([shares, here])
            split = best_split(
                part.inputs, statistics, partial(_disorder, (shares == 1).sum(axis=0)), shares.T
            )
        if split is None:
            yield region.conditions, laws[int(here.sum(axis=0).argmax())]
        else:
            waiting += reversed(region.parted(_at_the_crossing(split, laws, part.table, here)))


def _disorder(totals: Indices, sums: Array, filled: str | None) -> Array:
    """The entropy of a side. One that holds all of a law's own rows and no others is best of all,
    since a single rule then disposes of that law."""
    shares, obeyed = np.hsplit(sums, 2)
    rows = shares.sum(axis=1, keepdims=True)
    is_whole = (obeyed > rows - 0.5) & (obeyed >= totals) & (totals > 0)
    entropy = -(shares * np.log(np.maximum(shares / rows, 1e-12))).sum(axis=1)
    return np.asarray(entropy - is_whole.any(axis=1) * totals.sum())


def _at_the_crossing(split: Split, laws: Sequence[Formula], table: Table, obeys: Mask) -> Split:
    """Where the laws on both sides of a threshold meet at a round number between their rows, the
    threshold belongs there."""
    column, test = split.column, split.test
    if not (isinstance(column, Numbers) and isinstance(test, Comparison)) or column.are_dates:
        return split
    order = np.argsort(column.numbers)
    order = order[(obeys.sum(axis=1) == 1)[order] & ~column.missing[order]]
    rows = np.append(order[split.first[order]][-1:], order[~split.first[order]][:1])
    if len(rows) < 2:
        return split
    low, high = column.numbers[rows]
    one, other = (laws[int(obeys[row].argmax())] for row in rows)

    def differences(number: float) -> Array:
        """At both rows, in case other columns move the crossing."""
        moved = replace(column, numbers=np.array([number, number]))
        probes = Table(
            tuple(moved if c.name == column.name else c for c in table.take(rows).columns)
        )
        return values_of(one, probes) - values_of(other, probes)

    start, stop = differences(low)[0], differences(high)[0]
    near = (float(f"{low + (high - low) * start / (start - stop):.{n}g}") for n in range(1, 8))
    crossings = (
        n
        for n in near
        if low < n < high and np.abs(differences(n)).max() < 1e-8 * abs(start - stop)
    )
    if (crossing := next(crossings, None)) is None:
        return split
    first = np.where(column.missing, split.first, column.numbers <= crossing)
    return replace(split, test=replace(test, value=plain(crossing)), first=first)
