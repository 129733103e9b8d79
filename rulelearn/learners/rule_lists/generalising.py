"""A list under the moves that keep each rule at least as general as the path that it came from."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import reduce
from operator import itemgetter, or_

from rulelearn.learners.rule_lists.climber import Climber, Found, Goal
from rulelearn.learners.rule_lists.state import CodedRule, Examples


def generalise(
    goal: Goal, start: Found, paths: Mapping[int, CodedRule], stages: Sequence[Sequence[float]]
) -> Found:
    """Sweep at each markup of each stage. A rule's path is `paths[rule.origin]`.

    Markups should rise from near nothing, so that the conditions that matter least go first.
    """
    found = start
    for markups in stages:
        rules = _with_unions(found.rules, goal.examples)
        rules = [reopened(rule, paths[rule.origin], goal.examples) for rule in rules]
        climber = Climber(goal, found._replace(rules=tuple(rules)))
        for markup in markups:
            climber.sweep(markup=markup)
            climber.relabel()
        found = climber.found()
    return found


def reopened(rule: CodedRule, path: CodedRule, examples: Examples) -> CodedRule:
    """The rule with a test for each of its path's, so that a sweep can undo what went too far.

    A test that was dropped comes back as one that every row passes.
    """
    tests = []
    for feature, floor in path.tests:
        wider = (mask for other, mask in rule.tests if other == feature and mask & floor == floor)
        tests.append((feature, min(wider, default=examples.every_code(feature))))
    return rule._replace(tests=tuple(tests), floors=tuple(floor for _, floor in path.tests))


def _with_unions(rules: Sequence[CodedRule], examples: Examples) -> list[CodedRule]:
    """`add_disjunct` between rules: after those that differ only in one set, put their union.

    There it decides no row. A sweep then deletes its parts if it can stand in for them, else it.
    """
    alike, is_set = defaultdict(list), (examples.fees[:, 1] > 0).tolist()
    for place, rule in enumerate(rules):
        for feature, mask in rule.tests:
            if is_set[feature]:
                rest = frozenset(rule.tests) - {(feature, mask)}
                alike[rule.label, feature, rest].append((place, mask))
    placed = list(enumerate(rules))
    for (_, feature, rest), parts in alike.items():
        if len(parts) > 1:
            places, masks = zip(*parts, strict=True)
            union = (*sorted(rest), (feature, reduce(or_, masks)))
            placed.append((places[-1], rules[places[0]]._replace(tests=union)))
    return [rule for _, rule in sorted(placed, key=itemgetter(0))]
