"""The moves on a rule list, which scores the weight it gets right less the price of its tests.

A sweep walks down the list. At each place it takes the rule there in hand, or grows a new one
around a misclassified row; revises its tests; and puts it back where it gains most, if it pays.
The rule in hand has the first free slot.

Numba would compile each use of `min` or `max` as a function of its own, so there is none.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from rulelearn.engine.bitsets import NONE, ONE, count, lowest
from rulelearn.engine.compiling import Kernel, borrows, helper
from rulelearn.learners.rule_lists.choosing import (
    NEVER,
    NOTHING,
    ZERO,
    at_stake,
    best_test,
    choose_rows,
    cost_of,
    draw,
    look_at,
    mark_passes,
)
from rulelearn.learners.rule_lists.state import Draft, Examples, Terms, Workspace

DEFAULT = 0
"""The default's slot. Its rank is the number of rules."""

DRIFTS = 75
"""Of a hundred moves, how many pick at random among equally good ranks, which opens moves to
the other rules."""

GLANCE = np.int64(128)
"""How many rows of each side are enough to choose a growing rule's next test."""

MANY_WORDS, BY_CLASS = 200, 40
"""With more words of rows than this, so many seeds in a hundred are of a class drawn first."""

_HUNDRED, _EVERY = np.int64(100), np.int64(2**40)


@Kernel
@borrows
def sweep(examples: Examples, draft: Draft, terms: Terms, space: Workspace) -> None:
    """Walk once down the draft, changing it in place."""
    everyone, place = examples.up_to[examples.starts[1] - 1], ZERO
    choose_rows(space.reach, everyone, space.passes, ZERO, NOTHING)
    # Bounded, for under strictness two rules may each rank best behind the other for ever.
    for _ in range(50 + 8 * (draft.ranks[DEFAULT] + terms.births)):
        size = draft.ranks[DEFAULT]
        has_room = size + 2 <= len(draft.order)
        if has_room and draw(space.random, size + 1 + terms.births) < terms.births:
            slot = draft.order[size + 1]
            if not grow_rule(examples, draft, terms, space, slot):
                continue
        elif place < size:
            slot, size = draft.order[place], size - 1
            take_out(draft, examples.of_class, space.reach, place)
        else:
            break
        room = room_left(draft.order, draft.lengths, size, terms.most_conditions)
        revise_rule(examples, draft, terms, space, slot, room)
        label, length = draft.labels[slot], draft.lengths[slot]
        choose_rows(space.chosen, everyone, space.passes, length, NOTHING)
        listed, _, _ = at_stake(
            space, examples.of_class[label], draft.right, examples.weights, terms.strictness, _EVERY
        )
        gain, rank = best_rank(draft, space, listed, place)
        draft.costs[slot] = 0.0
        for test in range(length):
            feature, mask = draft.tests[slot, test, 0], draft.tests[slot, test, 1]
            draft.costs[slot] += cost_of(examples.fees[feature], mask)
        excess = (length - room if length > room else 0) + (size >= terms.most_rules)
        if length > 0 and gain > terms.prices[label] * (draft.costs[slot] + terms.fine * excess):
            put_in(draft, examples.of_class[label], space.chosen, slot, rank)
            if rank <= place:
                place += 1
                for word in range(len(everyone)):
                    space.reach[word] &= ~space.chosen[word]


@helper
@borrows
def room_left(order: Any, lengths: Any, size: Any, most: Any) -> Any:
    """How many more conditions the limit allows."""
    for rank in range(size):
        most -= lengths[order[rank]]
    return most if most > 0 else 0


@helper
@borrows
def revise_rule(
    examples: Examples, draft: Draft, terms: Terms, space: Workspace, slot: Any, room: Any
) -> None:
    """Put each test in turn to the generalisation operators, then try one more test.

    `drop_condition` goes where no test pays for its place. Otherwise the best test takes that
    place: any at all in a search, but without births its floor widened by `add_disjunct`.
    """
    tests, length, label = draft.tests[slot], draft.lengths[slot], draft.labels[slot]
    own, price = examples.of_class[label], terms.prices[label]
    may_search, breadth, test = terms.births > 0, terms.breadth, ZERO
    for place in range(length):
        mark_passes(
            examples.up_to, examples.starts[tests[place, 0]], tests[place, 1], space.passes[place]
        )
    while test < length or (may_search and test < len(tests)):
        is_extra = test == length
        fine = price * terms.fine if length + is_extra > room else 0.0
        choose_rows(space.chosen, space.reach, space.passes, length, test)
        listed, won, lost = at_stake(
            space, own, draft.right, examples.weights, terms.strictness, _EVERY
        )
        gain, feature, mask = NEVER, NOTHING, ZERO
        if lost > fine + price * (1 - 2 * terms.heat):
            look_at(space.looked_at, space.random, breadth, NOTHING if is_extra else tests[test, 0])
            kept = ZERO if may_search else tests[test, 2]
            gain, feature, mask = best_test(
                examples, space, listed, breadth, price, terms.heat, NOTHING, kept
            )
        if gain - fine > won - lost:
            tests[test, 0], tests[test, 1] = feature, mask
            mark_passes(examples.up_to, examples.starts[feature], mask, space.passes[test])
            test, length = test + 1, length + is_extra
        elif not is_extra:
            length = drop_condition(tests, space.passes, length, test)
        if is_extra:
            break
    draft.lengths[slot] = length


@helper
@borrows
def drop_condition(tests: Any, passes: Any, length: Any, test: Any) -> Any:
    """Let the last test take the place of one. Returns the rule's new length."""
    last = length - 1
    for part in range(3):
        tests[test, part] = tests[last, part]
    for word in range(passes.shape[1]):
        passes[test, word] = passes[last, word]
    return last


