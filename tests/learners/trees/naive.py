"""Textbook splits, found by brute force: the judges of the kernels."""

import itertools
import math
from collections import defaultdict


def sums(rows, target):
    """`rows` maps each row to its weight."""
    totals = defaultdict(float)
    for row, weight in rows.items():
        totals[target[row]] += weight
    return totals


def information(weights):
    total = sum(weights)
    return -sum(weight * math.log2(weight / total) for weight in weights if weight > 0)


def entropy(rows, target):
    return information(list(sums(rows, target).values()))


def gini(rows, target):
    total = sum(rows.values())
    return total - sum(weight**2 for weight in sums(rows, target).values()) / total


def squared_error(rows, target):
    mean = sum(weight * target[row] for row, weight in rows.items()) / sum(rows.values())
    return sum(weight * (target[row] - mean) ** 2 for row, weight in rows.items())


def parted(rows, key):
    parts = defaultdict(dict)
    for row, weight in rows.items():
        parts[key(row)][row] = weight
    return list(parts.values())


def splits(rows, cells, is_ordered, is_binary):
    """Every way in which a test on one column can part the rows. A gap is None."""
    values = sorted({cells[row] for row in rows} - {None})
    if is_ordered:
        lefts = [{*values[:cut], *gap} for gap in ([], [None]) for cut in range(1, len(values) + 1)]
    elif is_binary:
        sizes = range(1, len(values) + 1)
        lefts = [set(some) for size in sizes for some in itertools.combinations(values, size)]
    else:
        return [parted(rows, cells.__getitem__)]
    return [parted(rows, lambda row, left=left: cells[row] in left) for left in lefts]


def gains(rows, columns, target, impurity, is_binary, least=0):
    """Each allowed split as (gain, column, parts). `columns` holds (cells, is_ordered)."""
    return [
        (impurity(rows, target) - sum(impurity(part, target) for part in parts), index, parts)
        for index, (cells, is_ordered) in enumerate(columns)
        for parts in splits(rows, cells, is_ordered, is_binary)
        if sum(sum(part.values()) >= least for part in parts) >= 2
    ]


def c45_test(rows, columns, target):
    """The column that release 8 picks and the parts of the rows, gaps shared out; or None."""
    total, tests = sum(rows.values()), []
    for index, (cells, is_ordered) in enumerate(columns):
        known = {row: weight for row, weight in rows.items() if cells[row] is not None}
        size = sum(known.values())
        least = max(2, min(25, 0.1 * size / len(set(target)))) if is_ordered else 2
        found = gains(known, [(cells, is_ordered)], target, entropy, False, least - 1e-6)
        found = found[: len(found) // 2] if is_ordered else found  # Once without gaps is enough.
        if found:
            most = max(gain for gain, _, _ in found)
            parts = next(parts for gain, _, parts in found if gain > most - 1e-9)
            gain = most - math.log2(len(found))
            spread = information([*(sum(part.values()) for part in parts), total - size])
            if gain > 1e-6 * total or not is_ordered:
                tests.append((gain, gain / spread, index, parts))
    best, best_ratio = None, 0
    for gain, ratio, index, parts in tests:
        is_enough = gain >= sum(test[0] for test in tests) / len(tests) - 1e-3 * total
        if is_enough and ratio > best_ratio + 1e-6:
            best, best_ratio = (index, parts), ratio
    if best is None:
        return None
    index, parts = best
    gaps = {row: weight for row, weight in rows.items() if columns[index][0][row] is None}
    size = total - sum(gaps.values())
    shares = [sum(part.values()) / size for part in parts]
    return index, [
        part | {row: weight * share for row, weight in gaps.items()}
        for part, share in zip(parts, shares, strict=True)
    ]


def capacity(a, b):
    """A channel's capacity, by searching over the share of the first class."""

    def h(p):
        return information([p, 1 - p])

    shares = (step / 2000 for step in range(2001))
    return max(h(q * a + (1 - q) * b) - q * h(a) - (1 - q) * h(b) for q in shares)
