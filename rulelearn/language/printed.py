"""A fast path: models about a column, read back just as `printing` wrote them.

A large model says the same few things many times, and the grammar's parser is slow on it. Any other
text gives None here, and goes to the parser, which alone explains mistakes.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache

from rulelearn.language.conditions import Comparison, Condition, Conjunction, Membership, Missing
from rulelearn.language.printing import term_text
from rulelearn.language.rules import Assignment, Counts, Equation, Rule, RuleSet
from rulelearn.language.terms import Column, Value
from rulelearn.language.trees import Node, Tree
from rulelearn.language.words import name_text, read_value, unquote

_NAME = r"(?:`(?:[^`\\]|\\.)*+`|[\w-]++)"
_VALUE = r'(?:"(?:[^"\\]|\\.)*+"|[\w.+-]++)'
_COUNT = rf"({_VALUE}): (\d[\d.e+-]*+)"
_TEST = re.compile(
    rf"(\()?({_NAME}) (?:([<>]=?|!?=) ({_VALUE})|(NOT )?IN \{{({_VALUE}(?:, {_VALUE})*+)\}})"
    r"(?(1) OR \2 IS MISSING\))"
)
_GAP = re.compile(rf"({_NAME}) IS (NOT )?MISSING")
_OUTCOME = re.compile(rf"({_VALUE})( \[{_COUNT}(?:, {_COUNT})*+\])?")
_LAST = re.compile(rf"(?:(ELSE)|IF .*? THEN) ({_NAME}) = (.*)")
_BRANCH = re.compile(
    r'((?:\|   )*+)((?:[^:"`]++|"(?:[^"\\]|\\.)*+"|`(?:[^`\\]|\\.)*+`)++)(?:: (.+))?'
)


class _NotPrintedError(Exception):
    pass


def read_printed(text: str, source: str, may_be_rules: bool) -> RuleSet | Tree | None:
    """The rules, or the tree with its ELSE, if the text is as printed but for comment lines."""
    numbered = enumerate(text.split("\n"), 1)
    lines = [(number, line) for number, line in numbered if line and line[0] != "#"]
    try:
        number, last = lines[-1] if lines else (0, "")
        is_else, target, outcome = _matched(_LAST, last).groups()
        is_quantity = lines[0][1] == f"QUANTITY {target}"
        reader = _Reader(target, is_quantity, source)
        default = Rule((), *reader.outcome(outcome), (source, number)) if is_else else None
        body = lines[is_quantity : -1 if default else None]
        if may_be_rules and (not body or body[0][1].startswith("IF ")):
            return RuleSet(tuple(reader.rules(body)), default)
        return Tree(tuple(reader.nodes(line for _, line in body)), default)
    except _NotPrintedError:
        return None


class _Reader:
    """Equal pieces of text become one object."""

    def __init__(self, target: str, is_quantity: bool, source: str) -> None:
        self._then = f" THEN {target} = "
        self._target, self._is_quantity, self._source = _column(target).name, is_quantity, source
        self._column, self._condition = cache(_column), cache(self._new_condition)
        self._conjunction, self.outcome = cache(self._new_conjunction), cache(self._new_outcome)

    def rules(self, lines: list[tuple[int, str]]) -> Iterator[Rule]:
        for number, line in lines:
            tests, _, outcome = line.rpartition(self._then)
            _require(tests.startswith("IF "))
            conditions = self._new_conjunction(tests[3:])
            yield Rule(conditions, *self.outcome(outcome), (self._source, number))

    def nodes(self, lines: Iterator[str]) -> Iterator[Node]:
        yield Node(-1)
        path, is_open = [0], False
        for index, line in enumerate(lines, 1):
            indent, test, outcome = _matched(_BRANCH, line).groups()
            depth = len(indent) // 4
            _require(depth == len(path) - 1 if is_open else depth < len(path))
            if is_open := outcome is None:
                yield Node(path[depth], self._conjunction(test))
                path[depth + 1 :] = [index]
            else:
                yield Node(path[depth], self._conjunction(test), *self.outcome(outcome))
                del path[depth + 1 :]
        _require(not is_open)

    def _new_conjunction(self, text: str) -> Conjunction:
        return tuple(map(self._condition, text.split(" AND ")))

    def _new_condition(self, text: str) -> Condition:
        if not (found := _TEST.fullmatch(text)):
            name, negated = _matched(_GAP, text).groups()
            return Missing(self._column(name), bool(negated))
        or_missing, name, operator, word, negated, listed = found.groups()
        if listed:
            values = tuple(dict.fromkeys(map(_value, re.findall(_VALUE, listed))))
            return Membership(self._column(name), values, bool(negated), bool(or_missing))
        value = _value(word)
        _require(operator in ("=", "!=") or not isinstance(value, str))
        return Comparison(self._column(name), operator, value, bool(or_missing))

    def _new_outcome(self, text: str) -> tuple[Assignment | Equation, Counts]:
        word, listed = _matched(_OUTCOME, text).group(1, 2)
        counts = tuple((_value(c), _number(n)) for c, n in re.findall(_COUNT, listed or ""))
        if self._is_quantity:
            return Equation(self._target, _number(word)), counts
        return Assignment(self._target, _value(word)), counts


def _require(is_as_printed: bool) -> None:
    if not is_as_printed:
        raise _NotPrintedError


def _matched(pattern: re.Pattern[str], text: str) -> re.Match[str]:
    if (found := pattern.fullmatch(text)) is None:
        raise _NotPrintedError
    return found


def _column(word: str) -> Column:
    name = unquote(word) if word[0] == "`" else word
    _require(name_text(name) == word)
    return Column(name)


def _value(word: str) -> Value:
    value = unquote(word) if word[0] == '"' else read_value(word)
    _require(term_text(value) == word)
    return value


def _number(word: str) -> int | float:
    if not isinstance(number := _value(word), int | float):
        raise _NotPrintedError
    return number
