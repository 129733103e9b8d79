"""SVG elements, and how wide a line of text will be in a font that we cannot measure."""

from __future__ import annotations

import textwrap
import unicodedata
from dataclasses import dataclass
from functools import cache
from html import escape
from typing import NamedTuple

from rulelearn.output.labels import figure, label, percent
from rulelearn.output.sketch import MOST_SHARES, Sketch, Spot, shares

FONTS = (
    "Helvetica, Arial, 'Liberation Sans', 'PingFang SC', 'Microsoft YaHei', "
    "'Noto Sans CJK SC', sans-serif"
)
INK, MUTED, LINE = "#1c2633", "#5d6b7c", "#b4bdc9"
NORMAL, SMALL = 13, 11

_WIDTHS = {" !',./:;I[\\]fijlt|()": 0.32, 'r-"`{}*': 0.39, "mMW@%wжмфшщыюЖМФШЩЫЮæœÆŒ—…→": 1.02}
"""In ems, a little over those of Arial."""


class Drawing(NamedTuple):
    """Elements that lie between (0, 0) and (width, height)."""

    shapes: list[str]
    width: float
    height: float


def element(name: str, markup: str = "", /, **attributes: str | float) -> str:
    """An element around markup. An attribute's `_` is written `-`."""
    listed = "".join(
        f' {key.replace("_", "-")}="{_attribute(value)}"' for key, value in attributes.items()
    )
    return f"<{name}{listed}>{markup}</{name}>" if markup else f"<{name}{listed}/>"


def _attribute(value: str | float) -> str:
    return escape(value) if isinstance(value, str) else f"{value:.1f}".removesuffix(".0")


@dataclass(frozen=True)
class Text:
    """One line of text."""

    words: str
    size: int = NORMAL
    bold: bool = False
    is_muted: bool = False

    @property
    def width(self) -> float:
        return self.size * sum(map(_ems, self.words)) * (1.1 if self.bold else 1)

    def at(self, x: float, baseline: float, **attributes: str) -> str:
        return self._as("text", x=x, y=baseline, **attributes)

    def span(self) -> str:
        return self._as("tspan")

    def _as(self, name: str, **attributes: str | float) -> str:
        style = {"font_weight": "bold"} if self.bold else {}
        style |= {"fill": MUTED} if self.is_muted else {}
        words = escape(self.words, quote=False)
        return element(name, words, **attributes, font_size=self.size, **style)


@cache
def _ems(character: str) -> float:
    for characters, width in _WIDTHS.items():
        if character in characters:
            return width
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    if unicodedata.east_asian_width(character) in "WF":
        return 1.3 if unicodedata.category(character) == "So" else 1.02
    if character < "\u0530":  # Latin, Greek and Cyrillic
        return 0.76 if character.isupper() else 0.58
    return 0.62 if character in "≤≥≠" else 1.1


def wrapped(words: str, ems: float, most_lines: int = 6) -> list[str]:
    """Lines of about this width, broken at spaces unless a word is twice as long."""
    letters = int(ems * len(words) / max(sum(map(_ems, words)), 1))
    if len(words) <= letters:
        return [words] if words else []
    is_unbroken = max(map(len, words.split(" "))) > 2 * letters
    return textwrap.wrap(
        words,
        letters,
        max_lines=most_lines,
        placeholder=" …",
        break_long_words=is_unbroken,
        break_on_hyphens=False,
    )


def box(x: float, y: float, width: float, height: float, **style: str | float) -> str:
    return element("rect", x=x, y=y, width=width, height=height, **style)


def line(*steps: str | float) -> str:
    """A connector, from the commands and numbers of an SVG path."""
    path = " ".join(map(_attribute, steps))
    return element("path", d=path, fill="none", stroke=LINE, stroke_width=1.2)


def bar(spot: Spot, drawn: Sketch, x: float, y: float, width: float, height: float) -> list[str]:
    """The node's classes side by side, each as wide as its share."""
    pieces = []
    for colour, share in shares(spot.counts, drawn.colours):
        pieces.append(box(x, y, width * share, height, fill=colour))
        x += width * share
    return pieces


def group(spot: Spot, drawn: Sketch, shapes: list[str]) -> str:
    """A node's shapes, with a tooltip that holds its whole text and its counts."""
    rows = spot.counts.total()
    largest = (+spot.counts).most_common(MOST_SHARES) if drawn.colours else []
    classes = [f"{label(value)}: {figure(n)} ({percent(n / rows)})" for value, n in largest]
    tip = "\n".join(filter(None, [spot.test, spot.ending, *classes]))
    title = element("title", escape(tip, quote=False)) if tip else ""
    return element("g", title + "".join(shapes), **{"class": "node"})
