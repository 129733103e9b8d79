"""A tree as an indented outline. It grows downwards, so its text keeps its size on any page."""

from __future__ import annotations

from rulelearn.output.labels import clipped
from rulelearn.output.sketch import Sketch, Spot
from rulelearn.output.svg.shapes import (
    SMALL,
    Drawing,
    Text,
    bar,
    box,
    element,
    group,
    line,
    wrapped,
)

_ROW, _LINE, _INDENT, _BAR = 24, 17, 24, 56


def outline(drawn: Sketch) -> Drawing:
    shapes, middles = [], {}
    width, y = 0.0, 0.0
    for spot in drawn.spots:
        middles[spot] = y + _ROW / 2
        row = _row(spot, drawn, _INDENT * spot.depth, middles[spot])
        shapes.append(group(spot, drawn, row.shapes))
        width, y = max(width, row.width), y + row.height
    connectors = [_connector(spot, middles) for spot in drawn.spots if spot.children]
    return Drawing(connectors + shapes, width, y)


def _connector(spot: Spot, middles: dict[Spot, float]) -> str:
    x = _INDENT * spot.depth + 7
    twigs = (step for child in spot.children for step in ("M", x, middles[child], "h", _INDENT - 7))
    return line("M", x, middles[spot], "V", middles[spot.children[-1]], *twigs)


def _row(spot: Spot, drawn: Sketch, x: float, y: float) -> Drawing:
    """The class shares, or without counts a mark; then the test, the class and the rows."""
    shapes = bar(spot, drawn, x, y - 5, _BAR, 10) if drawn.colours else []
    left = x + 8 + (_BAR if shapes else 14)
    shapes = shapes or [box(x, y - 5, 14, 10, rx=2, fill=drawn.colour(spot))]
    lines = [[Text(words)] for words in wrapped(spot.test, 44) or ["all rows"]]
    if spot.ending:
        ending = Text(clipped(spot.ending, 100), bold=bool(spot.node.conclusion))
        lines[-1] += [Text(" → ", is_muted=True), ending]
    if spot.tally:
        lines[-1].append(Text(f" ({spot.tally})", SMALL, is_muted=True))
    for place, texts in enumerate(lines):
        spans = "".join(text.span() for text in texts)
        shapes.append(element("text", spans, x=left, y=y + 4.5 + _LINE * place))
    width = max(sum(text.width for text in texts) for texts in lines)
    return Drawing(shapes, left + width, _ROW + _LINE * (len(lines) - 1))
