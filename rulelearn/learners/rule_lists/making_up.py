"""Made-up rows: each takes some cells from a real row and the rest from a near neighbour."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from rulelearn.learners.rule_lists.features import Codes, Feature, Thresholds

NEIGHBOURS = 6

BLOCK = 1024
"""Neighbours are sought among at most this many rows."""


def make_up(features: Sequence[Feature], count: int) -> tuple[Codes, NDArray[np.intp]]:
    """Codes as [feature, row], and the real row that each began as."""
    random, codes = np.random.default_rng(0), np.array([feature.codes for feature in features])
    mothers = np.arange(count) % codes.shape[1]
    fathers = _neighbours(features, random)[mothers, random.integers(NEIGHBOURS, size=count)]
    from_father = random.integers(2, size=(len(codes), count), dtype=bool)
    return np.where(from_father, codes[:, fathers], codes[:, mothers]), mothers


def _neighbours(features: Sequence[Feature], random: np.random.Generator) -> NDArray[np.intp]:
    """A few near rows for each row, from among those on its side of some random planes."""
    points = np.hstack([_coordinates(feature) for feature in features])
    blocks = [np.arange(len(points))]
    while len(blocks[0]) > BLOCK:
        halves = []
        for block in blocks:
            one, other = points[random.choice(block, 2, replace=False)]
            order = np.argsort(points[block] @ (one - other), kind="stable")
            halves += np.array_split(block[order], 2)
        blocks = halves
    near = np.zeros((len(points), NEIGHBOURS), np.intp)
    for block in blocks:
        products = points[block] @ points[block].T
        distances = np.diag(products) - 2 * products
        np.fill_diagonal(distances, np.inf)
        for place in range(NEIGHBOURS):
            nearest = distances.argmin(axis=1)
            near[block, place] = block[nearest]
            distances[np.arange(len(block)), nearest] = np.inf
    return near


def _coordinates(feature: Feature) -> NDArray[np.float32]:
    """Ranks for numbers, corners of a cube for categories. They are small whole numbers, so that
    distances are exact in any order of adding."""
    codes = feature.codes
    if isinstance(feature, Thresholds):
        counts = np.bincount(codes)
        ranks = np.round(32 * (np.cumsum(counts) - counts / 2) / len(codes))
        return np.asarray(ranks.astype(np.float32)[codes, None])
    return np.asarray(11 * np.eye(8, min(8, int(codes.max()) + 1), dtype=np.float32)[codes % 8])
