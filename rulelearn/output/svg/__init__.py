"""A tree as an SVG picture, drawn with no other program."""

from __future__ import annotations

from rulelearn.language.trees import Tree
from rulelearn.output.labels import clipped, label
from rulelearn.output.sketch import Sketch, sketch
from rulelearn.output.svg.outline import outline
from rulelearn.output.svg.shapes import FONTS, INK, SMALL, Drawing, Text, box, element
from rulelearn.output.svg.top_down import top_down

MOST_NODES = 5000
WIDEST = 1400
"""The pixels past which a tree drawn from the top down no longer fits a screen or a page."""

_MOST_TOP_DOWN = 80
_MOST_KEYS = 100
_MARGIN, _LINE = 20, 20


def to_svg(tree: Tree, most_nodes: int = MOST_NODES) -> str:
    """A small tree from the top down, and a large one as an outline, a line for each branch."""
    drawn = sketch(tree, most_nodes)
    body = _body(drawn)
    parts = [_legend(drawn, max(body.width, 360)), body, _notes(drawn)]
    groups, top = [], _MARGIN
    for part in (part for part in parts if part.height):
        shapes = "\n".join(["", *part.shapes, ""])
        groups.append(element("g", shapes, transform=f"translate({_MARGIN} {top})"))
        top += round(part.height) + 16
    width, height = round(max(part.width for part in parts)) + 2 * _MARGIN, top + _MARGIN - 16
    paper = element("rect", width=width, height=height, fill="#fff")
    return element(
        "svg",
        "\n".join(["", paper, *groups, ""]),
        xmlns="http://www.w3.org/2000/svg",
        width=width,
        height=height,
        viewBox=f"0 0 {width} {height}",
        font_family=FONTS,
        fill=INK,
        role="img",
        aria_label=f"Decision tree for {drawn.target}",
    )


def _body(drawn: Sketch) -> Drawing:
    is_small = len(drawn.spots) <= _MOST_TOP_DOWN and not drawn.spots[0].left_out
    if is_small and (drawing := top_down(drawn)).width <= WIDEST:
        return drawing
    return outline(drawn)


def _legend(drawn: Sketch, room: float) -> Drawing:
    heading = Text(clipped(drawn.target, 100), bold=True)
    shapes, x, y, width = [heading.at(0, 12)], heading.width + 16, 12, heading.width
    for value, colour in list(drawn.colours.items())[:_MOST_KEYS]:
        name = Text(clipped(label(value), 60))
        if x + name.width + 15 > room:
            x, y = 0, y + _LINE
        shapes += [box(x, y - 10, 11, 11, rx=2, fill=colour), name.at(x + 15, y)]
        width = max(width, x + 15 + name.width)
        x += name.width + 27
    return Drawing(shapes, width, y + 4)


def _notes(drawn: Sketch) -> Drawing:
    unlisted = [f"The key names {_MOST_KEYS} of {len(drawn.colours):,} classes."]
    notes = drawn.notes + unlisted * (len(drawn.colours) > _MOST_KEYS)
    lines = [Text(clipped(note, 160), SMALL, is_muted=True) for note in notes]
    shapes = [line.at(0, 10 + 16 * place) for place, line in enumerate(lines)]
    return Drawing(shapes, max((line.width for line in lines), default=0), 16 * len(lines))
