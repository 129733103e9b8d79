"""Between rules as people read them and rules as masks over features."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from rulelearn.data.table import Categories, as_number
from rulelearn.engine.cover import deciding_rule, holds
from rulelearn.language.conditions import Comparison, Condition, Membership, Missing
from rulelearn.language.rules import Assignment, Rule, RuleSet
from rulelearn.language.terms import Column
from rulelearn.learners.rule_lists.climber import Found
from rulelearn.learners.rule_lists.features import HOLDS, Feature, Sets, Thresholds, Verdicts
from rulelearn.learners.rule_lists.rows import Rows
from rulelearn.learners.rule_lists.state import CodedRule, Examples, Floats, Integers, Test


def examples_of(features: Sequence[Feature], rows: Rows, part: slice = slice(None)) -> Examples:
    """`rows` are those that the features were made from."""
    codes, fees = np.array([f.codes[part] for f in features]), [f.fees for f in features]
    return Examples.of(codes, fees, rows.labels[part], rows.weights[part], rows.classes)


def decode(found: Found, features: Sequence[Feature], rows: Rows) -> RuleSet:
    rules = (
        Rule(tuple(features[f].condition(mask) for f, mask in sorted(tests)), rows.verdict(label))
        for tests, label, *_ in found.rules
    )
    return RuleSet(tuple(rules), Rule((), rows.verdict(found.default)))


def else_alone(rows: Rows) -> RuleSet:
    return RuleSet((), Rule((), rows.verdict(rows.commonest()[0])))


def encode(rules: RuleSet, features: Sequence[Feature], rows: Rows) -> tuple[Found, list[Feature]]:
    """The rules as masks, and the features with one more for each condition that fits none."""
    extended = list(features)
    about: dict[str | None, list[tuple[int, Sets | Thresholds]]] = defaultdict(list)
    for number, feature in enumerate(features):
        if not isinstance(feature, Verdicts):
            about[feature.column.name].append((number, feature))

    def coded(condition: Condition) -> Test:
        for number, feature in about[column_of(condition)]:
            if (mask := feature.mask(condition)) is not None:
                return number, mask
        extended.append(Verdicts(condition, holds(condition, rows.table).astype(np.uint8) + 1))
        return len(extended) - 1, HOLDS

    tests = {condition: coded(condition) for condition in conditions_in(rules)}
    listed = (
        CodedRule(tuple(map(tests.__getitem__, rule.conditions)), label_of(rule, rows))
        for rule in rules.rules
    )
    default = label_of(rules.default, rows) if rules.default else rows.commonest()[0]
    return Found(tuple(listed), default), extended


def predictions(rules: RuleSet, rows: Rows) -> Integers:
    """The label that a list gives each row."""
    labels = np.array([label_of(rule, rows) for rule in rules.with_default])
    return np.asarray(labels[deciding_rule(rules, rows.table)])


def errors_of(rules: RuleSet, rows: Rows) -> float:
    return float(rows.weights[predictions(rules, rows) != rows.labels].sum())


def decided(
    deciders: NDArray[Any], rules: RuleSet, target: Categories, weights: Floats | None
) -> Floats:
    """The weight of [rule, class], given the rule that decides each row. The default is last."""
    size, classes = len(rules.with_default), len(target.values)
    counts = np.bincount(
        deciders.astype(np.int64) * classes + target.codes, weights, size * classes
    )
    return counts.astype(float).reshape(size, classes)


def label_of(rule: Rule, rows: Rows) -> int:
    return rows.target.codes_by_value[cast(Assignment, rule.conclusion).value][0]


def conditions_in(rules: RuleSet) -> list[Condition]:
    """Each once, in order of first use."""
    return list(dict.fromkeys(test for rule in rules.rules for test in rule.conditions))


def column_of(condition: Condition) -> str | None:
    match condition:
        case Comparison(Column(name)) | Membership(Column(name)) | Missing(Column(name)):
            return name
    return None


def cuts_in(rules: RuleSet) -> defaultdict[str, list[float]]:
    """The thresholds that the rules put on each column."""
    cuts = defaultdict(list)
    for condition in conditions_in(rules):
        match condition:
            case Comparison(Column(name), "<=" | ">", value):
                cuts[name].append(as_number(cast(Any, value)))
    return cuts
