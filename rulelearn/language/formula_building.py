"""Turns what the formula rules of grammars/logic.lark match into values."""

from __future__ import annotations

from itertools import pairwise
from typing import Any, NamedTuple

from lark import Token, Transformer

from rulelearn.errors import counted
from rulelearn.language import terms
from rulelearn.language.checks import Mistake
from rulelearn.language.terms import Call, Chain, Column, Formula, Variable
from rulelearn.language.words import read_number, unquote

_SPELLINGS = {"−": "-", "×": "*", "·": "*", "÷": "/"}


def name_of(token: Token) -> str:
    return unquote(token) if token.type == "NAME" else str(token)


def mistake_at(message: str, token: Token) -> Mistake:
    return Mistake(message, token.start_pos or 0)


class _Implied(NamedTuple):
    """A factor written without its `*`."""

    operand: Formula


class FormulaBuilder(Transformer[Token, Any]):
    def chain(self, items: list[Any]) -> Formula:
        flat = items[:1]
        for before, item in pairwise(items):
            if isinstance(item, _Implied):
                # `2x` multiplies; `x y` is more likely a name that lacks its backquotes.
                if not isinstance(before, int | float) or isinstance(item.operand, int | float):
                    raise Mistake("an operator is missing, or a name needs `backquotes`.", 0)
                flat += ["*", item.operand]
            else:
                flat.append(_SPELLINGS.get(item, str(item)) if isinstance(item, Token) else item)
        rest = tuple(zip(flat[1::2], flat[2::2], strict=True))
        return Chain(flat[0], rest) if rest else flat[0]

    def implied(self, items: list[Formula]) -> _Implied:
        return _Implied(items[0])

    def signed(self, items: list[Any]) -> Any:
        sign, operand = items
        if sign == "+":
            return operand
        return -operand if isinstance(operand, int | float) else Call("neg", (operand,))

    def power(self, items: list[Formula]) -> Call:
        return Call("pow", tuple(items))

    def number(self, items: list[Token]) -> int | float:
        if (number := read_number(items[0])) is None:
            raise mistake_at("this number is too large: the limit is about 1e308.", items[0])
        return number

    def symbol(self, items: list[Token]) -> Formula:
        token = items[0]
        if token.type == "VARIABLE":
            return Variable(token[1:])
        return terms.PI if token in ("pi", "π") else Column(name_of(token))

    def call(self, items: list[Any]) -> Call:
        token, *arguments = items
        function = {"ln": "log"}.get(token.lower(), token.lower())
        if function not in terms.FUNCTIONS:
            known = ", ".join(terms.FUNCTIONS)
            raise mistake_at(
                f"{token} is not a function. Write {token}*(…), or use: {known}.", token
            )
        if len(arguments) != (wanted := terms.FUNCTIONS[function]):
            raise mistake_at(f"{function} takes {counted(wanted, 'argument')}.", token)
        return Call(function, tuple(arguments))
