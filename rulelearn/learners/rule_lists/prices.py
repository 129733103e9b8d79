"""What a test must gain to be worth its place: more than it could gain by chance."""

from __future__ import annotations

import numpy as np

from rulelearn.learners.rule_lists.state import Floats, Integers

FLOOR = 1.0
SLOPE = 0.1


def prices_for(counts: Floats, labels: Integers, worth: Floats, floor=None, slope=None) -> Floats:
    """The price for each class, given the weight of [group of rows, class] and each group's label.

    Chance gains grow as the root of the errors that involve the class, as truth or as label.
    """
    variances = counts * worth
    variances[np.arange(len(labels)), labels] = 0
    involving = variances.sum(axis=0) + np.bincount(labels, variances.sum(axis=1), len(worth))
    return np.asarray((floor or FLOOR) * worth + (slope or SLOPE) * np.sqrt(involving))
