"""An ordered list of rules as rules that hold in any order."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from rulelearn.errors import RulelearnError
from rulelearn.language.conditions import Conjunction, Or
from rulelearn.language.merging import Allowed, Key, Region, conditions_of, narrowed
from rulelearn.language.rules import Conclusion, Rule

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
    earlier, found = _Earlier(), []
    for rule in rules:
        regions = (narrowed({}, conditions) for conditions in alternatives(rule.conditions))
        for region in (region for region in regions if region is not None):
            pieces = [region]
            for rival in earlier.rivals(region, rule.conclusion):
                pieces = _without(pieces, rival)
            earlier.add(region, rule.conclusion)
            found += [Rule(conditions_of(piece), rule.conclusion) for piece in pieces]
            check_size(len(found), MOST_CONJUNCTIONS)
    return found


class _Earlier:
    """The regions seen so far. Bit sets find those that a new one meets without trying each."""

    def __init__(self) -> None:
        self._regions: list[Region] = []
        self._concluding: dict[Conclusion, int] = defaultdict(int)
        self._testing: dict[Key, dict[Allowed, int]] = defaultdict(lambda: defaultdict(int))

    def add(self, region: Region, conclusion: Conclusion) -> None:
        bit = 1 << len(self._regions)
        self._regions.append(region)
        self._concluding[conclusion] |= bit
        for key, allowed in region.items():
            self._testing[key][allowed] |= bit

    def rivals(self, region: Region, conclusion: Conclusion) -> Iterator[Region]:
        """The regions with another conclusion that overlap this one."""
        left = (1 << len(self._regions)) - 1 & ~self._concluding[conclusion]
        for key, allowed in region.items():
            for other, bits in self._testing[key].items():
                if left & bits and not allowed & other:
                    left &= ~bits
        while left:
            yield self._regions[(left & -left).bit_length() - 1]
            left &= left - 1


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
