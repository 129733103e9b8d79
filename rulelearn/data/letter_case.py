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


def _are_casual(words: list[str], key: str) -> bool:
    """Whether they differ only as people vary a word. A longer one may have one odd form."""
    usual = {key, key.upper(), key.title(), key.capitalize()}
    return len(set(map(_plain, words)) - usual) <= (len(key) > 4)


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
        is_one_form = len(set(map(_plain, words))) == 1
        is_casual = _are_casual(words, key) and (len(key) > 2 or are_answers)
        if len(words) > 1 and (is_one_form or is_casual):
            found[max(reversed(words), key=rows.__getitem__)] = tuple(words)
    return found


def as_rules_spell(
    column: Categories, known: Collection[Value], note: Callable[[str], None]
) -> Categories:
    """The column in the rules' own words, if it is written in another letter case throughout.

    Where its spellings are mixed they may mean different things, so they are only pointed out.
    """
    cells = [cell for cell in column.values if isinstance(cell, str)]
    if not (unknown := [cell for cell in cells if cell not in known]):
        return column
    words = sorted(word for word in known if isinstance(word, str))
    by_folded = {folded(w): w for w in words if len(w) > 2 or w.casefold() in _SHORT_ANSWERS}
    misses = {cell: by_folded[key] for cell in unknown if (key := folded(cell)) in by_folded}
    if not misses:
        return column
    cell, word = next(iter(misses.items()))
    is_recased = any(
        all(recase(c) == c for c in cells) and all(recase(w) == c for c, w in misses.items())
        for recase in (str.upper, str.lower, str.title, str.capitalize)
    )
    if is_recased and all(len(w) > 1 and _are_casual([w], folded(w)) for w in misses.values()):
        note(
            f"{column.name} is in another letter case than the rules, so {cell!r} was read as "
            f"{word!r}. An export would need the rules' own spelling."
        )
        return column.mapped(lambda value: misses.get(value, value))
    note(
        f"{column.name} holds {cell!r}, which is not the rules' {word!r}. "
        "Add it to their value sets if it means the same."
    )
    return column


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
