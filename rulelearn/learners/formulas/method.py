"""The entry to the `formula` method, and its summary."""

from __future__ import annotations

import numpy as np
from threadpoolctl import threadpool_limits

from rulelearn.errors import listing
from rulelearn.language.numbers import plain
from rulelearn.language.rules import Equation, RuleSet
from rulelearn.language.terms import Chain, Formula
from rulelearn.learners.formulas.kernels import Array
from rulelearn.learners.formulas.law_rules import with_gaps_ruled
from rulelearn.learners.formulas.learning import choose
from rulelearn.learners.formulas.measures import (
    complete_rows,
    float_error,
    formulas_of,
    quantities,
    residuals,
    root_mean_square,
    rounding,
    row_weights,
    target_of,
    values_of,
)
from rulelearn.learners.formulas.partitions import ordered_rules
from rulelearn.learners.options import Options
from rulelearn.learners.task import Task
from rulelearn.operators.log import Log

_FEWEST_TO_HOLD_OUT = 100
_MOST_HELD_OUT = 2000


def learn_formula(task: Task, options: Options, log: Log) -> RuleSet:
    """One formula for the target if one holds, else rules with a formula each."""
    # Threads only slow such small matrices, and would change the last digits of their products.
    with np.errstate(all="ignore"), threadpool_limits(1, "blas"):
        held_out = None
        if options.form is not None:
            rules = _from_form(options.form, task, options, log)
        elif (curve := _plain_curve(task, options)) is not None:
            rules = with_gaps_ruled(curve, task)
        elif len(task) < _FEWEST_TO_HOLD_OUT:
            rules = choose(task, options, log)[1](task)
        else:
            train, test = _parted(task)
            draft, recipe = choose(train, options, log)
            rules, held_out = recipe(task), (residuals(draft, test), test.weights)
        _summarise(rules, task, held_out, log)
    return rules


def _parted(task: Task) -> tuple[Task, Task]:
    """Four rows to learn from for each that is held out. Both are samples of a large table."""
    count = min(len(task), 5 * _MOST_HELD_OUT)
    rows = np.random.default_rng(0).choice(len(task), count, replace=False)
    train = np.union1d(rows[count // 5 :], [column.missing.argmax() for column in task.inputs])
    return task.take(train), task.take(np.setdiff1d(rows, train))


def _plain_curve(task: Task, options: Options) -> Formula | None:
    """The curve-fitting operator's answer: when asked for, or for a few exact points."""
    columns, target = quantities(task), target_of(task).numbers
    if target.min() == target.max():
        return plain(target[0])
    is_plain = len(columns) == len(task.inputs) and not any(c.missing.any() for c in columns)
    if not (options.operator or (is_plain and len(task) < _FEWEST_TO_HOLD_OUT)):
        return None
    from rulelearn.language.terms import Column
    from rulelearn.operators import curves

    names = [column.name for column in columns]
    rows = complete_rows(task, names)
    inputs = np.reshape(
        [c.numbers for c in rows.inputs if c.name in names], (-1, len(rows))
    ).T.tolist()  # type: ignore[union-attr]
    outputs = target_of(rows).numbers.tolist()
    polynomial = curves.simplest_exact(inputs, outputs)
    if polynomial is None and (options.operator or len(task) <= len(columns) + 1 <= 5):
        polynomial = curves.best_polynomial(inputs, outputs)
    if polynomial is None:
        return None
    is_exact = curves.passes_through(polynomial, inputs, outputs)
    return curves.as_formula(polynomial, [Column(name) for name in names], is_exact)


def _from_form(text: str, task: Task, options: Options, log: Log) -> RuleSet:
    from rulelearn.learners.formulas.forms import Problem, filled_in, fit_form, read_form

    form = read_form(text, task, options)
    rows = complete_rows(task, form.columns)
    values = fit_form(form, rows)
    if len(rows) > len(values) > 0:
        errors = Problem(form, rows).standard_errors(values)
        shown = (
            f"{n} = {v:.6g} ± {e:.2g}" for (n, v), e in zip(values.items(), errors, strict=True)
        )
        log.note(f"Parameters, with their standard errors: {', '.join(shown)}.")
    formula = filled_in(form.formula, values)
    if options.max_rules == 0 or options.max_conditions is not None:
        return ordered_rules([((), Equation(task.target.name, formula))])
    return with_gaps_ruled(formula, task)


def _summarise(
    rules: RuleSet, task: Task, held_out: tuple[Array, Array | None] | None, log: Log
) -> None:
    from rulelearn.engine.cover import column_kinds

    used = column_kinds(rules)
    if unused := [column.name for column in task.inputs if column.name not in used]:
        log.note(f"Not used: {listing(unused)}.")
    target, misses = target_of(task).numbers, residuals(rules, task)
    error = root_mean_square(misses, task.weights)
    if (np.abs(misses) <= float_error(target)).all():
        log.note(f"The fit is exact on all {len(task):,} rows.")
    elif (
        np.abs(misses) <= rounding(target) + float_error(target)
    ).all() and error < 0.01 * target.std():
        log.note(f"The fit is exact to the digits given, on all {len(task):,} rows.")
    else:
        spread = root_mean_square(target - np.average(target, weights=task.weights), task.weights)
        log.note(f"The fit is not exact: RMSE {error:.3g}, against {spread:.3g} for a constant.")
    if held_out:
        error = root_mean_square(*held_out)
        log.note(f"RMSE on {len(held_out[0]):,} rows held out of the search: {error:.3g}.")
    elif np.isfinite(left_out := _left_out(rules, task, misses)).all():
        error = root_mean_square(left_out, task.weights)
        log.note(
            f"RMSE with each row in turn held out of the fit of the coefficients: {error:.3g}."
        )
    else:
        log.note("There are too few rows to hold any out, so nothing has checked this fit.")


def _left_out(rules: RuleSet, task: Task, misses: Array) -> Array:
    """The residuals if the multiples of each formula's terms were fitted without that row."""
    from rulelearn.engine.cover import deciding_rule

    decided, result = deciding_rule(rules, task.table), np.full(len(task), np.nan)
    for place, formula in enumerate(formulas_of(rules)):
        rows = np.flatnonzero(decided == place)
        part, roots = task.take(rows), np.sqrt(row_weights(task)[rows])
        design = np.array([values_of(term, part.table) for term in _terms(formula)]) * roots
        scaled = np.nan_to_num(design.T / np.linalg.norm(design, axis=1))
        basis, strengths, _ = np.linalg.svd(scaled, full_matrices=False)
        basis = basis[:, strengths > 1e-13]
        own = misses[rows] * roots
        spare = 1 - np.square(basis).sum(axis=1)
        result[rows] = (own - basis @ (own @ basis)) / roots / np.where(spare > 1e-9, spare, np.nan)
    return result


def _terms(formula: Formula) -> list[Formula]:
    if isinstance(formula, Chain) and formula.rest[0][0] in "+-":
        return [formula.first, *(term for _, term in formula.rest)]
    return [formula]
