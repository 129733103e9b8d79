"""`--simplify`: a tree's paths as a shorter list, by moves that only make rules more general."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rulelearn.data.table import Numbers
from rulelearn.engine.cover import deciding_rule
from rulelearn.language.rules import Rule, RuleSet
from rulelearn.learners.options import Options
from rulelearn.learners.rule_lists.climber import Found, Goal
from rulelearn.learners.rule_lists.coding import (
    column_of,
    conditions_in,
    cuts_in,
    decode,
    encode,
    examples_of,
)
from rulelearn.learners.rule_lists.features import MOST_CUTS, Feature, Thresholds, sets_of
from rulelearn.learners.rule_lists.polishing import counted, polish
from rulelearn.learners.rule_lists.prices import LITTLE, TO_FIT, TO_SIMPLIFY
from rulelearn.learners.rule_lists.rows import Rows
from rulelearn.learners.rule_lists.search import Limits, generalise, shrink
from rulelearn.learners.rule_lists.state import CodedRule
from rulelearn.learners.task import Task
from rulelearn.operators.log import Log

MOST_PATHS = 3000
"""Of more paths than this, those with the fewest rows go at once."""


def simplify(rules: RuleSet, task: Task, options: Options, log: Log) -> RuleSet:
    """An ordered list in which every rule generalises one of these, within the limits."""
    limits, rows = Limits.of(options), Rows.of(task)
    paths = _heaviest(rules, rows)
    if not paths.rules:
        return counted(decode(Found((), rows.commonest()[0]), [], rows), task)
    start, features = encode(paths, _features(paths, rows), rows)
    tariff = TO_FIT if rows.repeats.sum() <= LITTLE else TO_SIMPLIFY
    goal = Goal(examples_of(features, rows), tariff.pricing(rows.worth), grows_rules=False)
    with log.progress("Simplifying the rules"):
        tries = [generalise(goal, start._replace(default=label)) for label in rows.commonest()[:2]]
        found = shrink(goal, max(tries, key=lambda found: found.score), limits)
    if log.shows_steps:
        _show_operators(paths, start, found, features, log)
    if not found.rules:
        log.note("No rule of the tree is left: none that is allowed does better than the ELSE.")
    return counted(polish(decode(found, features, rows), [], rows, slack=0), task)


def _heaviest(rules: RuleSet, rows: Rows) -> RuleSet:
    """The paths that decide any rows."""
    deciders = deciding_rule(rules, rows.table)
    weights = np.bincount(deciders + 1, rows.weights, len(rules.rules) + 2)[1:-1]
    kept = np.sort(np.argsort(-weights, kind="stable")[:MOST_PATHS])
    return replace(rules, rules=tuple(rules.rules[path] for path in kept if weights[path] > 0))


def _features(rules: RuleSet, rows: Rows) -> list[Feature]:
    """Features in which the rules' own tests are masks, so that thresholds stay the tree's."""
    cuts, tested = cuts_in(rules), {column_of(condition) for condition in conditions_in(rules)}
    features: list[Feature] = []
    for column in rows.inputs:
        if isinstance(column, Numbers) and column.name in cuts:
            every = np.unique(cuts[column.name])
            pages = -(-len(every) // MOST_CUTS)
            features += [Thresholds(column, every[page::pages]) for page in range(pages)]
        elif column.name in tested:
            features += sets_of(column.as_categories(), rows)
    return features


def _show_operators(
    paths: RuleSet, start: Found, found: Found, features: Sequence[Feature], log: Log
) -> None:
    """Tell what became of each path."""
    heirs = defaultdict(list)
    for heir in found.rules:
        heirs[heir.origin].append(heir)
    for path, coded in zip(paths.rules, start.rules, strict=True):
        rule = replace(path, counts=())
        for heir in heirs[coded.origin]:
            _show_changes(rule, coded, heir, features, log)
        if not heirs[coded.origin]:
            log.step(f"remove-rule, as the others and the ELSE do as well\n  before: {rule}")


def _show_changes(
    path: Rule, before: CodedRule, after: CodedRule, features: Sequence[Feature], log: Log
) -> None:
    changed, kept, widened = [test for test in after.tests if test not in before.tests], [], []
    for condition, (feature, mask) in zip(path.conditions, before.tests, strict=True):
        wider = [new for other, new in changed if other == feature and new & mask == mask]
        if (feature, mask) in after.tests:
            kept.append(condition)
            widened.append(condition)
        elif wider:
            changed.remove((feature, wider[0]))
            kept.append(condition)
            widened.append(features[feature].condition(wider[0]))
    shorter, wide = replace(path, conditions=tuple(kept)), replace(path, conditions=tuple(widened))
    if shorter != path:
        log.applied("drop-condition", path, shorter)
    if wide != shorter:
        log.applied("add-disjunct", shorter, wide)
