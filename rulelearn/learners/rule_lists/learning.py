"""`--method rules`: a short ordered list for a table with a class."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from rulelearn.language.rules import RuleSet
from rulelearn.learners.options import Options
from rulelearn.learners.rule_lists.climber import Climber, Found, Goal
from rulelearn.learners.rule_lists.coding import cuts_in, decode, encode, examples_of
from rulelearn.learners.rule_lists.features import (
    MOST_CUTS,
    Feature,
    Thresholds,
    features_of,
    with_cuts,
)
from rulelearn.learners.rule_lists.polishing import counted, errors_of, polish
from rulelearn.learners.rule_lists.prices import LITTLE, TO_FIT, TO_KEEP, TO_SCOUT, Tariff
from rulelearn.learners.rule_lists.rows import Rows
from rulelearn.learners.rule_lists.search import Limits, anneal, best_of, shrink
from rulelearn.learners.task import Task
from rulelearn.operators.log import Log

SAMPLE = 20_000
"""How many rows the first list is found on. A larger table needs no teacher."""

OPTIMISM = 3.0
"""How many times its price a list is assumed to lose on new rows."""

CLEAR_GAIN = 0.003
"""The share of held-out rows that a longer list must put right to be preferred."""


class Solution(NamedTuple):
    """A list, with what it takes to search on from it and to write it out."""

    found: Found
    goal: Goal
    features: Sequence[Feature]
    slack: int
    """By how many bins the real rows may move a threshold."""

    def rules(self, rows: Rows) -> RuleSet:
        return polish(decode(self.found, self.features, rows), self.features, rows, self.slack)

    def within(self, limits: Limits) -> Solution:
        return self._replace(found=shrink(self.goal, self.found, limits))


def learn_rules(task: Task, options: Options, log: Log) -> RuleSet:
    """The list that gets most rows right, less a price for each condition, within the limits."""
    limits, rows = Limits.of(options), Rows.of(task)
    features, classes = features_of(rows), rows.commonest()
    if not features or len(classes) == 1:
        cause = "no column tells the rows apart" if classes[1:] else "all rows are of one class"
        log.note(f"Found no rule: {cause}.")
        return counted(decode(Found((), classes[0]), features, rows), task)
    with log.progress("Searching for rules") as advance:
        if rows.repeats.sum() <= LITTLE:
            solution = _fitted(features, rows, limits)
        else:
            solution = _scouted(features, rows, limits)
            advance(0.3)
            solution = _taught(solution, rows, limits, options.cores, log)
        advance(0.9)
        rules = solution.within(limits).rules(rows)
    _explain(rules, solution.found, limits, log)
    if log.shows_steps:
        _show_sizes(solution, rows, limits, log)
    return counted(rules, task)


def _blanks(rows: Rows) -> list[Found]:
    """Empty lists to start from. No move swaps the rules' class with the default's, so each of
    the two commonest classes has a turn as the default."""
    return [Found((), label) for label in reversed(rows.commonest()[:2])]


def _fitted(features: Sequence[Feature], rows: Rows, limits: Limits) -> Solution:
    goal = _goal(features, rows, TO_FIT)
    return Solution(
        best_of(goal, 2 * _blanks(rows)[::-1], limits, sweeps=12), goal, features, MOST_CUTS
    )


def _scouted(features: Sequence[Feature], rows: Rows, limits: Limits) -> Solution:
    """Search a sample; put cuts at the exact thresholds of its list; go on over all the rows."""
    slack, tariff = 2 if len(rows) > SAMPLE else MOST_CUTS, TO_KEEP
    goal = _goal(features, rows, TO_SCOUT, slice(SAMPLE))
    found = best_of(goal, 2 * _blanks(rows), limits, sweeps=20)
    if any(isinstance(feature, Thresholds) and feature.is_coarse for feature in features):
        rules = Solution(found, goal, features, slack).rules(rows)
        found, features = encode(rules, with_cuts(features, cuts_in(rules)), rows)
    if len(rows) > SAMPLE:
        found, tariff = _validated(found, features, rows, limits)
    goal = _goal(features, rows, tariff)
    return Solution(anneal(goal, found, limits, sweeps=8, warmth=0.3), goal, features, slack)


def _validated(
    found: Found, features: Sequence[Feature], rows: Rows, limits: Limits
) -> tuple[Found, Tariff]:
    """Halve the price of a test for as long as that clearly helps on rows held out.

    Errors that come from an intricate concept, and not from noise, call for a longer list.
    """
    split, tariff = len(rows) - min(len(rows) // 5, SAMPLE), TO_KEEP
    goal = _goal(features, rows, tariff, slice(split))
    held_out = _goal(features, rows, tariff, slice(split, None))
    found = anneal(goal, found, limits, sweeps=8, warmth=0.3)
    clear = CLEAR_GAIN * held_out.examples.weights.sum()
    while tariff.slope > TO_KEEP.slope / 16 and not limits.is_late:
        cheaper = tariff._replace(slope=tariff.slope / 2)
        longer = anneal(goal._replace(pricing=cheaper.pricing(rows.worth)), found, limits, 12, 0.5)
        if Climber(held_out, longer).errors > Climber(held_out, found).errors - clear:
            break
        found, tariff = longer, cheaper
    return found, tariff


def _goal(
    features: Sequence[Feature], rows: Rows, tariff: Tariff, part: slice = slice(None)
) -> Goal:
    return Goal(examples_of(features, rows, part), tariff.pricing(rows.worth))


def _taught(own: Solution, rows: Rows, limits: Limits, threads: int, log: Log) -> Solution:
    """Search again with a forest's help, if it has anything to teach."""
    found = own.found
    log.step(f"A first list has {found.conditions} conditions and {found.errors:.0f} errors.")
    # Where rows repeat, they already fill the space between them.
    is_sparse = LITTLE < len(rows) <= SAMPLE and rows.repeats.sum() < 3 * len(rows)
    if not is_sparse or found.errors == 0 or limits.is_late:
        return own
    from rulelearn.learners.rule_lists.teaching import Teacher

    teacher = Teacher(rows, own.features, threads)
    log.step(f"A random forest makes {teacher.errors:.0f} errors on rows that it did not see.")
    if found.errors + OPTIMISM * found.price < teacher.errors:
        return own
    log.step("It labels made-up rows between the real ones, and the search runs again.")
    goal = teacher.goal()
    found = best_of(goal, [found, *_blanks(rows)], limits, sweeps=40)
    return Solution(found, goal, own.features, slack=1)


def _explain(rules: RuleSet, found: Found, limits: Limits, log: Log) -> None:
    if limits.is_late:
        log.note("The time limit cut the search short, so a better list may exist.")
    if not rules.rules and not limits.admit(len(found.rules), found.conditions):
        log.note("Found no rule within --max-rules and --max-conditions.")
    elif not rules.rules:
        log.note(
            "Found no rule that puts more rows right than chance would. "
            "If a rare class matters, try --balanced."
        )


def _show_sizes(solution: Solution, rows: Rows, limits: Limits, log: Log) -> None:
    """Accuracy against size, for ever smaller lists."""
    log.step("Smaller lists, with their accuracy on these rows. Pick one with --max-conditions.")
    log.step("  rules  conditions  accuracy")
    while True:
        rules = solution.rules(rows)
        size = sum(len(rule.conditions) for rule in rules.rules)
        accuracy = 1 - errors_of(rules, rows) / rows.weights.sum()
        log.step(f"{len(rules.rules):7}{size:12}{accuracy:10.1%}")
        if size == 0:
            break
        solution = solution.within(replace(limits, rules=size, conditions=size * 3 // 4))
