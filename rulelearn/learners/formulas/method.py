"""The entry to the `formula` method."""

from __future__ import annotations

import numpy as np
from threadpoolctl import threadpool_limits

from rulelearn.errors import RulelearnError
from rulelearn.language.numbers import plain
from rulelearn.language.rules import RuleSet
from rulelearn.language.terms import Column, Formula
from rulelearn.learners.formulas.choosing import choose
from rulelearn.learners.formulas.regions.linear_rules import with_gaps_ruled
from rulelearn.learners.formulas.regions.partitions import is_allowed, ordered_rules
from rulelearn.learners.formulas.rows import (
    canonical,
    complete_rows,
    distinct_rows,
    first_gaps,
    numbers_of,
    quantities,
    target_of,
)
from rulelearn.learners.formulas.summary import note_fit, note_held_out, note_left_out
from rulelearn.learners.options import Options
from rulelearn.learners.task import Task
from rulelearn.operators import curves
from rulelearn.operators.log import Log

_FEWEST_TO_HOLD_OUT = 100
_MOST_HELD_OUT = 1000
_WIDEST_PLANE = 4


def learn_formula(task: Task, options: Options, log: Log) -> RuleSet:
    """One formula for the target if one holds, else rules with a formula each."""
    # Threads only slow such small matrices, and would change the last digits of their products.
    with np.errstate(all="ignore"), threadpool_limits(1, "blas"):
        rows, unseen = canonical(task), None
        formula = (
            _curve(distinct_rows(rows), options)
            if options.form is None
            else _form(task, options, log)
        )
        if formula is not None:
            draft = rules = with_gaps_ruled(formula, task)
            if not is_allowed(rules, options):
                rules = ordered_rules(task.target.name, [((), formula)])
        else:
            seen, unseen = _parted(rows)
            draft, finish = choose(seen, options, log)
            rules = finish(rows)
        note_fit(rules, task, log)
        if unseen:
            note_held_out(draft, unseen, log)
        else:
            note_left_out(rules, task, log)
    return rules


def _parted(task: Task) -> tuple[Task, Task | None]:
    """Four rows to search on for each that is held out. Both are samples of a large table."""
    if len(task) < _FEWEST_TO_HOLD_OUT:
        return task, None
    count = min(len(task), 5 * _MOST_HELD_OUT)
    rows = np.random.default_rng(0).choice(len(task), count, replace=False)
    seen = np.union1d(rows[count // 5 :], first_gaps(task))
    return task.take(seen), task.take(np.setdiff1d(rows, seen))


def _curve(task: Task, options: Options) -> Formula | None:
    """The curve-fitting operator's answer: when it is asked for, or for a few exact points."""
    names, target = [column.name for column in quantities(task)], target_of(task).numbers
    if target.min() == target.max():
        return plain(target[0])
    rows = complete_rows(task, names)
    is_plain = len(names) == len(task.inputs) and len(rows) == len(task) < _FEWEST_TO_HOLD_OUT
    if not (options.operator or is_plain):
        return None
    if not (names and len(rows)):
        raise RulelearnError("fit-curve needs rows of numbers without gaps.", task.source)
    inputs, outputs = numbers_of(rows, names).T.tolist(), target_of(rows).numbers.tolist()
    polynomial = curves.simplest_exact(inputs, outputs)
    if not polynomial and (options.operator or len(task) - 1 <= len(names) <= _WIDEST_PLANE):
        polynomial = curves.best_polynomial(inputs, outputs, rows.weights)
    if polynomial is None:
        return None
    is_exact = curves.passes_through(polynomial, inputs, outputs)
    return curves.as_formula(polynomial, list(map(Column, names)), is_exact)


def _form(task: Task, options: Options, log: Log) -> Formula:
    from rulelearn.learners.formulas.form_fitting import Problem, fit_form
    from rulelearn.learners.formulas.forms import filled_in, read_form

    form = read_form(options.form or "", task, options)
    rows = complete_rows(task, form.columns)
    values = fit_form(form, rows)
    if len(rows) > len(values) > 0:
        errors = zip(values.items(), Problem(form, rows).standard_errors(values), strict=True)
        shown = ", ".join(f"{name} = {value:.6g} ± {error:.2g}" for (name, value), error in errors)
        log.note(f"Parameters, with their standard errors: {shown}.")
    return filled_in(form.formula, values)
