"""A fast path: files of plain examples, rows or tuples, one on each line.

Any other text gives None here, and goes to the grammar's parser, which alone explains mistakes.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from typing import cast

from rulelearn.language.conditions import Atom, Comparison, Condition, Conjunction, Not
from rulelearn.language.rules import Assignment, Row, Rule, Statements
from rulelearn.language.terms import Column, Value
from rulelearn.language.words import is_plain, read_value

_WORD = r"-?\w++(?:[.-]\w++)*+"
_LISTED = rf"\(({_WORD}(?:, ?{_WORD})*+)\)"
_TUPLE = re.compile(_LISTED)
_PART = re.compile(rf"(¬|NOT )?(\w++){_LISTED}|(\w++) = ({_WORD})")
_RULE = re.compile(r"(?:IF )?(.+?) (?:→|->|THEN) (.+)")
_AND = re.compile(" (?:∧|&|AND) ")


def read_plain_examples(text: str, source: str) -> Statements | None:
    rules, rows = [], []
    value, arities = cache(read_value), dict[str, int]()

    def values(listed: str) -> tuple[Value, ...]:
        return tuple(map(value, listed.replace(" ", "").split(",")))

    @cache
    def part(piece: str) -> Condition | None:
        if not (found := _PART.fullmatch(piece)) or not is_plain(name := found[2] or found[4]):
            return None
        if found[4]:
            return Comparison(Column(name), "=", value(found[5]))
        atom = Atom(name, values(found[3]))
        if arities.setdefault(name, len(atom.arguments)) != len(atom.arguments):
            return None
        return Not(atom) if found[1] else atom

    for number, line in _lines(text):
        if (found := _TUPLE.fullmatch(line)) and "," in line:
            rows.append(Row(values(found[1]), number))
            continue
        if not (found := _RULE.fullmatch(line)):
            return None
        parts = list(map(part, [*_AND.split(found[1]), found[2]]))
        if (rule := _rule(parts, (source, number))) is None:
            return None
        rules.append(rule)
    return Statements(rules, None, rows)


def _lines(text: str) -> Iterator[tuple[int, str]]:
    """Lazily, since a large file of facts is told from examples by its first line."""
    for number, found in enumerate(re.finditer(r".*\n?", text), 1):
        if (line := found[0].rstrip(" \n")) and line[0] not in "#%":
            yield number, line.removesuffix(".")


def _rule(parts: list[Condition | None], place: tuple[str, int]) -> Rule | None:
    """A row, whose parts are all `column = value`, or an example, whose parts are all facts."""
    kinds, (*body, head) = set(map(type, parts)), parts
    conditions = cast(Conjunction, tuple(body))
    if kinds == {Comparison} and isinstance(head, Comparison):
        said = Assignment(cast(Column, head.subject).name, cast(Value, head.value))
        return Rule(conditions, said, (), place)
    return Rule(conditions, cast(Atom | Not, head), (), place) if kinds <= {Atom, Not} else None