@helper
@borrows
def grow_rule(examples: Examples, draft: Draft, terms: Terms, space: Workspace, slot: Any) -> bool:
    """Grow a rule around a misclassified row, test by test. Returns whether it comes within the
    price of one test of paying."""
    choose_rows(space.chosen, space.reach, space.passes, ZERO, NOTHING)
    # Amid the noise of a large table, a rare class's rows would hardly ever be drawn.
    if len(space.reach) > MANY_WORDS and draw(space.random, _HUNDRED) < BY_CLASS:
        among = examples.of_class[draw(space.random, len(examples.of_class))]
        for word in range(len(among)):
            space.chosen[word] &= among[word]
    seed = misclassified_row(space.chosen, draft.right, space.random)
    if seed < 0:
        return False
    label, tests = examples.labels[seed], draft.tests[slot]
    draft.labels[slot], draft.lengths[slot] = label, 0
    price, own = terms.prices[label], examples.of_class[label]
    best, caution = -price, 1 + 1.5 * draw(space.random, _HUNDRED) / 100
    for length in range(len(tests) + 1):
        choose_rows(space.chosen, space.reach, space.passes, length, NOTHING)
        listed, won, lost = at_stake(
            space, own, draft.right, examples.weights, terms.strictness, GLANCE
        )
        if length > 0 and won - lost - price * length > best:
            best, draft.lengths[slot] = won - lost - price * length, length
        if length == len(tests) or lost == 0 or won - price * (length + 1) < best:
            break
        # While losses outweigh wins, the best test would be the one that covers least.
        discount = caution * won / lost if caution * won < lost else 1.0
        for entry in range(listed):
            space.gains[entry] *= discount if space.gains[entry] < 0 else 1.0
        look_at(space.looked_at, space.random, terms.breadth, NOTHING)
        _, feature, mask = best_test(
            examples, space, listed, terms.breadth, price * discount, terms.heat, seed, ZERO
        )
        if feature < 0:
            break
        tests[length, 0], tests[length, 1] = feature, mask
        mark_passes(examples.up_to, examples.starts[feature], mask, space.passes[length])
    return bool(draft.lengths[slot])


@helper
@borrows
def misclassified_row(reach: Any, right: Any, random: Any) -> Any:
    """A random one of the wrong rows within reach, or -1."""
    wrong = 0
    for word in range(len(reach)):
        wrong += count(reach[word] & ~right[word])
    skipped = draw(random, wrong)
    for word in range(len(reach)):
        bits = reach[word] & ~right[word]
        if skipped < count(bits):
            for _ in range(skipped):
                bits &= bits - ONE
            return 64 * word + lowest(bits)
        skipped -= count(bits)
    return NOTHING


@helper
@borrows
def best_rank(draft: Draft, space: Workspace, listed: Any, place: Any) -> tuple[float, Any]:
    """What the listed rows gain from the rule in hand at its best rank, and that rank."""
    ranks = draft.ranks[DEFAULT] + 1
    for rank in range(ranks):
        draft.by_rank[rank] = 0.0
    for entry in range(listed):
        draft.by_rank[draft.ranks[draft.deciders[space.rows[entry]]]] += space.gains[entry]
    wanted = draw(space.random, ranks) if draw(space.random, _HUNDRED) < DRIFTS else place
    gain, best, chosen = 0.0, NEVER, place
    for rank in range(ranks - 1, -1, -1):
        gain += draft.by_rank[rank]
        if gain > best or (gain == best and abs(rank - wanted) < abs(chosen - wanted)):
            best, chosen = gain, rank
    return best, chosen


@helper
@borrows
def take_out(draft: Draft, of_class: Any, reach: Any, place: Any) -> None:
    """Take the rule at the current place in hand, and leave its rows to the rules after it."""
    order, slot, size = draft.order, draft.order[place], draft.ranks[DEFAULT]
    for rank in range(place, size):
        order[rank] = order[rank + 1]
        draft.ranks[order[rank]] = rank
    order[size] = slot
    for word in range(len(reach)):
        orphans, rank = draft.covers[word, slot] & reach[word], place
        while orphans:
            heir = order[rank]
            adopted = orphans & draft.covers[word, heir]
            if adopted:
                decide(
                    draft.deciders, draft.right, of_class[draft.labels[heir]], heir, word, adopted
                )
            orphans, rank = orphans ^ adopted, rank + 1


@helper
@borrows
def put_in(draft: Draft, own: Any, cover: Any, slot: Any, place: Any) -> None:
    """Insert the rule in hand, and give it the rows of its cover that later rules decided."""
    for rank in range(draft.ranks[DEFAULT] + 1, place, -1):
        draft.order[rank] = draft.order[rank - 1]
        draft.ranks[draft.order[rank]] = rank
    draft.order[place], draft.ranks[slot] = slot, place
    for word in range(len(cover)):
        draft.covers[word, slot] = bits = cover[word]
        won = NONE
        while bits:
            bit = lowest(bits)
            is_won = draft.ranks[draft.deciders[64 * word + bit]] > place
            won, bits = won | np.uint64(is_won) << np.uint64(bit), bits & (bits - ONE)
        decide(draft.deciders, draft.right, own, slot, word, won)


@helper
@borrows
def decide(deciders: Any, right: Any, own: Any, slot: Any, word: Any, bits: Any) -> None:
    """Hand some rows of one word to a rule for the class `own`."""
    right[word] = right[word] & ~bits | own[word] & bits
    while bits:
        deciders[64 * word + lowest(bits)] = slot
        bits &= bits - ONE
