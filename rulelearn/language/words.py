"""How single values and names are spelt: reading a word, and quoting what is not a plain one."""

from __future__ import annotations

import math
import re
import unicodedata
from datetime import date
from functools import lru_cache

KEYWORDS = frozenset(["if", "then", "else", "and", "or", "not", "in", "is", "missing", "null"])

NUMBER = r"[-+−]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+−]?[0-9]+)?"
PADDED = r"[-+−]?0[0-9].*"
"""A leading zero, as in `007`, marks a code."""

MOST_DIGITS = 300

_NUMBER = re.compile(f"(?!{PADDED}){NUMBER}")
_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
_ESCAPE = re.compile(r"""\\(u[0-9a-fA-F]{4}|U00(?:0[0-9a-fA-F]|10)[0-9a-fA-F]{4}|[nrt\\"`])""")
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t"}
_ESCAPES = {"\\": "\\\\"} | {control: f"\\{letter}" for letter, control in _CONTROLS.items()}


def read_number(word: str) -> int | float | None:
    """The value of a word spelt as `NUMBER`, or None when a float cannot hold it."""
    word = word.replace("−", "-")
    if word.lstrip("+-").isdigit():
        return int(word) if len(word) <= MOST_DIGITS else None
    return number if math.isfinite(number := float(word)) else None


def read_value(word: str) -> str | int | float | date:
    """A bare word as a number or an ISO date where it is spelt as one, and else as text."""
    if word[:1] in "0123456789+-−.":
        if _NUMBER.fullmatch(word) and (number := read_number(word)) is not None:
            return number
        if _DATE.fullmatch(word):
            try:
                return date.fromisoformat(word)
            except ValueError:
                pass
    return word


def unquote(token: str) -> str:
    """The text between a token's quotes. Backslashes escape only in `"…"` and `` `…` ``."""

    def character(escape: re.Match[str]) -> str:
        code = escape[1]
        return chr(int(code[1:], 16)) if len(code) > 1 else _CONTROLS.get(code, code)

    return _ESCAPE.sub(character, token[1:-1]) if token[0] in '"`' else token[1:-1]


def quote(text: str, mark: str) -> str:
    """Text between marks, with whatever cannot be seen escaped."""

    def spelt(character: str) -> str:
        if character == mark:
            return "\\" + mark
        if character.isprintable() or character in _ESCAPES:
            return _ESCAPES.get(character, character)
        code = ord(character)
        return f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}"

    return mark + "".join(map(spelt, text)) + mark


@lru_cache(maxsize=65536)
def is_plain(word: str) -> bool:
    """Whether a word needs no quotes: letters of any script, then digits, `_` and inner hyphens."""
    return (
        (word[:1].isalpha() or word[:1] == "_")
        and word.casefold() not in KEYWORDS
        and word.upper().casefold() not in KEYWORDS
        and not word.endswith("-")
        and all(c in "_-" or c.isdecimal() or unicodedata.category(c)[0] in "LM" for c in word)
    )


def name_text(name: str) -> str:
    """A column's or a predicate's name as the language writes it."""
    return name if is_plain(name) else quote(name, "`")
