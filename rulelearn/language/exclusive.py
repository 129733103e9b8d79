"""An ordered list of rules as rules that hold in any order."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from rulelearn.errors import RulelearnError
from rulelearn.language.conditions import Conjunction, Or
from rulelearn.language.merging import Allowed, Region, conditions_of, narrowed
from rulelearn.language.rivals import earlier_rivals
from rulelearn.language.rules import Rule

MOST_CONJUNCTIONS = 20_000
MOST_FOR_ONE_RULE = 500


def alternatives(conditions: Conjunction) -> list[Conjunction]:
    """The conjunctions without OR that together mean the same."""
    found: list[Conjunction] = [()]
    for condition in conditions:
        if isinstance(condition, Or):
            choices = [c for branch in condition.branches for c in alternatives(branch)]
        else:
            choices = [(condition,)]
        check_size(len(found) * len(choices), MOST_CONJUNCTIONS)
        found = [start + choice for start in found for choice in choices]
    return found


def check_size(conjunctions: int, most: int) -> None:
    if conjunctions > most:
        raise RulelearnError(
            f"without their order, these rules pass the limit of {MOST_CONJUNCTIONS:,} "
            f"conjunctions, or of {MOST_FOR_ONE_RULE} for one rule. Keep them as an ordered "
            "list, or learn fewer with --max-rules."
        )


def exclusive(rules: tuple[Rule, ...]) -> list[Rule]:
    """Conjunctive rules of which only those with one conclusion overlap.

    Each row gets the conclusion that the first rule to hold would give it.
    """
    check_size(len(rules), MOST_CONJUNCTIONS)
    regions = [
        (region, rule.conclusion)
        for rule in rules
        for conditions in alternatives(rule.conditions)
        if (region := narrowed({}, conditions)) is not None
    ]
    found = []
    for (region, conclusion), rivals in zip(regions, earlier_rivals(regions), strict=True):
        pieces = [region]
        for rival in rivals:
            pieces = _without(pieces, rival)
        found += [Rule(conditions_of(piece), conclusion) for piece in pieces]
        check_size(len(found), MOST_CONJUNCTIONS)
    return found


def _without(pieces: list[Region], rival: Region) -> list[Region]:
    kept = [piece for piece in pieces if not _overlap(piece, rival)]
    cut = [part for piece in pieces if _overlap(piece, rival) for part in _parts(piece, rival)]
    for part in sorted(cut, key=len):
        if not any(_inside(part, other) for other in kept):
            kept.append(part)
            check_size(len(kept), MOST_FOR_ONE_RULE)
    return kept


def _parts(piece: Region, rival: Region) -> Iterator[Region]:
    """What is left of a piece where one of the rival's tests fails."""
    for key, allowed in rival.items():
        for rest in allowed.complement():
            if isinstance(key, tuple):  # A score is never missing.
                rest = replace(rest, missing=False)
            if both := piece.get(key, Allowed()) & rest:
                yield piece | {key: both}


def _overlap(first: Region, second: Region) -> bool:
    return all(first[key] & second[key] for key in first.keys() & second.keys())


def _inside(inner: Region, outer: Region) -> bool:
    return outer.keys() <= inner.keys() and all(inner[k] & outer[k] == inner[k] for k in outer)
