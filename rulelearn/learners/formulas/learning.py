"""The `formula` method: which kind of model a table calls for, and how well it does."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import TypeAlias

import numpy as np

from rulelearn.data.table import Categories
from rulelearn.engine.cover import deciding_rule
from rulelearn.language.rules import RuleSet
from rulelearn.language.terms import Formula
from rulelearn.learners.formulas.kernels import Array
from rulelearn.learners.formulas.law_rules import Law, law_columns, plane, with_gaps_ruled
from rulelearn.learners.formulas.laws import Budget
from rulelearn.learners.formulas.linear_rules import linear_rules, term_toll
from rulelearn.learners.formulas.measures import (
    residuals,
    root_mean_square,
    some_rows,
    target_of,
    terms_in,
    tolerance,
)
from rulelearn.learners.formulas.partitions import is_within
from rulelearn.learners.formulas.pieces import MOST_PIECES, flat_piece, obeying, told_apart
from rulelearn.learners.formulas.tune import P
from rulelearn.learners.options import Options
from rulelearn.learners.task import Task
from rulelearn.operators.log import Log

DEFAULT_TIMEOUT = 10.0

Recipe: TypeAlias = Callable[[Task], RuleSet]
"""Fits a chosen kind of model to all the rows."""

_PIECE_ROWS = 1000
_FEWEST_FOR_REGIONS = 6


def choose(task: Task, options: Options, log: Log) -> tuple[RuleSet, Recipe]:
    """Rules for these rows, and the way to fit them to more.

    An exact law comes first, then exact laws by region, then the better of an inexact law and
    linear rules.
    """
    budget = Budget.of(DEFAULT_TIMEOUT if options.timeout is None else options.timeout)
    linear = partial(linear_rules, options=options)
    names = law_columns(task)
    law = Law(task, names) if names else None
    if not (law and law.search.is_done) and (rules := exact_regions(task, [], options)):
        return rules, lambda more: exact_regions(more, _laws(rules), options) or linear(more)
    if not law:
        return linear(task), linear
    with log.progress("Searching for a law"):
        law.search.run(budget, rounds=2)
        regions = None if law.is_exact else linear(task)
        if regions and _may_have_laws(regions, task, law):
            if curved := exact_regions(task, [], options, budget):
                return (
                    curved,
                    lambda more: exact_regions(more, _laws(curved), options) or linear(more),
                )
        law.search.run(budget)
    if budget.is_spent and not law.search.is_done:
        log.note(
            "The search reached its limit, and this is the best so far. Try a longer --timeout."
        )
    if log.shows_steps:
        log.step(law.runners_up())
    draft = with_gaps_ruled(law.draft(), task)
    if not _is_allowed(draft, options):
        return linear(task), linear
    if (
        regions
        and not law.is_exact
        and _cost(regions, terms_in(regions), task) < _cost(draft, law.size * P["lawtoll"], task)
    ):
        return regions, linear
    return draft, partial(_law_for_all, law, options)


def _law_for_all(law: Law, options: Options, task: Task) -> RuleSet:
    """A law that was exact on a sample may yet fail in a small region."""
    formula = law.formula(task)
    rules = with_gaps_ruled(formula, task)
    if not _is_allowed(rules, options):
        return linear_rules(task, options)
    is_off = law.is_exact and not obeying([formula], task, tolerance(target_of(task).numbers)).all()
    return (is_off and exact_regions(task, [formula], options)) or rules


def _laws(rules: RuleSet) -> list[Formula]:
    from rulelearn.learners.formulas.measures import formulas_of

    return list(dict.fromkeys(formulas_of(rules)))


def _is_allowed(rules: RuleSet, options: Options) -> bool:
    conditions = [(None,) * RuleSet((rule,)).size for rule in rules.with_default]
    return is_within(conditions, options.max_rules, options.max_conditions)


def _cost(rules: RuleSet, terms: float, task: Task) -> float:
    """In nats. Close fits are judged by their relative error too, in case the noise is relative."""
    target, misses = target_of(task).numbers, residuals(rules, task)
    misfit = np.log(root_mean_square(misses, task.weights) + 1e-300)
    sizes = np.hypot(target, np.quantile(np.abs(target), 0.1))
    if sizes.all() and (relative := root_mean_square(misses / sizes, task.weights)) < 0.1:
        misfit = min(misfit, np.log(relative + 1e-300) + np.log(sizes).mean())
    toll = term_toll(len(task)) + 1
    return float(np.nan_to_num(len(task) * misfit + toll * terms, nan=math.inf))


def _may_have_laws(regions: RuleSet, task: Task, law: Law) -> bool:
    """Linear rules fit closely, and what the law misses may be other than noise."""
    is_close = root_mean_square(residuals(regions, task)) < 0.2 * target_of(task).numbers.std()
    has_words = any(isinstance(column, Categories) for column in task.inputs)
    is_rough = law.search.shortlist.best.error > 1e-4
    return (
        bool(regions.default)
        and is_close
        and is_rough
        and (has_words or not law.search.shortlist.is_noisy)
    )


def exact_regions(
    task: Task, laws: list[Formula], options: Options, budget: Budget | None = None
) -> RuleSet | None:
    """Rules that are exact on every row, from these laws and more. Only with a budget may the
    new ones be curved."""
    slack, laws = tolerance(target_of(task).numbers), list(laws)
    left = np.flatnonzero(~obeying(laws, task, slack).any(axis=1))
    while len(left):
        if len(laws) >= MOST_PIECES or len(task) < _FEWEST_FOR_REGIONS:
            return None
        rows = left[:: len(left) // _PIECE_ROWS + 1]
        for law in _pieces(task.take(rows), slack[rows], budget):
            obeys = obeying([law], task.take(left), slack[left])[:, 0]
            if obeys.sum() * MOST_PIECES >= len(left):
                laws, left = [*laws, law], left[~obeys]
                break
        else:
            return None
    rules = told_apart(laws, task)
    return rules if rules and _is_allowed(rules, options) else None


def _pieces(task: Task, slack: Array, budget: Budget | None) -> Iterator[Formula]:
    """Laws that some of the rows may obey exactly."""
    if flat := flat_piece(task, slack):
        columns, rows = flat
        if rows.sum() * MOST_PIECES >= len(task):
            names = [column.name for column in columns]
            doubt = root_mean_square(slack[rows])
            yield from (plane(task.take(rows), names, doubt * share) for share in (1, 0.1))
    for part in _likely_regions(task) if budget else ():
        if budget and not budget.is_spent and (names := law_columns(part)):
            law = Law(part, names)
            law.search.run(budget, rounds=1)
            if (
                law.size <= 30
                and obeying([law.draft()], part, 2 * tolerance(target_of(part).numbers)).all()
            ):
                yield law.formula(part)


def _likely_regions(task: Task) -> Iterator[Task]:
    """The largest regions of linear rules, narrowed to rows that share their categories."""
    decided = deciding_rule(
        linear_rules(some_rows(task, _PIECE_ROWS), Options(max_rules=7)), task.table
    )
    for region in np.argsort(-np.bincount(decided), kind="stable")[:2]:
        part = task.take(decided == region)
        for place, column in enumerate(part.inputs):
            if isinstance(column, Categories):
                codes = part.inputs[place].codes  # type: ignore[union-attr]
                commonest = codes == np.bincount(codes + 1).argmax() - 1
                part = part.take(commonest) if commonest.sum() >= 20 else part
        if len(part) >= 10:
            yield part
