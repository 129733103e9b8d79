"""Turns what grammars/logic.lark matches into values, one method for each of its rules."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

from lark import Token

from rulelearn.language import terms
from rulelearn.language.conditions import (
    Atom,
    Comparison,
    Condition,
    Conjunction,
    Membership,
    Missing,
    Not,
    Score,
    Subject,
    disjunction,
    negation,
    variables,
)
from rulelearn.language.formula_building import FormulaBuilder, mistake_at, name_of
from rulelearn.language.rules import Counts, Row
from rulelearn.language.terms import Column, Compound, Term, Value, Variable
from rulelearn.language.words import quote, read_value, unquote

_SPELLINGS = {"≠": "!=", "<>": "!=", "≤": "<=", "≥": ">=", "==": "="}


class Setting(NamedTuple):
    """`column = …`, whose right side is read once it is known whether it is a quantity."""

    column: str
    right: list[Token]


@dataclass(frozen=True)
class Statement:
    """A rule, a fact or an ELSE as written, with the token at which its conclusion starts."""

    conditions: Conjunction
    conclusion: Setting | Atom | Not
    counts: Counts
    start: Token
    is_default: bool = False


class Quantity(NamedTuple):
    column: str


class _Joined(NamedTuple):
    """AND, OR or NOT over parts, before NOT is pushed down."""

    connective: str
    parts: list[Any]


def _pushed_down(node: _Joined | Condition, negated: bool = False) -> Conjunction:
    if not isinstance(node, _Joined):
        return negation(node) if negated else (node,)
    if node.connective == "not":
        return _pushed_down(node.parts[0], not negated)
    parts = (_pushed_down(part, negated) for part in node.parts)
    if (node.connective == "or") != negated:
        return disjunction(parts)
    return tuple(condition for part in parts for condition in part)


def _denied_groups(node: _Joined | Condition) -> Iterator[_Joined]:
    if isinstance(node, _Joined):
        if node.connective == "not" and isinstance(node.parts[0], _Joined):
            yield node.parts[0]
        for part in node.parts:
            yield from _denied_groups(part)


def _uses(node: _Joined | Condition) -> Counter[Variable]:
    if isinstance(node, _Joined):
        return sum(map(_uses, node.parts), Counter())
    return Counter(variables([node]))


def _number(token: Token) -> int | float:
    if not isinstance(number := read_value(str(token)), int | float):
        raise mistake_at(f"{token} is not a number, and one is needed here.", token)
    return number


class _Subject(NamedTuple):
    value: Subject
    start: Token

    def atom(self, *last: Term) -> Atom:
        match self.value:
            case Atom(predicate, arguments):
                return Atom(predicate, arguments + last)
            case Column(name):
                return Atom(name)
        raise mistake_at(f"{self.start} is a variable, not a condition. Compare it.", self.start)


class Builder(FormulaBuilder):
    """`reparse(tokens, start)` reads the tokens right of an operator as a term or a formula."""

    def __init__(self, reparse: Callable[[list[Token], str], Any]) -> None:
        super().__init__(visit_tokens=False)
        self._reparse = reparse

    # Statements

    def statements(self, items: list[Any]) -> list[Statement | Quantity | Row]:
        return [part for item in items for part in (item if isinstance(item, list) else [item])]

    def rule(self, items: list[Any]) -> list[Statement]:
        body, (conclusion, start), counts, fallback = items
        for group in _denied_groups(body):
            everywhere = _uses(body)
            for variable, uses in _uses(group).items():
                if uses > 1 and uses == everywhere[variable]:
                    message = (
                        f"?{variable.name} links conditions inside a NOT. Give those conditions "
                        "a rule of their own, and negate its conclusion."
                    )
                    raise mistake_at(message, start)
        rule = Statement(_pushed_down(body), conclusion, counts or (), start)
        return [rule, fallback] if fallback else [rule]

    def fallback(self, items: list[Any]) -> Statement:
        (conclusion, start), counts = items
        return Statement((), conclusion, counts or (), start, is_default=True)

    def claim(self, items: list[Any]) -> Statement:
        return Statement((), items[0][0], (), items[0][1])

    def quantity(self, items: list[str]) -> Quantity:
        return Quantity(items[0])

    def row(self, cells: list[Token]) -> Row:
        values = (read_value(str(c)) if c.type == "WORD" else unquote(c) for c in cells)
        return Row(tuple(values), cells[0].line or 1)

    def cell(self, items: list[Token]) -> Token:
        return items[0]

    def affirmed(self, items: list[_Subject]) -> tuple[Atom, Token]:
        return items[0].atom(), items[0].start

    def denied(self, items: list[_Subject]) -> tuple[Not, Token]:
        return Not(items[0].atom()), items[0].start

    def setting(self, items: list[Any]) -> tuple[Setting | Atom, Token]:
        subject, operator, right = items
        if operator not in ("=", "=="):
            raise mistake_at("a conclusion is stated with =. A test needs THEN after it.", operator)
        if isinstance(subject.value, Column):
            return Setting(subject.value.name, right), subject.start
        return subject.atom(self.single(right)), subject.start

    def counts(self, items: list[tuple[Value, int | float]]) -> Counts:
        return tuple(items)

    def count(self, items: list[Any]) -> tuple[Value, int | float]:
        if isinstance(items[0], Variable) or (count := _number(items[1])) < 0:
            raise mistake_at("a count is a class, a colon and a number of rows.", items[1])
        return items[0], count

    # Conditions

    def conditions(self, items: list[Any]) -> Conjunction:
        return _pushed_down(items[0])

    def disjunction(self, parts: list[Any]) -> _Joined:
        return _Joined("or", parts)

    def conjunction(self, parts: list[Any]) -> _Joined:
        return _Joined("and", parts)

    def negation(self, parts: list[Any]) -> Any:
        match parts:
            case [_Joined("not", [inner])]:
                return inner
        return _Joined("not", parts)

    def atom(self, items: list[_Subject]) -> Atom:
        return items[0].atom()

    def comparison(self, items: list[Any]) -> Comparison:
        (subject, _), written, right = items
        operator = _SPELLINGS.get(written, str(written))
        about_column = isinstance(subject, Column)
        value = self.single(right) if about_column else self._term_or_formula(right)
        if about_column and isinstance(value, Variable):
            raise mistake_at("a column is compared with a value, not with a variable.", right[0])
        if operator not in ("=", "!=") and isinstance(value, str | Compound):
            message = f"{written} compares numbers or dates (as in 2024-03-01); this is neither."
            raise mistake_at(message, right[0])
        return Comparison(subject, operator, value)

    def member(self, items: list[Any], negated: bool = False) -> Membership:
        (subject, start), values = items
        if any(isinstance(value, Variable) for value in values):
            raise mistake_at("a set holds values, not variables.", start)
        return Membership(subject, tuple(dict.fromkeys(values)), negated)

    def non_member(self, items: list[Any]) -> Membership:
        return self.member(items, negated=True)

    def missing(self, items: list[_Subject], negated: bool = False) -> Missing:
        subject, start = items[0]
        if not isinstance(subject, Column):
            raise mistake_at("only a column can be MISSING. For a predicate, use NOT.", start)
        return Missing(subject, negated)

    def present(self, items: list[_Subject]) -> Missing:
        return self.missing(items, negated=True)

    def score(self, items: list[Any]) -> Score:
        *votes, operator, value = items
        return Score(tuple(votes), _SPELLINGS.get(operator, str(operator)), _number(value))

    def vote(self, items: list[Any]) -> tuple[Condition, int | float]:
        test, *others = _pushed_down(items[0])
        if others:
            raise mistake_at("each vote of a SCORE is one test with its weight.", items[1])
        return test, _number(items[1])

    def subject(self, items: list[Any]) -> _Subject:
        token = items[0]
        if token.type == "VARIABLE":
            return _Subject(Variable(token[1:]), token)
        return _Subject(
            Atom(name_of(token), items[1]) if items[1] else Column(name_of(token)), token
        )

    # Terms

    def name(self, items: list[Token]) -> str:
        return name_of(items[0])

    def word(self, items: list[Token]) -> Term:
        token = items[0]
        if token.type == "WORD":
            return read_value(token.value)
        return Variable(token[1:]) if token.type == "VARIABLE" else unquote(token)

    def arguments(self, items: list[Term]) -> tuple[Term, ...]:
        return tuple(items)

    value_set = arguments

    def compound(self, items: list[Any]) -> Compound:
        if any(isinstance(argument, Variable) for argument in items[1]):
            raise mistake_at("a compound value cannot hold a variable.", items[0])
        return Compound(name_of(items[0]), items[1])

    def listed(self, items: list[Any]) -> Compound:
        values = tuple(item for item in items if not isinstance(item, Token))
        return self.compound([items[0].update("WORD", terms.LIST), values])

    def right(self, tokens: list[Token]) -> list[Token]:
        return tokens

    def single(self, tokens: list[Token], cure: str = "") -> Any:
        """The one value that the tokens spell."""
        if len(tokens) == 1 and tokens[0].type != "NAME":
            return self.word(tokens)
        written = joined(tokens).replace("`", "")[:60]
        message = f"the right side is one value. For text, write {quote(written, chr(34))}.{cure}"
        raise mistake_at(message, tokens[0])

    def _term_or_formula(self, tokens: list[Token]) -> Any:
        if len(tokens) == 1:
            return self.single(tokens)
        first = tokens[0]
        is_functor = first.type == "NAME" or (first[:1].isalpha() and first not in terms.FUNCTIONS)
        has_variable = any(token.type == "VARIABLE" for token in tokens)
        if first == "[" or ((is_functor or first[0] == "_") and not has_variable):
            return self._reparse(tokens, "term")
        formula = self._reparse(tokens, "formula")
        for leaf in terms.leaves(formula):
            if isinstance(leaf, Column):
                raise mistake_at(f"{leaf.name} is not a variable. Write ?{leaf.name}.", first)
        return formula


def joined(tokens: list[Token]) -> str:
    """The tokens' text, each as far from the first as it was in the source."""
    gaps = ((b.start_pos or 0) - (a.end_pos or 0) for a, b in pairwise(tokens))
    return tokens[0] + "".join(" " * gap + b for gap, b in zip(gaps, tokens[1:], strict=True))
