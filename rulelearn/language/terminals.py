"""A grammar's terminals as regular expressions, for readers that must not wait for lark."""

from __future__ import annotations

import re
from functools import cache
from importlib.resources import files

_DEFINITION = re.compile(r"^([A-Z_]+)(?:\.\d+)?: (.*)$", re.MULTILINE)
_PIECE = re.compile(r"/((?:[^/\\]|\\.)+)/|([A-Z_]+)|(\S)")


@cache
def _definitions(grammar: str) -> dict[str, str]:
    text = files("rulelearn.grammars").joinpath(grammar).read_text(encoding="utf-8")
    return dict(_DEFINITION.findall(text))


def terminal(grammar: str, name: str) -> str:
    """The pattern of a terminal that is made of patterns without flags and of other terminals."""
    pieces = (
        f"(?:{pattern})" if pattern else terminal(grammar, other) if other else mark
        for pattern, other, mark in _PIECE.findall(_definitions(grammar)[name])
    )
    return "(?:" + "".join("(?:" if piece == "(" else piece for piece in pieces) + ")"
