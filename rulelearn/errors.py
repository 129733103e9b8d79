"""The one error that bad input raises."""

from __future__ import annotations

import re
from collections.abc import Iterable


class RulelearnError(ValueError):
    """Input that cannot be used. The message gives the place, the cause and the cure."""

    def __init__(self, message: str, source: str = "", line: int | None = None) -> None:
        place = ", ".join(filter(None, [source, f"line {line}" if line else ""]))
        text = f"{place}: {message}" if place else message
        # A database's URL may have been given in place of any path.
        super().__init__(re.sub(r"(\w:/+[^:/@\s]*:)\S+(?=@)|(password=)\S+", r"\1\2***", text))


def listing(names: Iterable[object], most: int = 8) -> str:
    """The first few names, for a message."""
    words = [str(name) for name in names]
    rest = f" and {len(words) - most} more" if len(words) > most else ""
    return ", ".join(words[:most]) + rest


def counted(count: int, noun: str) -> str:
    """`1 row`, `1,200 rows`, `2 classes`."""
    return f"{count:,} {noun}" + ("es" if noun.endswith("s") else "s") * (count != 1)


def suggestion(name: str, known: Iterable[str]) -> str:
    """The cure for an unknown name: the nearest known one, or else the choices."""
    from difflib import get_close_matches

    choices = list(known)
    by_folded = {choice.casefold(): choice for choice in choices}
    if nearest := get_close_matches(name.casefold(), by_folded, n=1):
        return f"Did you mean {by_folded[nearest[0]]!r}?"
    return f"Choose from: {listing(choices, 12)}."
