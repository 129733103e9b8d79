"""Tables that follow one exact law here and another there, as a tax does.

The laws are found first, each from a few neighbouring rows and then extended to all that obey it.
Conditions are then found that tell the laws apart.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from rulelearn.data.table import Categories, Numbers, Table
from rulelearn.language.conditions import Comparison, Conjunction
from rulelearn.language.numbers import plain
from rulelearn.language.rules import Equation, RuleSet
from rulelearn.language.terms import Formula
from rulelearn.learners.formulas.kernels import Array, Indices, Mask
from rulelearn.learners.formulas.measures import (
    quantities,
    residuals,
    target_of,
    tolerance,
    values_of,
)
from rulelearn.learners.formulas.partitions import (
    Region,
    Split,
    best_split,
    ordered_rules,
    whole_table,
)
from rulelearn.learners.task import Task

MOST_PIECES = 24
_ANCHORS = 12
_WIDEST = 12
_WINDOW_ROWS = 2000


def obeying(laws: Sequence[Formula], task: Task, slack: Array) -> Mask:
    """For each row and law, whether the law gives the row's target."""
    misses = [np.abs(values_of(law, task.table) - target_of(task).numbers) for law in laws]
    return np.asarray(np.reshape(misses, (len(laws), len(task))).T <= slack[:, None])


def flat_piece(task: Task, slack: Array) -> tuple[list[Numbers], Mask] | None:
    """The most rows found to lie exactly on one line or plane, and the columns that it uses."""
    columns, target = quantities(task)[:_WIDEST], target_of(task).numbers
    design = np.array([np.ones(len(task)), *(column.numbers for column in columns)]).T
    best: tuple[int, list[int], Mask] = (0, [], np.zeros(len(task), bool))
    for used, rows in _neighbourhoods(task, design[:, 1:]):
        if best[2][rows].all() and len(used) >= len(best[1]):
            continue
        part = design[:, [0, *(j + 1 for j in used)]]
        on_it = _extended(part, target, slack, rows)
        if (spare := int(on_it.sum()) - 2 * len(used) - 1) > max(best[0], 0):
            best = spare, used, on_it
    return ([columns[j] for j in best[1]], best[2]) if best[0] else None


def _neighbourhoods(task: Task, inputs: Array) -> Iterator[tuple[list[int], Indices]]:
    """Columns to fit, and a few rows to fit them on that are alike in categories and near in
    one column or all."""
    points = (inputs - np.nanmean(inputs, axis=0)) / np.nanstd(inputs, axis=0)
    words = [column.codes for column in task.inputs if isinstance(column, Categories)]
    for anchor in np.random.default_rng(0).permutation(len(task))[:_ANCHORS]:
        unlike = 100.0 * sum((codes != codes[anchor] for codes in words), np.zeros(len(task)))
        known = np.flatnonzero(~np.isnan(points[anchor])).tolist()
        gaps = np.square(points - points[anchor])
        yield [], np.argsort(np.abs(target_of(task).numbers - target_of(task).numbers[anchor]))[:2]
        yield known, np.argsort(unlike + gaps[:, known].sum(axis=1))[: len(known) + 3]
        for j in known:
            nearest = np.argsort(unlike + gaps[:, j] + 1e3 * (gaps[:, j] == 0))
            yield [j], np.append(nearest[:2], anchor)
            yield known, np.argsort(unlike + gaps[:, j])[: len(known) + 3]


def _extended(design: Array, target: Array, slack: Array, rows: Indices) -> Mask:
    """All the rows on the plane through these, if there is one. Rounding may hide the far ones
    until the near ones have steadied the fit."""
    on_it = np.zeros(len(target), bool)
    while np.isfinite(design[rows]).all():
        scale = np.abs(design[rows]).max(axis=0) + 1e-300
        slopes = np.linalg.lstsq(design[rows] / scale, target[rows])[0] / scale
        if (
            not on_it.any()
            and (np.abs(design[rows] @ slopes - target[rows]) > 2 * slack[rows]).any()
        ):
            break
        near = np.abs(design @ slopes - target) <= 2 * slack
        if near.sum() <= on_it.sum():
            break
        on_it, rows = near, np.flatnonzero(near)
    return on_it


