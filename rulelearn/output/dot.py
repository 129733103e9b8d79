"""A tree in Graphviz's DOT language."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator

from rulelearn.language.trees import Tree
from rulelearn.output.labels import figure, label
from rulelearn.output.palette import tint
from rulelearn.output.sketch import MOST_SHARES, Sketch, Spot, sketch

_PIECE = 1000
"""Graphviz cannot read one string of over 16 kB, but it joins `"a" + "b"`."""

_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;", "\n": "\\n"})

_STYLE = (
    'graph [fontname="Helvetica", fontsize=11, ordering=out];',
    'node [fontname="Helvetica", fontsize=12, shape=box, style="rounded,filled", fillcolor=white];',
    'edge [fontname="Helvetica", fontsize=11, color="#8793a3"];',
)


def to_dot(tree: Tree) -> str:
    """Every node of the tree, with its rows by class."""
    drawn = sketch(tree, most_nodes=len(tree.nodes))
    caption = [f"label={_quoted(note)};" for note in drawn.notes]
    statements = [line for spot in drawn.spots for line in _statements(spot, drawn)]
    return "\n  ".join(["digraph tree {", *_STYLE, *caption, *statements]) + "\n}"


def _statements(spot: Spot, drawn: Sketch) -> Iterator[str]:
    question = spot.question
    classes = _classes(spot) if drawn.colours and len(+spot.counts) > 1 else ""
    text = "\n".join(filter(None, [spot.ending or question, spot.tally, classes]))
    colour = drawn.colour(spot)
    fill = f', fillcolor="{tint(colour)}"' if spot.node.conclusion else ""
    yield f'n{spot.index} [label={_quoted(text)}, color="{colour}"{fill}];'
    for child in spot.children:
        answer = textwrap.fill(child.answer(question), 50, break_on_hyphens=False)
        yield f"n{spot.index} -> n{child.index} [label={_quoted(answer)}];"


def _classes(spot: Spot) -> str:
    largest = (+spot.counts).most_common()
    listed = [f"{label(value)}: {figure(count)}" for value, count in largest[:MOST_SHARES]]
    return "\n".join(listed) + "\n…" * (len(largest) > MOST_SHARES)


def _quoted(text: str) -> str:
    """In a label Graphviz expands `\\N` and `&amp;`, so both marks are escaped."""
    pieces = (text[start : start + _PIECE] for start in range(0, len(text) or 1, _PIECE))
    return " + ".join(f'"{piece.translate(_ESCAPES)}"' for piece in pieces)
