"""A mask of codes and its written condition must pick the same rows."""

import numpy as np
import pytest

from rulelearn.data.table import Categories, Numbers
from rulelearn.engine.cover import holds
from rulelearn.learners.rule_lists.binning import features_of
from rulelearn.learners.rule_lists.features import Sets
from rulelearn.learners.rule_lists.rows import Rows
from rulelearn.learners.rule_lists.state import MOST_CODES
from rulelearn.learners.task import Task


def rows_with(column, classes=2):
    labels = np.random.default_rng(0).integers(classes, size=len(column))
    return Rows.of(Task((column,), Categories.of("class", labels, range(classes))))


def assert_means_the_same(feature, mask, rows):
    condition = feature.condition(mask)
    assert (holds(condition, rows.table) == (mask >> feature.codes.astype(int) & 1)).all()
    assert feature.mask(condition) == mask


@pytest.mark.parametrize("are_dates", [False, True])
@pytest.mark.parametrize("distinct", [1, 2, 49, 50, 1000])
def test_thresholds(distinct, are_dates):
    numbers = np.r_[np.nan, np.arange(distinct) * 3.0]
    rows = rows_with(Numbers("x", np.tile(numbers, 2), are_dates))
    (feature,) = features_of(rows)
    codes = len(feature.fees)
    assert codes <= MOST_CODES
    assert feature.is_coarse == (codes - 1 < distinct)
    lows = [(2 << code) - 2 for code in range(codes)]
    for mask in {m | gap for low in lows for m in (low, lows[-1] ^ low) for gap in (0, 1)}:
        if 0 < mask < 2**codes - 1:
            assert_means_the_same(feature, mask, rows)


@pytest.mark.parametrize(
    ("values", "classes"), [(2, 2), (61, 2), (500, 1), (500, 5), (62, 2), (500, 3), (500, 150)]
)
def test_sets(values, classes):
    random = np.random.default_rng(1)
    names = [f"v{number}" for number in range(values + 1)]  # The last never occurs.
    rows = rows_with(Categories.of("x", random.integers(-1, values, 4000), names), classes)
    for feature in features_of(rows):
        assert len(feature.fees) <= MOST_CODES
        for mask in random.integers(1, 2 ** len(feature.fees) - 1, 20).tolist():
            assert_means_the_same(feature, mask, rows)


def test_a_set_is_written_by_its_shorter_side():
    feature = Sets(Categories.of("x", np.arange(5), "abcde"), np.arange(1, 6, dtype=np.uint8))
    masks = [0b000010, 0b000110, 0b001110, 0b011111, 0b111110, 0b000001]
    assert [str(feature.condition(mask)) for mask in masks] == [
        "x = a",
        "x IN {a, b}",
        "x NOT IN {d, e}",
        "(x != e OR x IS MISSING)",
        "x IS NOT MISSING",
        "x IS MISSING",
    ]
