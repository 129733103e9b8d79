"""How good a split is, from the sums of each class in each of its parts.

Every criterion but capacity has the form `purity(sum of term(class sum), weight)`, and a split
gains the purity of its parts less that of the whole. For a quantity there is one "class", whose
sum is of the deviations from the mean; Gini's formula then gives the fall in squared error.
"""

from __future__ import annotations

import math

import numpy as np

from rulelearn.engine.compiling import helper

ENTROPY, SQUARES, CAPACITY = range(3)

TABLED = 4096
X_LOG_X = np.array([0.0] + [x * math.log2(x) for x in range(1, TABLED)])


@helper
def x_log_x(x: float) -> float:
    """In bits. Most sums are small whole numbers, which are looked up."""
    if 0 <= x < TABLED and int(x) == x:
        return float(X_LOG_X[int(x)])
    return x * math.log2(max(x, 1e-300))


@helper
def term(criterion: int, class_sum: float) -> float:
    return x_log_x(class_sum) if criterion == ENTROPY else class_sum * class_sum


@helper
def purity(criterion: int, terms: float, weight: float) -> float:
    """The weight times minus the entropy, or the weight times one less the Gini index."""
    if criterion == ENTROPY:
        return terms - x_log_x(weight)
    return terms / weight if weight > 0 else 0.0


@helper
def binary_entropy(p: float) -> float:
    return -x_log_x(p) - x_log_x(1 - p)


@helper
def capacity(a: float, b: float) -> float:
    """The bits that a yes/no test can carry, when it says yes to these shares of two classes."""
    if abs(a - b) < 1e-6:
        return 0.0
    slope = (binary_entropy(a) - binary_entropy(b)) / (a - b)
    return float(np.logaddexp2(0.0, -slope)) + a * slope - binary_entropy(a)
