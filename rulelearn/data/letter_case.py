"""Spellings of one word, such as `Yes`, `yes` and `YES`."""

from __future__ import annotations

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace

from rulelearn.data.table import Categories
from rulelearn.errors import listing
from rulelearn.language.conditions import (
    Comparison,
    Condition,
    Conjunction,
    Membership,
    Or,
    Score,
    one_of,
)
from rulelearn.language.terms import Column, Value

Spellings = Mapping[Value, tuple[Value, ...]]
"""For the usual spelling of a word, all its spellings."""

_SHORT_ANSWERS = {"y", "n", "t", "f", "m", "no", "ok", "on", "ja", "si"}


def _plain(word: str) -> str:
    """The word without what typing adds: full-width forms, spare spaces, a final stop."""
    text = " ".join(unicodedata.normalize("NFKC", word).split())
    return text[:-1] if text.endswith(".") and len(text) > 2 else text


def folded(word: str) -> str:
    """What all the spellings of a word have in common."""
    return _plain(word).casefold()


def spellings(column: Categories) -> Spellings:
    """The words that occur in more than one spelling.

    Case may carry the meaning in codes (`AA`, `Aa`, `aa`), so words of one or two letters and
    mixed forms such as `AaBb` are kept apart, unless they are answers such as `y` and `no`.
    """
    groups: dict[str, list[str]] = defaultdict(list)
    for value in column.values:
        if isinstance(value, str):
            groups[folded(value)].append(value)
    if all(len(words) == 1 for words in groups.values()):
        return {}
    are_answers = all(len(key) > 2 or key in _SHORT_ANSWERS for key in groups)
    rows = dict(zip(column.values, column.counts().tolist(), strict=True))
    found: dict[Value, tuple[Value, ...]] = {}
    for key, words in groups.items():
        forms = set(map(_plain, words))
        is_casual = len(forms - {key, key.upper(), key.title(), key.capitalize()}) <= (len(key) > 4)
        if len(words) > 1 and (len(forms) == 1 or (is_casual and (len(key) > 2 or are_answers))):
            found[max(reversed(words), key=rows.__getitem__)] = tuple(words)
    return found


def near_misses(column: Categories, known: Collection[Value]) -> list[tuple[str, str]]:
    """The cells that are none of the known words but another spelling of one, with that word."""
    by_folded = {folded(word): word for word in known if isinstance(word, str) and len(word) > 2}
    unknown = (word for word in column.values if isinstance(word, str) and word not in known)
    return [(word, by_folded[folded(word)]) for word in unknown if folded(word) in by_folded]


def unified(column: Categories, found: Spellings) -> Categories:
    """The column with each word in its usual spelling."""
    usual = {word: chosen for chosen, words in found.items() for word in words}
    return column.mapped(lambda value: usual.get(value, value)) if usual else column


def merged_classes(column: Categories, note: Callable[[str], None]) -> Categories:
    """A target with one class for each word, in the spelling that the data uses most."""
    column = column.mapped(lambda value: None if str(value).strip() in ("", "?") else value)
    found = spellings(column)
    for usual, words in found.items():
        note(f"Took {listing(map(repr, words))} as one class, {usual!r}.")
    return unified(column, found)


def respelt(conditions: Conjunction, by_column: Mapping[str, Spellings]) -> Conjunction:
    """Tests on usual spellings as tests on all of them."""
    return tuple(_respelt(condition, by_column) for condition in conditions)


def _respelt(condition: Condition, by_column: Mapping[str, Spellings]) -> Condition:
    match condition:
        case Comparison(Column(name), "=" | "!=" as operator, str() as value) if name in by_column:
            values: tuple[Value, ...] = (value,)
            negated = operator == "!="
        case Membership(Column(name), values, negated) if name in by_column:
            pass
        case Score(votes):
            return replace(condition, votes=tuple((_respelt(t, by_column), w) for t, w in votes))
        case Or(branches):
            return Or(tuple(respelt(branch, by_column) for branch in branches))
        case _:
            return condition
    words = (word for value in values for word in by_column[name].get(value, (value,)))
    return one_of(Column(name), words, negated, condition.or_missing)
