"""`--simplify`: a tree's paths as a shorter list, by moves that only make rules more general.

The work grows with paths times rows, so a large tree goes in rounds. The first has many paths and
a sample of the rows. Each later one has more rows, but only the rules that are left and the paths
that would put right what they get wrong.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rulelearn.data.table import Numbers
from rulelearn.engine.flat_tree import FlatTree
from rulelearn.language.rules import RuleSet
from rulelearn.learners.options import Options
from rulelearn.learners.rule_lists.binning import sets_of
from rulelearn.learners.rule_lists.climber import Found, Goal
from rulelearn.learners.rule_lists.coding import (
    column_of,
    conditions_in,
    cuts_in,
    decode,
    else_alone,
    encode,
    examples_of,
    predictions,
)
from rulelearn.learners.rule_lists.features import MOST_CUTS, Feature, Thresholds
from rulelearn.learners.rule_lists.generalising import generalise, reopened
from rulelearn.learners.rule_lists.path_steps import show_operators
from rulelearn.learners.rule_lists.paths import Paths
from rulelearn.learners.rule_lists.polishing import counted, polish
from rulelearn.learners.rule_lists.prices import TO_FIT, TO_SIMPLIFY, Tariff
from rulelearn.learners.rule_lists.rows import Rows
from rulelearn.learners.rule_lists.search import Limits, shrink
from rulelearn.learners.rule_lists.state import CodedRule, Floats
from rulelearn.learners.task import Task
from rulelearn.operators.log import Log

SAMPLE, GROWTH = 20_000, 8
"""The rows of the first round, and at most how many times more the next has."""

FIRST_PATHS = 1000
"""The most paths that enter the first round."""

PATHS_PER_RULE, MOST_PATHS = 20, 3000
"""How many enter a later one. A short list has little left to learn from a noisy tree."""

WORTH_A_TRY = 0.2
"""The share of one test's price that a path must gain to enter a later round."""

FIRST_STAGES = np.geomspace(0.1, 2, 15).clip(max=1).reshape(5, 3).tolist()
LATER_STAGES = [[0.3, 0.6], [1.0, 1.0]]
"""The markups on prices, sweep by sweep."""


class Round(NamedTuple):
    """Some paths as masks, by their leaves, and the list that they have become."""

    goal: Goal
    features: Sequence[Feature]
    paths: dict[int, CodedRule]
    found: Found


def simplify(tree: FlatTree, task: Task, options: Options, log: Log) -> RuleSet:
    """An ordered list in which every rule generalises one of the paths, within the limits."""
    limits, rows = Limits.of(options), Rows.of(task)
    if len(tree.shape.nodes) == 1:
        return counted(else_alone(rows), task)
    paths = Paths(tree, rows)
    weights = paths.gains(np.zeros(len(rows), bool))
    first, *later = sizes = _sizes(len(rows), int(np.count_nonzero(weights)))
    with log.progress("Simplifying the rules") as advance:
        last = _first_round(paths, _best(paths, weights, FIRST_PATHS), first)
        for done, size in enumerate(later, 1):
            advance(done / len(sizes))
            last = _next_round(paths, last, size)
        found = shrink(last.goal, last.found, limits)
    if log.shows_steps:
        show_operators(paths, last.paths, found, last.features, log)
    if not found.rules:
        log.note("No rule of the tree is left: none that is allowed does better than the ELSE.")
    return counted(polish(decode(found, last.features, rows), [], rows, slack=0), task)


def _sizes(rows: int, paths: int) -> list[int]:
    """How many rows each round has."""
    if rows <= 2 * SAMPLE:
        return [rows] if paths <= FIRST_PATHS else [rows, rows]
    rounds = 1 + math.ceil(math.log(rows / SAMPLE, GROWTH))
    return [round(size) for size in np.geomspace(SAMPLE, rows, rounds)]


