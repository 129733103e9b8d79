"""The last work on a list, against the real rows: exact round thresholds, no idle part, counts."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from rulelearn.data.table import Categories, Numbers, as_number
from rulelearn.engine.cover import deciding_rule, holds
from rulelearn.language.conditions import Comparison, Condition, Conjunction
from rulelearn.language.merging import conditions_of, narrowed
from rulelearn.language.numbers import plain
from rulelearn.language.rules import Rule, RuleSet
from rulelearn.language.terms import Column
from rulelearn.learners.rule_lists.coding import decided, errors_of, label_of
from rulelearn.learners.rule_lists.features import Feature, Thresholds
from rulelearn.learners.rule_lists.rows import Rows
from rulelearn.learners.rule_lists.state import Floats
from rulelearn.learners.task import Task

TINY = 1e-9


ROUNDING = 0.04
"""The rows that a rounder threshold may cost, as a share of the root of the list's errors."""

ROUNDING_SHARE = 0.001
"""Nor may it cost more than this share of what its own rule puts right."""


class Leeway(NamedTuple):
    """How thresholds may change: along which bin edges, by how many, and at what loss."""

    edges: Mapping[str, Floats]
    slack: int
    loss: float


def polish(rules: RuleSet, features: Sequence[Feature], rows: Rows, slack: int) -> RuleSet:
    """The list with each threshold on these features moved, by up to `slack` bins, to the best
    round number; and without the rules and conditions that no real row needs."""
    edges = {f.column.name: f.edges for f in features if isinstance(f, Thresholds)}
    leeway = Leeway(edges, slack, ROUNDING * math.sqrt(errors_of(rules, rows)) if edges else 0.0)
    while (better := _polish_once(rules, rows, leeway)) != rules:
        rules, leeway = better, leeway._replace(edges={})
    return rules


def _polish_once(rules: RuleSet, rows: Rows, leeway: Leeway) -> RuleSet:
    """From the last rule up, because a rule's worth depends on what the later ones would say."""
    deciders = deciding_rule(rules, rows.table)
    counts = decided(deciders, rules, rows.target, rows.weights)
    listed = [_relabelled(*both, rows) for both in zip(rules.with_default, counts, strict=True)]
    is_right = rows.labels == label_of(listed[-1], rows)
    kept = []
    for rank, rule in reversed(list(enumerate(listed[:-1]))):
        is_own = rows.labels == label_of(rule, rows)
        at_stake = np.flatnonzero((deciders >= rank) & (is_own != is_right))
        gains = np.where(is_own[at_stake], 1, -1) * rows.weights[at_stake]
        conditions, gain = _best_form(rule.conditions, rows, at_stake, gains, leeway)
        if gain > TINY:
            covered = np.all([holds(condition, rows.table) for condition in conditions], axis=0)
            is_right = (covered & is_own) | (~covered & is_right)
            kept.append(replace(rule, conditions=conditions))
    return RuleSet(tuple(reversed(kept)), listed[-1])


def _relabelled(rule: Rule, totals: Floats, rows: Rows) -> Rule:
    is_outweighed = totals.max() > totals[label_of(rule, rows)] + TINY
    return replace(rule, conclusion=rows.verdict(int(totals.argmax()))) if is_outweighed else rule


def _best_form(
    conditions: Conjunction, rows: Rows, at_stake: NDArray[np.intp], gains: Floats, leeway: Leeway
) -> tuple[Conjunction, float]:
    """The conditions that gain anything, with sharpened thresholds, and what they gain."""
    passes = [holds(condition, rows.table, at_stake) for condition in conditions]
    failures = np.sum(np.logical_not(passes), axis=0, dtype=np.int32)
    kept: list[Condition] = []
    for place, (condition, passed) in enumerate(zip(conditions, passes, strict=True)):
        failures -= ~passed
        left = np.flatnonzero(failures == 0)
        match condition:
            case Comparison(Column(name), "<=" | ">") if name in leeway.edges:
                column = cast(Numbers, rows.table[name]).take(at_stake[left])
                condition = _sharpened(condition, column, gains[left], leeway)
                passed = holds(condition, rows.table, at_stake)
        is_only = not kept and place == len(conditions) - 1
        if is_only or gains[left[~passed[left]]].sum() < -TINY:
            failures += ~passed
            kept.append(condition)
    return conditions_of(narrowed({}, kept) or {}), float(gains[failures == 0].sum())


def _sharpened(test: Comparison, column: Numbers, gains: Floats, leeway: Leeway) -> Comparison:
    """The test with the best threshold nearby, a round one amid the rows at stake."""
    old, edges, slack = as_number(cast(Any, test.value)), leeway.edges[column.name], leeway.slack
    place = int(np.searchsorted(edges, old, "right")) - 1
    low, high = edges[max(place - slack, 0)], edges[min(place + max(slack, 1), len(edges) - 1)]
    near = (low < column.numbers) & (column.numbers < high)
    numbers, places = np.unique(column.numbers[near], return_inverse=True)
    below = np.r_[0, np.cumsum(np.bincount(places, gains[near], len(numbers)))]
    gain = below if test.operator == "<=" else -below
    best = np.flatnonzero(gain >= gain.max() - TINY)
    gap = best[np.abs(best - np.searchsorted(numbers, old, "right")).argmin()]
    # The run of gaps around the best that lose next to nothing counts as one wide gap.
    loss = min(leeway.loss, ROUNDING_SHARE * gains[gains > 0].sum())
    worse = np.r_[-1, np.flatnonzero(gain < gain[gap] - loss - TINY), len(gain)]
    after, bounds = np.searchsorted(worse, gap), np.r_[low, numbers, high]
    return replace(test, value=column.threshold(bounds[worse[after - 1] + 1], bounds[worse[after]]))


def counted(rules: RuleSet, task: Task) -> RuleSet:
    """Beside each rule, the weight of each class among the task's rows that it decides."""
    target = cast(Categories, task.target)
    counts = decided(deciding_rule(rules, task.table), rules, target, task.weights)
    *listed, default = (
        replace(rule, counts=tuple((target.values[c], _short(row[c])) for c in np.flatnonzero(row)))
        for rule, row in zip(rules.with_default, counts, strict=True)
    )
    return RuleSet(tuple(listed), default)


def _short(weight: float) -> int | float:
    return plain(float(f"{weight:.10g}"))
