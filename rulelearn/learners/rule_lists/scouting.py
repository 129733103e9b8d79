"""A first list from the real rows alone: found on a part of a large table, then tried on all."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from rulelearn.language.rules import RuleSet
from rulelearn.learners.rule_lists.binning import with_cuts
from rulelearn.learners.rule_lists.climber import Climber, Found, Goal
from rulelearn.learners.rule_lists.coding import cuts_in, decode, encode, examples_of
from rulelearn.learners.rule_lists.features import MOST_CUTS, Feature, Thresholds
from rulelearn.learners.rule_lists.polishing import polish
from rulelearn.learners.rule_lists.prices import TO_FIT, TO_KEEP, TO_SCOUT, Tariff
from rulelearn.learners.rule_lists.rows import Rows
from rulelearn.learners.rule_lists.search import Limits, anneal, best_of, shrink
from rulelearn.learners.rule_lists.significance import by_promise

SAMPLE, PROMISING = 20_000, 200
"""How many rows, and how many features, the first list is found on."""

LARGER_SAMPLE = 200_000
"""How many rows settle its thresholds and its price, before it meets them all."""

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

    def narrowed(self) -> tuple[Found, list[Feature]]:
        """The same list, over only the promising features and those that it tests."""
        tested = {feature for rule in self.found.rules for feature, _ in rule.tests}
        kept = [n for n in range(len(self.features)) if n < PROMISING or n in tested]
        rules = (
            rule._replace(tests=tuple((kept.index(feature), mask) for feature, mask in rule.tests))
            for rule in self.found.rules
        )
        return self.found._replace(rules=tuple(rules)), [self.features[n] for n in kept]


def blanks(rows: Rows) -> list[Found]:
    """Empty lists to start from. No move swaps the rules' class with the default's, so each of
    the two commonest classes has a turn as the default."""
    return [Found((), label) for label in reversed(rows.commonest()[:2])]


def fitted(features: Sequence[Feature], rows: Rows, limits: Limits) -> Solution:
    """For a little table, in which every row is meant."""
    goal = _goal(features, rows, TO_FIT)
    found = best_of(goal, 2 * blanks(rows)[::-1], limits, sweeps=12)
    return Solution(found, goal, features, MOST_CUTS)


def scouted(features: Sequence[Feature], rows: Rows, limits: Limits) -> Solution:
    """Search a sample; put cuts at the exact thresholds of its list; go on over the whole table."""
    slack, tariff = 2 if len(rows) > SAMPLE else MOST_CUTS, TO_KEEP
    if len(features) > PROMISING:
        features = by_promise(features, rows.take(slice(SAMPLE)))
    goal = _goal(features[:PROMISING], rows, TO_SCOUT, slice(SAMPLE))
    found = best_of(goal, 2 * blanks(rows), limits, sweeps=20)
    if any(isinstance(feature, Thresholds) and feature.is_coarse for feature in features):
        rules = Solution(found, goal, features, slack).rules(rows.take(slice(LARGER_SAMPLE)))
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
    size, tariff = min(len(rows), LARGER_SAMPLE), TO_KEEP
    split = size - min(size // 5, SAMPLE)
    goal = _goal(features, rows, tariff, slice(split))
    held_out = _goal(features, rows, tariff, slice(split, size))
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
