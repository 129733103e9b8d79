"""What stands out from chance: features by themselves, and a finished list."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rulelearn.data.table import Categories
from rulelearn.engine.cover import deciding_rule
from rulelearn.language.conditions import Condition, Membership
from rulelearn.language.rules import RuleSet
from rulelearn.learners.rule_lists.coding import column_of, decided, errors_of
from rulelearn.learners.rule_lists.features import Feature, Thresholds
from rulelearn.learners.rule_lists.rows import Rows
from rulelearn.learners.rule_lists.state import Floats

BINS = 6
"""Into how many bins a column of numbers goes, to be judged by itself."""


def by_promise(features: Sequence[Feature], sample: Rows) -> list[Feature]:
    """Those first that tell most about the class of the first rows."""
    return sorted(features, key=lambda feature: -_promise(feature, sample))


def _promise(feature: Feature, sample: Rows) -> float:
    """By how many deviations Pearson's chi-squared is above what chance gives."""
    codes, classes = feature.codes[: len(sample)].astype(np.int64), sample.classes
    if isinstance(feature, Thresholds):
        codes = -(-codes * BINS // (len(feature.cuts) + 1))
    cells = np.bincount(
        codes * classes + sample.labels, sample.repeats, (codes.max() + 1) * classes
    )
    seen = cells.reshape(-1, classes)
    seen = seen[seen.any(axis=1)][:, seen.any(axis=0)]
    expected = np.outer(seen.sum(axis=1), seen.sum(axis=0)) / seen.sum()
    freedom = max(1, (seen.shape[0] - 1) * (seen.shape[1] - 1))
    excess = float(((seen - expected) ** 2 / expected).sum()) - freedom
    return round(float(excess / math.sqrt(freedom)), 6)


def is_chance(rules: RuleSet, rows: Rows) -> bool:
    """Whether a search of pure noise would do as well: the list leaves most errors of an ELSE
    alone, and neither it nor any one of its rules is more than could be expected among so many."""
    if errors_of(rules, rows) < rows.weights[rows.labels != rows.commonest()[0]].sum() / 2:
        return False
    alone = (replace(rules, rules=(rule,)) for rule in rules.rules)
    return not any(_evidence(part, rows) > _log_choices(part, rows) for part in (rules, *alone))


def _evidence(rules: RuleSet, rows: Rows) -> float:
    """By how much the log-likelihood of the classes rises when each rule has shares of its own.
    Each share that is fitted adds a half by chance."""
    counts = decided(deciding_rule(rules, rows.table), rules, rows.target, rows.repeats)
    shares = np.count_nonzero(counts) - len(counts) - (len(rows.commonest()) - 1)
    return (
        sum(map(_log_likelihood, counts))
        - _log_likelihood(counts.sum(axis=0))
        - max(0, int(shares)) / 2
    )


def _log_likelihood(counts: Floats) -> float:
    seen = counts[counts > 0]
    return float((seen * np.log(seen / seen.sum())).sum())


def _log_choices(rules: RuleSet, rows: Rows) -> float:
    """The logarithm of how many lists of this shape there were to choose from."""
    tests = (condition for rule in rules.rules for condition in rule.conditions)
    return sum(math.log(len(rows.inputs) * _choices(test, rows)) for test in tests)


def _choices(test: Condition, rows: Rows) -> int:
    column = rows.table[column_of(test) or ""]
    if isinstance(column, Categories):
        return math.comb(
            len(column.values), len(test.values) if isinstance(test, Membership) else 1
        )
    return math.isqrt(len(rows))  # Near thresholds pass much the same rows, so they count as one.
