"""`--simplify --steps`: what became of each path, told by the operators' names."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from rulelearn.language.rules import Rule
from rulelearn.learners.rule_lists.climber import Found
from rulelearn.learners.rule_lists.features import Feature
from rulelearn.learners.rule_lists.paths import Paths
from rulelearn.learners.rule_lists.state import CodedRule
from rulelearn.operators.log import Log


def show_operators(
    paths: Paths,
    coded: Mapping[int, CodedRule],
    found: Found,
    features: Sequence[Feature],
    log: Log,
) -> None:
    """For each path that was tried. `coded` has those that the rules came from."""
    heirs = defaultdict(list)
    for heir in found.rules:
        heirs[heir.origin].append(heir)
    for leaf in paths.in_order(paths.written):
        path = paths.written[leaf]
        for heir in heirs[leaf]:
            _show_changes(path, coded[leaf], heir, features, log)
        if not heirs[leaf]:
            log.step(f"remove-rule, as the others and the ELSE do as well\n  before: {path}")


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