def told_apart(laws: Sequence[Formula], task: Task) -> RuleSet | None:
    """Rules that give each row a law that it obeys, if few are enough.

    They are learned from a window of the rows, which grows by those that they get wrong.
    """
    slack, window = tolerance(target_of(task).numbers), np.arange(len(task))
    if len(task) > _WINDOW_ROWS:
        gaps = [int(column.missing.argmax()) for column in task.inputs]
        window = np.union1d(window[:: len(task) // _WINDOW_ROWS], gaps)
    for _ in range(8):
        part = task.take(window)
        parts = list(
            islice(_regions(laws, part, obeying(laws, part, slack[window])), MOST_PIECES + 1)
        )
        if len(parts) > min(MOST_PIECES, 2 * len(laws) + 2, max(len(task) // 3, 1)):
            return None
        rules = ordered_rules([(tests, Equation(task.target.name, law)) for tests, law in parts])
        wrong = np.flatnonzero(~(np.abs(residuals(rules, task)) <= slack))
        if not len(wrong):
            return rules
        if np.isin(wrong, window).any():
            return None
        window = np.union1d(window, wrong[:: len(wrong) // _WINDOW_ROWS + 1])
    return None


def _regions(
    laws: Sequence[Formula], task: Task, obeys: Mask
) -> Iterator[tuple[Conjunction, Formula]]:
    """Split until one law holds in each region. A region that none can be given gets the first."""
    waiting: list[Region] = [whole_table(task.inputs, len(task))]
    while waiting:
        region = waiting.pop()
        here = obeys[region.rows]
        law, split = laws[int(here.sum(axis=0).argmax())], None
        if not here.all(axis=0).any():
            shares = here / np.maximum(here.sum(axis=1, keepdims=True), 1)
            columns = [column.take(region.rows) for column in task.inputs]
            statistics = np.column_stack([np.ones(len(here)), shares])
            split = best_split(columns, statistics, _entropy, shares.T)
        if split is None:
            yield region.conditions, law
        else:
            split = _at_the_crossing(split, laws, task.table.take(region.rows), here)
            waiting += reversed(region.parted(split))


def _entropy(sums: Array, filled: str | None) -> Array:
    shares = sums[:, 1:] / sums[:, :1]
    return np.asarray(-(sums[:, 1:] * np.log(np.maximum(shares, 1e-12))).sum(axis=1))


def _at_the_crossing(split: Split, laws: Sequence[Formula], table: Table, obeys: Mask) -> Split:
    """Where the laws on both sides of a threshold meet between their rows, it belongs there."""
    column = split.column
    if not (split.gap and isinstance(column, Numbers) and isinstance(split.condition, Comparison)):
        return split
    order = np.argsort(column.numbers)
    place = int(np.searchsorted(column.numbers[order], split.gap[1]))
    clear = np.flatnonzero(obeys[order].sum(axis=1) == 1)
    below, above = order[clear[clear < place][-1:]], order[clear[clear >= place][:1]]
    if column.are_dates or not (len(below) and len(above)):
        return split
    ends = np.append(column.numbers[below], column.numbers[above])
    crossings = []
    for row in (below, above):
        probe = Table(
            tuple(
                replace(column, numbers=ends)
                if c.name == column.name
                else c.take(np.repeat(row, 2))
                for c in table.columns
            )
        )
        one, other = (values_of(laws[int(obeys[r[0]].argmax())], probe) for r in (below, above))
        start, end = one - other
        crossings.append(float(f"{ends[0] + (ends[1] - ends[0]) * start / (start - end):.10g}"))
    crossing = crossings[0]
    if (
        crossing == crossings[1]
        and ends[0] < crossing < ends[1]
        and crossing == float(f"{crossing:.7g}")
    ):
        first = np.where(column.missing, split.first, column.numbers <= crossing)
        return replace(
            split, condition=replace(split.condition, value=plain(crossing)), first=first
        )
    return split
