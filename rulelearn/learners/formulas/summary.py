"""What the summary says of rules with formulas: what they leave out, and how well they fit."""

from __future__ import annotations

import numpy as np

from rulelearn.engine.cover import column_kinds, deciding_rule
from rulelearn.errors import listing
from rulelearn.language.numbers import plain
from rulelearn.language.rules import RuleSet
from rulelearn.language.terms import Chain, Formula
from rulelearn.learners.formulas.measures import (
    float_error,
    formulas_of,
    outliers,
    residuals,
    root_mean_square,
    rounding,
    spread,
    values_of,
)
from rulelearn.learners.formulas.rows import Array, row_weights, target_of
from rulelearn.learners.task import Task
from rulelearn.operators.log import Log


def note_fit(rules: RuleSet, task: Task, log: Log) -> None:
    used = column_kinds(rules)
    if unused := [column.name for column in task.inputs if column.name not in used]:
        log.note(f"Not used: {listing(unused)}.")
    target, misses = target_of(task).numbers, np.abs(residuals(rules, task))
    error, beyond = root_mean_square(misses, task.weights), misses - float_error(target)
    if (beyond <= 0).all():
        log.note(f"The fit is exact on all {len(task):,} rows.")
    elif error < 0.01 * spread(task) and (beyond <= rounding(target)).all():
        log.note(f"The fit is exact to the digits given, on all {len(task):,} rows.")
    else:
        log.note(
            f"The fit is not exact: RMSE {error:.3g}, against {spread(task):.3g} for a constant."
        )
        if count := int(outliers(np.maximum(misses, float_error(target))).sum()):
            worst = f"{task.target.name} = {plain(target[misses.argmax()])}"
            log.note(f"Rows far off the fit: {count:,}. The furthest has {worst}. Is it a slip?")


def note_held_out(draft: RuleSet, unseen: Task, log: Log) -> None:
    error = root_mean_square(residuals(draft, unseen), unseen.weights)
    log.note(f"RMSE on {len(unseen):,} rows held out of the search: {error:.3g}.")


def note_left_out(rules: RuleSet, task: Task, log: Log) -> None:
    """For a table too small to set rows aside."""
    misses, decided = residuals(rules, task), deciding_rule(rules, task.table)
    for place, formula in enumerate(formulas_of(rules)):
        if (rows := decided == place).any():
            misses[rows] = _left_out(formula, task.take(rows), misses[rows])
    if np.isnan(misses).any():
        log.note("There are too few rows to hold any out, so nothing has checked this fit.")
    else:
        error = root_mean_square(misses, task.weights)
        log.note(
            f"RMSE with each row in turn held out of the fit of the coefficients: {error:.3g}."
        )


def _left_out(formula: Formula, task: Task, misses: Array) -> Array:
    """Each row's residual if the multiples of the formula's terms were fitted to the others."""
    terms = [formula]
    if isinstance(formula, Chain) and formula.rest[0][0] in "+-":
        terms = [formula.first, *(term for _, term in formula.rest)]
    roots = np.sqrt(row_weights(task))
    design = np.array([values_of(term, task.table) for term in terms]) * roots
    scaled = np.nan_to_num(design.T / np.abs(design).max(axis=1))
    basis, strengths, _ = np.linalg.svd(scaled, full_matrices=False)
    basis, weighted = basis[:, strengths > 1e-13], misses * roots
    spare = 1 - np.square(basis).sum(axis=1)
    refitted = (weighted - basis @ (weighted @ basis)) / roots
    return np.asarray(refitted / np.where(spare > 1e-9, spare, np.nan))
