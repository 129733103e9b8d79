"""A tree as boxes from the top down, packed by their contours (Reingold and Tilford 1981)."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, zip_longest

from rulelearn.output.palette import tint
from rulelearn.output.sketch import Sketch, Spot
from rulelearn.output.svg.shapes import LINE, SMALL, Drawing, Text, bar, box, group, line, wrapped

_LINE, _PAD, _GAP, _BAR, _DROP = 16, 9, 12, 6, 14

Contour = list[tuple[float, float]]
"""How far a subtree reaches to the left and right of its root, on each of its levels."""


@dataclass(frozen=True)
class _Card:
    """A node's box, and above it the answer that leads there."""

    answer: list[Text]
    lines: list[Text]
    has_bar: bool

    @property
    def width(self) -> float:
        return max([56, *(text.width for text in self.lines)]) + 2 * _PAD

    @property
    def reach(self) -> float:
        return max([self.width, *(text.width for text in self.answer)]) / 2

    @property
    def height(self) -> float:
        return _LINE * len(self.lines) + (_BAR + 4) * self.has_bar + 14


def top_down(drawn: Sketch) -> Drawing:
    cards = _cards(drawn)
    centres, width = _centres(drawn.spots, cards)
    tops, answers, height = _levels(drawn.spots, cards)
    shapes = []
    for spot in drawn.spots:
        x, top, below = centres[spot], tops[spot.depth], spot.depth + 1
        for child in spot.children:
            fork = tops[below] - answers[below] - _DROP
            start = top + cards[spot].height
            shapes.append(line("M", x, start, "V", fork, "H", centres[child], "V", tops[below]))
        shapes.append(group(spot, drawn, list(_drawn(spot, cards[spot], drawn, x, top))))
    return Drawing(shapes, width, height)


def _cards(drawn: Sketch) -> dict[Spot, _Card]:
    questions = {spot.index: spot.question for spot in drawn.spots}
    cards = {}
    for spot in drawn.spots:
        answer = wrapped(spot.answer(questions.get(spot.node.parent, "")), 12)
        heading = wrapped(spot.ending or questions[spot.index], 14)
        lines = [Text(words, bold=True) for words in heading]
        lines += [Text(spot.tally, SMALL, is_muted=True)] if spot.tally else []
        has_bar = bool(drawn.colours and spot.counts.total())
        cards[spot] = _Card([Text(words, 12) for words in answer], lines, has_bar)
    return cards


def _centres(spots: list[Spot], cards: dict[Spot, _Card]) -> tuple[dict[Spot, float], float]:
    """Each node's middle, and the width of it all."""
    contours: dict[Spot, Contour] = {}
    offsets: dict[Spot, float] = {}
    for spot in reversed(spots):
        places, below = _packed([contours.pop(child) for child in spot.children])
        middle = places[-1] / 2 if places else 0
        offsets |= {c: place - middle for c, place in zip(spot.children, places, strict=True)}
        contours[spot] = [(-cards[spot].reach, cards[spot].reach), *_moved(below, -middle)]
    lefts, rights = zip(*contours[spots[0]], strict=True)
    centres = {spots[0]: -min(lefts)}
    for spot in spots:
        centres |= {child: centres[spot] + offsets[child] for child in spot.children}
    return centres, max(rights) - min(lefts)


def _packed(subtrees: list[Contour]) -> tuple[list[float], Contour]:
    """Subtrees side by side, as close as they go: the places of their roots, and their contour."""
    places: list[float] = []
    whole: Contour = []
    for contour in subtrees:
        clearances = (old[1] - new[0] + _GAP for old, new in zip(whole, contour, strict=False))
        places.append(max(clearances, default=0))
        levels = zip_longest(whole, _moved(contour, places[-1]))
        whole = [((old or new)[0], (new or old)[1]) for old, new in levels]
    return places, whole


def _moved(contour: Contour, by: float) -> Contour:
    return [(left + by, right + by) for left, right in contour]


def _levels(spots: list[Spot], cards: dict[Spot, _Card]) -> tuple[list[float], list[float], float]:
    """For each level, the top of its boxes and the height of its answers; and the whole height."""
    depths = range(max(spot.depth for spot in spots) + 1)
    levels = [[cards[spot] for spot in spots if spot.depth == depth] for depth in depths]
    answers = [max(_LINE * len(card.answer) for card in level) + 8.0 for level in levels]
    boxes = [max(card.height for card in level) for level in levels]
    steps = (height + 2 * _DROP + room for height, room in zip(boxes, answers[1:], strict=False))
    tops = list(accumulate(steps, initial=0.0))
    return tops, answers, tops[-1] + boxes[-1]


def _drawn(spot: Spot, card: _Card, drawn: Sketch, x: float, top: float) -> Iterator[str]:
    if card.answer:
        start = top - 8 - _LINE * len(card.answer)
        yield box(x - 2, start, 4, _LINE * len(card.answer), fill="#fff")
        yield from _centred(card.answer, x, start)
    colour, left = drawn.colour(spot), x - card.width / 2
    stroke, fill = (colour, tint(colour)) if spot.node.conclusion else (LINE, "#fff")
    yield box(left, top, card.width, card.height, rx=7, fill=fill, stroke=stroke)
    yield from _centred(card.lines, x, top + 7)
    if card.has_bar:
        y = top + card.height - _PAD - _BAR + 1
        yield from bar(spot, drawn, left + _PAD, y, card.width - 2 * _PAD, _BAR)


def _centred(lines: list[Text], x: float, top: float) -> Iterator[str]:
    for place, text in enumerate(lines):
        yield text.at(x, top + 12 + _LINE * place, text_anchor="middle")
