"""Which facts hold of a pair of values, looked up for many pairs at once."""

from __future__ import annotations

import numpy as np

from rulelearn.data.rows import Codes, distinct, marked
from rulelearn.language.conditions import Atom, Not
from rulelearn.learners.relational.scoring import Prices

MOST_DENSE_BYTES = 1 << 21
"""Up to this size the table has a row for every pair, and past it only for those in facts."""

SIEVE = 1_048_573


class PairTests:
    """For a pair of values, a bit for each atom that holds of it and one for each that does not.

    Values are given by their ranks, and the last rank of each side is that of an absent value.
    """

    def __init__(
        self,
        atoms: list[Atom],
        pairs: list[tuple[Codes, Codes]],
        sizes: tuple[int, int],
        prices: Prices,
    ) -> None:
        self._sizes = sizes
        keys = [self._keys_of(*pair) for pair in pairs]
        tests = [(condition,) for atom in atoms for condition in (atom, Not(atom))]
        width = -(-len(tests) // 8)
        self.test = tests.__getitem__
        self.prices = np.full(8 * width, np.inf)
        self.prices[: len(tests)] = list(map(prices, tests))
        self._is_dense = sizes[0] * sizes[1] * width <= MOST_DENSE_BYTES
        self._keys = np.zeros(0, int) if self._is_dense else distinct(np.concatenate(keys))
        rows = sizes[0] * sizes[1] if self._is_dense else len(self._keys) + 2
        self._bits = np.full((rows, width), 0b01010101, np.uint8)
        for number, found in enumerate(keys):
            places = found if self._is_dense else self._keys.searchsorted(np.sort(found))
            self._bits[places, number // 4] ^= 0b11000000 >> number % 4 * 2
        if self._is_dense:
            grid = self._bits.reshape(*sizes, width)
            grid[-1] = grid[:, -1] = 0
        else:
            self._bits[-1] = 0
            # Few pairs are facts, so a table of the keys' remainders spares most of the searches.
            self._may_hold = marked(self._keys % SIEVE, SIEVE)

    def _keys_of(self, left: Codes, right: Codes) -> Codes:
        return np.multiply(left, self._sizes[1], dtype=np.int64) + right

    def bits(self, left: Codes, right: Codes) -> Codes:
        """The bits of each pair, from matrices of ranks with a column for each pairing."""
        rows = keys = self._keys_of(left, right).ravel()
        if not self._is_dense:
            is_absent = (left == self._sizes[0] - 1) | (right == self._sizes[1] - 1)
            rows = is_absent.ravel() + len(self._keys)
            likely = self._may_hold.take(keys % SIEVE).nonzero()[0]
            places = self._keys.searchsorted(keys[likely])
            found = self._keys.take(places, mode="clip") == keys[likely]
            rows[likely[found]] = places[found]
        return self._bits.take(rows, axis=0).reshape(len(left), -1)
