"""The best test to give a rule, from one histogram of what each row at stake would gain."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from rulelearn.engine.bitsets import ALL, NONE, ONE, count, lowest
from rulelearn.engine.compiling import borrows, helper
from rulelearn.learners.rule_lists.state import GAP, NOISE, Examples, Workspace

NEVER = -1e300

# Typed, because Numba compiles a helper afresh for each literal number that it is called with.
ZERO, NOTHING, _NOISE = np.int64(0), np.int64(-1), np.int64(NOISE)


@helper
@borrows
def draw(random: Any, bound: Any) -> Any:
    """A random whole number below `bound`, by Park and Miller's generator."""
    random[0] = random[0] * 48271 % 2147483647
    return random[0] * bound >> 31


@helper
@borrows
def mark_passes(up_to: Any, start: Any, mask: Any, passes: Any) -> None:
    """Set `passes` to the rows that meet a test: each run of codes is one `up_to` less another."""
    for word in range(len(passes)):
        passes[word] = NONE
    ends = np.uint64(mask ^ (mask >> 1))
    while ends:
        rows = up_to[start + lowest(ends)]
        for word in range(len(passes)):
            passes[word] ^= rows[word]
        ends &= ends - ONE


@helper
@borrows
def choose_rows(chosen: Any, among: Any, passes: Any, length: Any, skipped: Any) -> None:
    """Set `chosen` to the rows of `among` that meet a rule's tests, but for a skipped one."""
    for word in range(len(chosen)):
        chosen[word] = among[word]
    for test in range(length):
        if test != skipped:
            rows = passes[test]
            for word in range(len(chosen)):
                chosen[word] &= rows[word]


@helper
@borrows
def at_stake(
    space: Workspace, own: Any, right: Any, weights: Any, strictness: float, most: Any
) -> tuple[Any, float, float]:
    """List the chosen rows that a rule for the class `own` would put right, or put wrong.

    Of more than `most` on either side, a sample stands for all. Returns how many are listed, the
    weight won, and the weight lost times the strictness.
    """
    chosen, listed, won, lost = space.chosen, 0, 0.0, 0.0
    for flip in (NONE, ALL):
        found = 0
        for word in range(len(chosen)):
            found += count(chosen[word] & (own[word] ^ flip) & ~(right[word] ^ flip))
        stride, sieve = 1, ALL
        while found > most * stride and stride < 32:
            stride *= 2
            sieve = ALL // ((ONE << np.uint64(stride)) - ONE)
        sieve <<= np.uint64(draw(space.random, stride))
        factor, total = stride * (-strictness if flip else 1.0), 0.0
        for word in range(len(chosen)):
            bits = chosen[word] & (own[word] ^ flip) & ~(right[word] ^ flip) & sieve
            while bits:
                row, entry = np.uint32(64 * word + lowest(bits)), np.uint32(listed)
                gain = weights[row] * factor
                space.rows[entry], space.gains[entry] = row, gain
                total, listed, bits = total + gain, listed + 1, bits & (bits - ONE)
        won, lost = (won, -total) if flip else (total, lost)
    return listed, won, lost


@helper
@borrows
def look_at(features: Any, random: Any, breadth: Any, feature: Any) -> None:
    """Bring `breadth` random features to the front; first of all `feature`, unless it is -1."""
    for place in range(breadth):
        other = place + draw(random, len(features) - place)
        if place == 0 and feature >= 0:
            other = 0
            while features[other] != feature:
                other += 1
        features[place], features[other] = features[other], features[place]


@helper
@borrows
def best_test(
    examples: Examples,
    space: Workspace,
    listed: Any,
    breadth: Any,
    price: float,
    heat: float,
    seed: Any,
    kept: Any,
) -> tuple[float, Any, Any]:
    """The gain less the price, the feature and the mask of the best test for the listed rows.

    It must pass the row `seed`, unless that is -1, and the codes in the mask `kept`.
    """
    histogram, features, starts = space.histogram, space.looked_at, examples.starts
    for place in range(breadth):
        codes = starts[features[place] + 1] - starts[features[place]]
        scale, offset = heat * price / math.sqrt(codes), draw(space.random, _NOISE)
        for code in range(codes):
            histogram[place, code] = scale * space.noise[offset + code]
    for entry in range(listed):
        row, gain = space.rows[entry], space.gains[entry]
        for place in range(breadth):
            histogram[place, examples.codes[row, features[place]]] += gain
    best, best_feature, best_mask = NEVER, NOTHING, ZERO
    for place in range(breadth):
        feature = np.int64(features[place])
        codes = starts[feature + 1] - starts[feature]
        needed = kept if seed < 0 else 1 << np.int64(examples.codes[seed, feature])
        gains, fees = histogram[place], examples.fees[feature]
        if fees[1] > 0:
            gain, mask = best_set(gains, codes, needed, fees, price)
        else:
            gain, mask = best_threshold(gains, codes, needed)
        with_gaps = gains[GAP] - price * fees[GAP]
        if needed & 1 or with_gaps > 0:
            gain, mask = gain + with_gaps, mask | 1
        if gain > best and 0 < mask < (1 << codes) - 1:
            best, best_feature, best_mask = gain, feature, mask
    return best - price, best_feature, best_mask


@helper
@borrows
def best_threshold(gains: Any, codes: Any, needed: Any) -> tuple[float, Any]:
    """The best run of codes from either end, gaps apart; of equal runs the longest."""
    values, has_gaps, needed = (1 << codes) - 2, needed & 1 > 0 or gains[GAP] > 0, needed & ~1
    low, high, best_low, best_high, last_low, first_high = 0.0, 0.0, NEVER, NEVER, 0, 0
    for code in range(1, codes - 1):
        low += gains[code]
        high += gains[codes - code]
        if low >= best_low and needed >> (code + 1) == 0:
            best_low, last_low = low, code
        if high >= best_high and needed & ((1 << (codes - code)) - 1) == 0:
            best_high, first_high = high, codes - code
    best, mask = best_low, (2 << last_low) - 2
    if best_high > best:
        best, mask = best_high, values >> first_high << first_high
    # Whether a value is missing may be all that matters.
    if not has_gaps and gains[GAP] < 0 and low + gains[codes - 1] >= best:
        best, mask = low + gains[codes - 1], values
    if has_gaps and best <= 0 and needed == 0:
        best, mask = 0.0, 0
    return best, mask


@helper
@borrows
def best_set(gains: Any, codes: Any, needed: Any, fees: Any, price: float) -> tuple[float, Any]:
    """The best set of codes, gaps apart, paying for those named `IN` it or those `NOT IN` it."""
    inside, outside, named, unnamed = 0.0, 0.0, 0, 0
    for code in range(1, codes):
        gain, fee, bit = gains[code], price * fees[code], 1 << code
        if gain > fee or needed & bit:
            inside, named = inside + gain - fee, named | bit
        if gain >= -fee or needed & bit:
            outside, unnamed = outside + gain, unnamed | bit
        else:
            outside -= fee
    excludes_nothing = unnamed == (1 << codes) - 2 and (gains[GAP] >= 0 or needed & 1 > 0)
    return (inside, named) if inside >= outside or excludes_nothing else (outside, unnamed)


@helper
@borrows
def cost_of(fees: Any, mask: Any) -> Any:
    """What a test costs: 1, and the fees for the gap and for the cheaper side of a set."""
    inside, outside = 0.0, 0.0
    for code in range(1, len(fees)):
        if mask >> code & 1:
            inside += fees[code]
        else:
            outside += fees[code]
    return 1.0 + min(inside, outside) + (mask & 1) * fees[GAP]
