"""Which kind of model a table calls for."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import TypeAlias

import numpy as np

from rulelearn.data.table import Categories
from rulelearn.language.rules import RuleSet
from rulelearn.learners.formulas.law import Law, law_columns
from rulelearn.learners.formulas.measures import (
    formulas_of,
    outliers,
    residuals,
    root_mean_square,
    spread,
    terms_in,
    tolerance,
)
from rulelearn.learners.formulas.regions.groups import Groups, grouping
from rulelearn.learners.formulas.regions.linear_rules import (
    linear_rules,
    term_toll,
    with_gaps_ruled,
)
from rulelearn.learners.formulas.regions.partitions import is_allowed
from rulelearn.learners.formulas.regions.pieces import exact_regions, obeying
from rulelearn.learners.formulas.rows import target_of
from rulelearn.learners.formulas.search.rounds import Budget
from rulelearn.learners.options import Options
from rulelearn.learners.task import Task
from rulelearn.operators.log import Log

DEFAULT_TIMEOUT = 10.0

Choice: TypeAlias = tuple[RuleSet, Callable[[Task], RuleSet]]
"""A draft of rules for the rows seen, and the way to fit the finished rules to all rows."""


def choose(task: Task, options: Options, log: Log) -> Choice:
    """An exact law comes first, then exact laws by region, then the better of an inexact law and
    linear rules."""
    budget = Budget.of(DEFAULT_TIMEOUT if options.timeout is None else options.timeout)
    linear, names = partial(linear_rules, options=options), law_columns(task)
    law = Law(task, names) if names else None
    if not (law and law.is_exact) and (flat := exact_regions(task, [], options)) and flat.default:
        return flat, partial(_regions_for_all, flat, options)
    if not law:
        return linear(task), linear
    with log.progress("Searching for a law"):
        law.search.run(budget, rounds=2)
        rival = None if law.is_exact else linear(task)
        if rival and (choice := _laws_by_region(rival, law, task, options, budget)):
            return choice
        # Where linear rules do better and leave only noise, there is no law to wait for.
        if not (rival and law.is_noise(rival) and _beats(rival, law, task)):
            law.search.run(budget)
    if budget.is_spent and not law.search.is_done:
        log.note(
            "The search reached its limit, and this is the best so far. Try a longer --timeout."
        )
    if log.shows_steps:
        log.step(law.runners_up())
    draft = with_gaps_ruled(law.draft(), task)
    if not is_allowed(draft, options) or (rival and _beats(rival, law, task)):
        return rival or linear(task), linear
    return draft, partial(_law_for_all, law, options)


def _laws_by_region(
    rival: RuleSet, law: Law, task: Task, options: Options, budget: Budget
) -> Choice | None:
    """Where linear rules fit closely but one law does not, the regions may have curved laws."""
    shortlist = law.search.shortlist
    is_close = root_mean_square(residuals(rival, task), task.weights) < 0.2 * spread(task)
    if not (rival.default and is_close and shortlist.best.error > 1e-4):
        return None
    column = grouping(rival, task)
    if column and (groups := Groups(task, column, budget)).laws:
        draft, terms = groups.draft(), sum(each.terms + 1 for each in groups.laws.values())
        one_law = with_gaps_ruled(law.draft(), task)
        least = min(_cost(rival, terms_in(rival), task), _cost(one_law, law.terms, task))
        if is_allowed(draft, options) and _cost(draft, terms, task) < least:
            return draft, groups.rules
    has_words = any(isinstance(column, Categories) for column in task.inputs)
    if (has_words or not shortlist.is_noisy) and (
        curved := exact_regions(task, [], options, budget)
    ):
        return curved, partial(_regions_for_all, curved, options)
    return None


def _regions_for_all(draft: RuleSet, options: Options, task: Task) -> RuleSet:
    laws = list(dict.fromkeys(formulas_of(draft)))
    return exact_regions(task, laws, options) or draft


def _law_for_all(law: Law, options: Options, task: Task) -> RuleSet:
    """A law that was exact on a sample may yet fail in a small region, or on rows with gaps."""
    formula = law.formula(task)
    is_off = law.is_exact and not obeying([formula], task, tolerance(target_of(task).numbers)).all()
    rules = (is_off and exact_regions(task, [formula], options)) or with_gaps_ruled(formula, task)
    return rules if is_allowed(rules, options) else linear_rules(task, options)


def _beats(rival: RuleSet, law: Law, task: Task) -> bool:
    """Whether linear rules cost less than the law. Slips in precise data count against neither."""
    draft, shortlist = with_gaps_ruled(law.draft(), task), law.search.shortlist
    if law.is_exact and not draft.default:
        return False
    if shortlist.outlier_count and shortlist.best.error < 0.05:
        task = task.take(~outliers(residuals(draft, task)))
    gap_terms = terms_in(RuleSet(draft.rules)) if draft.default else 0
    return _cost(rival, terms_in(rival), task) < _cost(draft, law.terms + gap_terms, task)


def _cost(rules: RuleSet, terms: float, task: Task) -> float:
    """In nats. Close fits are judged by their relative error too, in case the noise is relative."""
    target, misses = target_of(task).numbers, residuals(rules, task)
    misfit = np.log(root_mean_square(misses, task.weights) + 1e-300)
    sizes = np.hypot(target, np.quantile(np.abs(target), 0.1))
    if sizes.all() and (relative := root_mean_square(misses / sizes, task.weights)) < 0.1:
        misfit = min(misfit, np.log(relative + 1e-300) + np.log(sizes).mean())
    return float(np.nan_to_num(len(task) * misfit + term_toll(len(task)) * terms, nan=math.inf))
