"""The colours of classes."""

from __future__ import annotations

import colorsys
from collections.abc import Iterable

from rulelearn.language.terms import Value, sort_key

NEUTRAL = "#8793a3"

_FIRST = ("#2f74c0", "#e8892b", "#1f9e89", "#c8508f", "#7a62c4", "#b89b1c", "#5bb0dc", "#96603d")
"""Blue and orange lead, since nearly everyone can tell them apart."""

_GOLDEN_TURN = 0.381966


def colours(classes: Iterable[Value]) -> dict[Value, str]:
    """The classes in order, each with its colour as `#rrggbb`."""
    ordered = sorted(set(classes), key=sort_key)
    return {value: _colour(place) for place, value in enumerate(ordered)}


def _colour(place: int) -> str:
    if place < len(_FIRST):
        return _FIRST[place]
    channels = colorsys.hls_to_rgb(place * _GOLDEN_TURN % 1, (0.36, 0.48, 0.62)[place % 3], 0.5)
    return "#" + bytes(round(255 * channel) for channel in channels).hex()


def tint(colour: str) -> str:
    """A pale version, to go behind dark text."""
    channels = bytes.fromhex(colour[1:])
    return "#" + bytes(round(255 - (255 - channel) * 0.14) for channel in channels).hex()
