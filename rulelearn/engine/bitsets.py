"""Sets of rows as bits, 64 to a word. The helpers run inside kernels, compiled or not."""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from rulelearn.engine.compiling import helper

Bits: TypeAlias = NDArray[np.uint64]
"""Row `i` is bit `i % 64` of word `i // 64`, along the last axis."""

# Numba turns an unsigned word into a float when it meets a plain integer, so constants are words.
NONE, ONE, ALL = np.uint64(0), np.uint64(1), np.uint64(2**64 - 1)
_PAIRS, _NIBBLES, _BYTES, _ONES = (ALL // np.uint64(part) for part in (3, 5, 17, 255))


def pack(members: NDArray[np.bool_]) -> Bits:
    """The bits of a mask over rows, or of each mask in a stack."""
    *stack, rows = members.shape
    packed = np.zeros((*stack, -(-rows // 64) * 8), np.uint8)
    packed[..., : -(-rows // 8)] = np.packbits(members, axis=-1, bitorder="little")
    return packed.view("<u8")


def rows_of(bits: Bits) -> NDArray[np.intp]:
    """The numbers of the rows in a set, in order."""
    words = np.flatnonzero(bits)
    places = np.flatnonzero(np.unpackbits(bits[words].view(np.uint8), bitorder="little"))
    return np.asarray(64 * words[places >> 6] + (places & 63))


@helper
def count(word: Any) -> Any:
    """How many bits are set. LLVM knows this idiom, and makes it one instruction.

    The product overflows by design: uncompiled, call it under `np.errstate(over="ignore")`.
    """
    word = word - ((word >> ONE) & _PAIRS)
    word = (word & _NIBBLES) + ((word >> np.uint64(2)) & _NIBBLES)
    word = (word + (word >> np.uint64(4))) & _BYTES
    return np.int64((word * _ONES) >> np.uint64(56))


@helper
def lowest(word: Any) -> Any:
    """The place of the lowest set bit of a word that has one."""
    return count((word - ONE) & ~word)
