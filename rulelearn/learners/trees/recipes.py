"""The named methods, each as a choice of the grower's parts."""

from __future__ import annotations

from typing import NamedTuple

from rulelearn.learners.trees.criteria import CAPACITY, ENTROPY, SQUARES

UNLIMITED = 2**31 - 1

MOST_VOTES = 3
MOST_POINTS = 5
"""In IBLE, the best column's vote. The others' are in proportion to their capacity."""

MOST_SCORES = MOST_VOTES * MOST_POINTS + 1


class Recipe(NamedTuple):
    """Everything that the grower needs to know of a method."""

    criterion: int
    binary: bool = False
    """Two sets of values, rather than a branch for each."""
    release_8: bool = False
    """C4.5's ways: gain ratio, a penalty on thresholds, and rows shared out at a gap."""
    collapses: bool = False
    """Take back a split that mends no training error as soon as that shows, to save memory."""
    in_turn: bool = False
    """Take the next column after the parent's that can split the node, rather than the best."""
    least_branch: float = 0.0
    """The rows that two of a split's branches must hold."""
    min_gain: float = 0.0
    max_depth: int = UNLIMITED
    shows_working: bool = False
    """Find every column's figures, even those that cannot win."""


ID3 = Recipe(ENTROPY)
"""Quinlan, "Induction of decision trees", 1986."""

C45 = Recipe(ENTROPY, release_8=True, least_branch=2.0)
"""Quinlan, "Improved use of continuous attributes in C4.5", 1996."""

CART = Recipe(SQUARES, binary=True)
"""Breiman, Friedman, Olshen and Stone, "Classification and regression trees", 1984."""

CLS = Recipe(ENTROPY, in_turn=True)
"""Hunt, Marin and Stone, "Experiments in induction", 1966. Entropy only places thresholds."""

IBLE = Recipe(CAPACITY)
"""After Zhong Ming and Chen Wenwei's information-based learning from examples."""

RECIPES = {"id3": ID3, "c45": C45, "cart": CART, "cls": CLS, "ible": IBLE}
