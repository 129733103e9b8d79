"""Rows that lie exactly on one line or plane, found from a few neighbours and then extended."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from rulelearn.data.table import Categories
from rulelearn.language.terms import Formula
from rulelearn.learners.formulas.algebra.constants import snapped
from rulelearn.learners.formulas.algebra.expressions import ONE, bare
from rulelearn.learners.formulas.algebra.fitting import Sample
from rulelearn.learners.formulas.algebra.writing import written
from rulelearn.learners.formulas.measures import root_mean_square
from rulelearn.learners.formulas.regions.planes import strongest
from rulelearn.learners.formulas.rows import Array, Indices, Mask, numbers_of, some_rows, target_of
from rulelearn.learners.task import Task

_ANCHORS = 8
_SNAPPED_ROWS = 200


def flat_laws(task: Task, slack: Array, fewest: float) -> Iterator[Formula]:
    """The plane that holds most rows, if it holds so many: with simple numbers, then finer ones.

    A row is on it if its target is off by no more than its slack.
    """
    names, target = strongest(task), target_of(task).numbers
    inputs = numbers_of(task, names)
    most, best, on_best = 0, list[int](), np.zeros(len(task), bool)
    for used, rows in _neighbourhoods(task, inputs):
        if on_best[rows].all() and len(used) >= len(best):
            continue
        on_it = _extended(np.vstack([np.ones(len(task)), inputs[used]]).T, target, slack, rows)
        spare = int(on_it.sum()) - len(used) - 2
        if spare > most and _vary(inputs[used][:, on_it]):
            most, best, on_best = spare, used, on_it
    if most and on_best.sum() >= fewest:
        part, doubt = some_rows(task.take(on_best), _SNAPPED_ROWS), root_mean_square(slack[on_best])
        yield from (_plane(part, [names[j] for j in best], doubt / n) for n in (1, 10))


def _vary(inputs: Array) -> bool:
    """Whether there are more distinct points than it takes to lay a plane through."""
    return not len(inputs) or np.unique(inputs, axis=1).shape[1] > len(inputs) + 1


def _neighbourhoods(task: Task, inputs: Array) -> Iterator[tuple[list[int], Indices]]:
    """Columns to fit, and a few rows to fit them on that are alike in categories and near in
    one column or all."""
    points = (inputs.T - np.nanmean(inputs, axis=1)) / np.nanstd(inputs, axis=1)
    words = [each.codes for each in task.inputs if isinstance(each, Categories)]
    for anchor in np.random.default_rng(0).permutation(len(task))[:_ANCHORS]:
        unlike = 100.0 * sum((codes != codes[anchor] for codes in words), np.zeros(len(task)))
        known = np.flatnonzero(~np.isnan(points[anchor])).tolist()
        distances = np.square(points - points[anchor])
        yield [], np.array([anchor])
        for j in known:
            nearest = np.argsort(unlike + distances[:, j] + 1e3 * (distances[:, j] == 0))
            yield [j], np.append(nearest[:2], anchor)
        for distance in (distances[:, known].sum(axis=1), *distances.T[known]):
            yield known, np.argsort(unlike + distance)[: len(known) + 3]


def _extended(design: Array, target: Array, slack: Array, rows: Indices) -> Mask:
    """All the rows on the plane through these, if there is one. Rounding may hide the far ones
    until the near ones have steadied the fit."""
    on_it = np.zeros(len(target), bool)
    while np.isfinite(design[rows]).all():
        scale = np.abs(design[rows]).max(axis=0) + 1e-300
        slopes = np.linalg.lstsq(design[rows] / scale, target[rows])[0] / scale
        near = np.abs(design @ slopes - target) <= 2 * slack
        if near.sum() <= on_it.sum() or not (on_it.any() or near[rows].all()):
            break
        on_it, rows = near, np.flatnonzero(near)
    return on_it


def _plane(task: Task, names: list[str], doubt: float) -> Formula:
    """The plane with the simplest numbers, if each target may be off by so much."""
    terms = ONE, *(bare(j) for j in range(len(names)))
    sample = Sample.of(numbers_of(task, names), target_of(task).numbers)
    law = snapped(terms, sample, doubt * float(sample.weights[0]))
    return written(law.expression, law.formulas, names, ())
