"""Which arguments have one type, and which hold identifiers, judged by their values."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from rulelearn.data.facts import Predicate
from rulelearn.data.rows import Codes, marked
from rulelearn.engine.datalog.relations import Floats, Mask

if TYPE_CHECKING:
    from rulelearn.learners.relational.schema import Schema

FEW = 12
"""Up to this many whole numbers look like a scale, or like codes for categories."""

SMALL = 20
"""Up to this many values, an argument's range says nothing about its type."""


class Argument(NamedTuple):
    predicate: Predicate
    position: int


class Overlaps:
    """How the value sets of every two arguments lie to each other, and what follows from it.

    Each array has an entry for each argument, or for each pair of them.
    """

    def __init__(self, schema: Schema) -> None:
        self._schema, arguments = schema, schema.arguments
        codes = [schema.values(argument).codes for argument in arguments]
        scales = [np.sort(x[~np.isnan(x)]) for x in (schema.quantities[c] for c in codes)]
        self._size = np.array([len(values) for values in codes])
        self.low = np.array([scale[0] if len(scale) else math.inf for scale in scales])
        self.high = np.array([scale[-1] if len(scale) else -math.inf for scale in scales])
        self._is_whole = np.array([not (scale % 1).any() for scale in scales])
        self._is_background = np.array([a.predicate != schema.target for a in arguments])
        self._is_unary = self._is_background & [a.predicate.arity == 1 for a in arguments]
        self._is_first = self._is_background & [a.position == 0 for a in arguments]
        self._subject = arguments.index(Argument(schema.target, 0))
        self._common, common_words = _shared(codes, np.isnan(schema.quantities))
        self._like_range = self._range_likeness(scales)

        share_words = common_words * 20 >= np.minimum.outer(self._size, self._size)
        share_numbers = self._share_numbers(self._common - common_words)
        self._is_attribute = np.array([_is_attribute(schema, argument) for argument in arguments])
        self._are_kin = self._kin_of_subject(share_numbers)
        kin = np.logical_and.outer(self._are_kin, self._are_kin)
        self.fit = self._fit(share_words, share_numbers) | kin
        is_numeric = np.array([len(scale) for scale in scales]) * 4 >= self._size * 3
        is_numeric &= [argument.predicate.name not in schema.categorical for argument in arguments]
        self.is_ordered: Mask = is_numeric & ~self._are_identifiers()
        of_one_kind = np.equal.outer(self.is_ordered, self.is_ordered)
        self._one_type = (
            share_words | kin | (share_numbers & of_one_kind & (self._like_range >= 0.7))
        )
        is_owner = self._is_first & ~self._is_unary & (self._size * 2 > self._size[self._subject])
        self.is_subject: Mask = self.fit[self._subject] & is_owner
        self.is_subject[self._subject] = True

    def _range_likeness(self, scales: list[Floats]) -> Floats:
        """The lesser of the shares of one's values that lie within the range of the other's."""
        inside = [s.searchsorted(self.high, "right") - s.searchsorted(self.low) for s in scales]
        shares = np.maximum(inside, 0) / self._size[:, None]
        return np.minimum(shares, shares.T)  # type: ignore[no-any-return]

    def _share_numbers(self, common: Codes) -> Mask:
        smaller = np.minimum.outer(self._size, self._size)
        are_alike = np.equal.outer(self._is_whole, self._is_whole) | (smaller <= FEW)
        return are_alike & (common * (10 if self._schema.is_loose else 3) >= smaller)  # type: ignore[no-any-return]

    def _kin_of_subject(self, share_numbers: Mask) -> Mask:
        """In a small world ranges say nothing, so overlaps alone tell who the individuals are."""
        is_scale = self._is_attribute & ((self._size <= 5) | self._schema.is_loose)
        may_be = self._is_whole & (self._size <= SMALL) & ~is_scale
        kin = _reached(self._subject, share_numbers & np.logical_and.outer(may_be, may_be))
        return kin & (kin & self._is_first & ~self._is_unary).any()  # type: ignore[no-any-return]

    def _fit(self, share_words: Mask, share_numbers: Mask) -> Mask:
        """Whether one variable may fill both. A unary predicate picks out part of any range."""
        smaller, larger = (pick.outer(self._size, self._size) for pick in (np.minimum, np.maximum))
        picks_out = np.logical_or.outer(self._is_unary, self._is_unary)
        range_says_nothing = (larger <= SMALL) | picks_out & (
            (larger <= 2 * SMALL) | (smaller > FEW)
        )
        is_likely = range_says_nothing | self._schema.is_loose | (self._like_range >= 0.3)
        fit, subject = share_words | share_numbers & is_likely, self._subject
        if not (fit[subject] & self._is_background).any():
            fit[subject] = fit[:, subject] = share_numbers[subject] | share_words[subject]
        return fit  # type: ignore[no-any-return]

    def _are_identifiers(self) -> Mask:
        """Whole numbers that facts are about, or that look drawn from such.

        An attribute, such as an age, must span nearly the same range to be taken for one.
        """
        schema, size = self._schema, self._size
        is_key = self._is_first & self._is_whole
        is_telling = is_key & ((size > FEW) | ~self._is_unary & self.fit[self._subject])
        needed = np.where(
            self._is_attribute, math.inf if schema.is_loose else 0.85, 0.4 * self._is_background
        )
        drawn = (
            self.fit & (self._like_range >= needed[:, None]) & (self._common * 2 >= size[:, None])
        )
        np.fill_diagonal(drawn, False)
        is_drawn = (drawn & is_telling).any(axis=1)
        return self._is_whole & (is_key & ~self._is_unary | is_drawn | self._are_kin)  # type: ignore[no-any-return]

    def groups(self) -> list[list[int]]:
        """The arguments of each type: the connected parts of the graph of likeness."""
        groups, left = [], np.ones(len(self._size), bool)
        while left.any():
            group = _reached(int(left.argmax()), self._one_type)
            groups.append(group.nonzero()[0].tolist())
            left &= ~group
        return groups


def _reached(start: int, joined: Mask) -> Mask:
    found = np.arange(len(joined)) == start
    while ((grown := found | joined[found].any(axis=0)) != found).any():
        found = grown
    return found  # type: ignore[no-any-return]


def _shared(codes: list[Codes], is_word: Mask) -> tuple[Codes, Codes]:
    """For every two sets of codes, how many they share, and how many of those are not numbers."""

    def packed(members: Codes) -> Codes:
        return np.packbits(marked(members, -(-len(is_word) // 64) * 64)).view(np.uint64)

    sets, words = np.array([packed(members) for members in codes]), packed(is_word.nonzero()[0])
    common = [np.bitwise_count(sets & row).sum(axis=1, dtype=int) for row in sets]
    in_words = [np.bitwise_count(sets & (row & words)).sum(axis=1, dtype=int) for row in sets]
    return np.array(common), np.array(in_words)


def _is_attribute(schema: Schema, argument: Argument) -> bool:
    """Whether the other arguments decide this one, as a person does an age, and it recurs."""
    predicate, position = argument
    if position == 0 or predicate == schema.target:
        return False
    others = tuple(i for i in range(predicate.arity) if i != position)
    recurs = not schema.is_functional(predicate, (position,))
    return recurs and schema.is_functional(predicate, others)
