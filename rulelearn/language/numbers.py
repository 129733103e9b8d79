"""Numbers as a person would write them."""

from __future__ import annotations

import math
from fractions import Fraction

LARGEST_WHOLE = 2**53
"""Up to here a float holds every whole number."""


def plain(number: float) -> int | float:
    """A Python number that prints without `.0` when it is whole."""
    number = float(number)
    return int(number) if number.is_integer() and abs(number) <= LARGEST_WHOLE else number


def threshold(low: float, high: float) -> int | float:
    """The shortest number in the middle half of a gap; always `low <= result < high`.

    Of several equally short ones it is the nearest to the middle: 2.43 and 2.61 give 2.5.
    """
    start, end = Fraction(repr(float(low))), Fraction(repr(float(high)))
    middle, reach = (start + end) / 2, (end - start) / 4
    unit = Fraction(10) ** (math.ceil(math.log10(max(abs(low), abs(high)))) + 1)
    while abs((shortest := round(middle / unit) * unit) - middle) > reach:
        unit /= 10
    # Between neighbouring floats the decimal may round up onto the far side.
    return plain(float(shortest) if float(shortest) < high else low)