def _best(paths: Paths, gains: Floats, most: int) -> list[int]:
    """The paths that gain most, of those that gain at all."""
    gaining = np.flatnonzero(gains > 0)
    return paths.in_order(gaining[np.argsort(-gains[gaining], kind="stable")[:most]].tolist())


def _tariff(rows: Rows) -> Tariff:
    return TO_FIT if rows.are_few else TO_SIMPLIFY


def _first_round(paths: Paths, leaves: list[int], size: int) -> Round:
    """No move swaps the rules' class with the default's, so the two commonest each have a turn."""
    goal, features, coded = _encoded(paths, leaves, size)
    starts = (Found(tuple(coded.values()), label) for label in paths.rows.commonest()[:2])
    tries = [generalise(goal, start, coded, FIRST_STAGES) for start in starts]
    return Round(goal, features, coded, max(tries, key=lambda found: found.score))


def _next_round(paths: Paths, last: Round, size: int) -> Round:
    rules, rows = decode(last.found, last.features, paths.rows), paths.rows.take(slice(size))
    said = predictions(rules, rows)
    prices = _tariff(paths.rows).after(said, rows)
    worth = paths.gains(said == rows.labels) / prices[paths.labels]
    most = min(PATHS_PER_RULE * len(rules.with_default), MOST_PATHS)
    entering = _best(paths, worth * (worth > WORTH_A_TRY), most)
    leaves = [*entering, *(rule.origin for rule in last.found.rules)]
    goal, features, coded = _encoded(paths, leaves, size, rules)
    carried = (_carried(rule, last, coded[rule.origin], features) for rule in last.found.rules)
    start = Found((*(coded[leaf] for leaf in entering), *carried), last.found.default)
    return Round(goal, features, coded, generalise(goal, start, coded, LATER_STAGES))


def _encoded(
    paths: Paths, leaves: list[int], size: int, carried: RuleSet | None = None
) -> tuple[Goal, list[Feature], dict[int, CodedRule]]:
    """The first rows and these paths, in features that also have the carried rules' thresholds."""
    rules, rows = paths.rules(leaves), paths.rows.take(slice(size))
    features = _features(RuleSet(rules + (carried.rules if carried else ())), paths, slice(size))
    listed, features = encode(RuleSet(rules), features, rows)
    goal = Goal(examples_of(features, rows), _tariff(paths.rows).pricing(rows.worth), False)
    coded = zip(leaves, listed.rules, strict=True)
    return goal, features, {leaf: rule._replace(origin=leaf) for leaf, rule in coded}


def _features(rules: RuleSet, paths: Paths, part: slice) -> list[Feature]:
    """Features in which the rules' own tests are masks, so that thresholds stay the tree's.

    A set's codes come from all the rows, and so mean the same in every round.
    """
    cuts, tested = cuts_in(rules), {column_of(condition) for condition in conditions_in(rules)}
    features: list[Feature] = []
    for column, as_tested in zip(paths.rows.inputs, paths.tree.inputs, strict=True):
        if column.name not in tested:
            continue
        if isinstance(column, Numbers) and isinstance(as_tested, Numbers):
            every = np.unique(cuts[column.name])
            pages = 1 + max(len(every) - 1, 0) // MOST_CUTS
            features += [Thresholds(column.take(part), every[page::pages]) for page in range(pages)]
        else:
            sets = sets_of(column.as_categories(), paths.rows)
            features += [replace(feature, column=feature.column.take(part)) for feature in sets]
    return features


def _carried(
    rule: CodedRule, last: Round, path: CodedRule, features: Sequence[Feature]
) -> CodedRule:
    """A rule of the last round, in the features in which its path is now coded."""
    tests, before = [], reopened(rule, last.paths[rule.origin], last.goal.examples)
    for (old, mask), (new, _) in zip(before.tests, path.tests, strict=True):
        if isinstance(feature := features[new], Thresholds):
            mask = feature.least_mask(last.features[old].condition(mask)) | mask & 1
        tests.append((new, mask))
    return rule._replace(tests=tuple(tests))
