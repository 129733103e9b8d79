"""What a test must gain to be worth its place: more than it could gain by chance."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

import numpy as np

from rulelearn.learners.rule_lists.climber import Pricing
from rulelearn.learners.rule_lists.rows import Rows
from rulelearn.learners.rule_lists.state import Floats, Integers


class Tariff(NamedTuple):
    """A test costs `floor` rows, plus `slope` times the root of the errors that involve the rule's
    class as truth or as label. So a rare class gets cheap tests even where others are noisy."""

    floor: float
    slope: float

    def pricing(self, worth: Floats) -> Pricing:
        """Prices that follow a list's own errors."""
        return partial(self.prices, worth)

    def after(self, said: Integers, rows: Rows) -> Floats:
        """For each class, given the label that some model says for each row."""
        classes = rows.classes
        confusion = np.bincount(said * classes + rows.labels, rows.weights, classes**2)
        counts = confusion.astype(float).reshape(classes, classes)
        return self.prices(rows.worth, counts, np.arange(classes))

    def prices(self, worth: Floats, counts: Floats, labels: Integers) -> Floats:
        """For each class, given the weight of [group of rows, class] and each group's label."""
        # Between two classes, luck comes in units of the dearer one's rows.
        variances = counts * np.maximum(worth, worth[labels, None])
        variances[np.arange(len(labels)), labels] = 0
        involving = variances.sum(axis=0) + np.bincount(labels, variances.sum(axis=1), len(worth))
        return np.asarray(self.floor * worth + self.slope * np.sqrt(involving))


TO_FIT = Tariff(0.2, 0.0)
"""For a little table: one row pays for a rule of four tests."""

TO_SCOUT = Tariff(1.0, 0.1)
"""For a first list. Dearer tests would keep a list short, and so wrong, and so dear."""

TO_KEEP = Tariff(1.0, 0.2)
"""For a list that stands on the real rows alone."""

TO_SIMPLIFY = Tariff(0.3, 0.1)
"""A tree has already chosen and pruned its tests, which leaves less to chance."""


def when_taught(noise: float) -> Tariff:
    """By a teacher's errors. The less of the class it can explain, the more is left to chance."""
    return Tariff(0.6, 0.08 + 0.24 * noise**2)
