"""Ways of reaching memory that Numba lacks. `lowering.py` has their compiled forms."""

from __future__ import annotations

import ctypes
from typing import Any

AHEAD = 48
"""A loop that jumps about in a large array asks for what it will need so many turns later."""


def prefetch(array: Any, index: int) -> None:
    """Start to bring `array[index]` into the processor's cache. Uncompiled, there is no hurry.

    The array may be given by its address, as for `number_at`.
    """


def number_at(address: int, index: int) -> float:
    """An entry of the float64 array whose data start at `address`, and which the caller keeps.

    So a kernel can read any number of columns without a copy of them.
    """
    return ctypes.c_double.from_address(int(address) + 8 * int(index)).value


def byte_at(address: int, index: int) -> int:
    """The same for an int8 array."""
    return ctypes.c_int8.from_address(int(address) + int(index)).value
