"""Runs lark on a grammar, and explains its syntax errors."""

from __future__ import annotations

import re
from collections.abc import Iterator
from importlib.resources import files
from typing import Any

from lark import Lark, Token
from lark.exceptions import UnexpectedCharacters, UnexpectedInput, UnexpectedToken
from lark.lark import PostLex

from rulelearn.language.checks import Mistake

MOST_NESTING = 60
"""How deep brackets, powers and signs may nest."""

_OPENS = {"_OPEN": ")", "_OPEN_SET": "}", "_OPEN_LIST": "]"}
_CLOSES = {"_CLOSE", "_CLOSE_SET", "_CLOSE_LIST"}
_CONNECTIVES = {"_IF", "_THEN", "_ELSE", "_AND", "_OR"}
_WORDS = {"WORD", "NAME", "TEXT", "VARIABLE", "SYMBOL"}


def load_grammar(name: str, **options: Any) -> Lark:
    text = files("rulelearn.grammars").joinpath(name).read_text(encoding="utf-8")
    return Lark(text, parser="lalr", **options)


class _AnyLineEnd(PostLex):
    """Has the lexer yield a line end in every context; `run` decides what it means."""

    always_accept = ("_END",)

    def process(self, stream: Iterator[Token]) -> Iterator[Token]:
        return stream


def load_logic(builder: object) -> Lark:
    starts = ["statements", "conditions", "formula", "term"]
    return load_grammar("logic.lark", start=starts, transformer=builder, postlex=_AnyLineEnd())


def run(grammar: Lark, text: str, start: str) -> Any:
    """Parse logic text, dropping the line ends that end no statement. Raises `Mistake`."""
    parser = grammar.parse_interactive(text, start)
    state = parser.parser_state
    brackets: list[Token] = []
    previous: Token | None = None
    tower = 0
    try:
        for token in parser.lexer_thread.lex(state):
            kind = token.type
            goes_on = brackets or (previous and previous.type in _CONNECTIVES)
            if kind == "_END" and goes_on and token[0] == "\n":
                continue
            state.feed_token(token)
            if kind in _OPENS:
                brackets.append(token)
            elif kind in _CLOSES:
                brackets.pop()
            elif kind in ("_POWER", "SIGN", "TIMES"):
                is_prefix = previous is not None and previous.type in ("_POWER", "SIGN")
                tower = tower + 1 if kind == "_POWER" or is_prefix else 0
            if len(brackets) + tower > MOST_NESTING:
                message = f"this nests more than {MOST_NESTING} deep. Split it up."
                raise Mistake(message, token.start_pos or 0)
            previous = token
        return state.feed_token(Token("$END", "", len(text.rstrip())), is_end=True)
    except UnexpectedInput as error:
        raise _explained(error, previous, brackets) from None


def _never_closed(bracket: Token) -> Mistake:
    message = f"this bracket is never closed. Add {_OPENS[bracket.type]}."
    return Mistake(message, bracket.start_pos or 0)


def _explained(error: UnexpectedInput, previous: Token | None, brackets: list[Token]) -> Mistake:
    """The likely mistake, from what came and what came before it."""
    place = error.pos_in_stream or 0
    if isinstance(error, UnexpectedCharacters):
        if error.char in "\"`'“‘":
            return Mistake("this quote is never closed on its line.", place)
        cure = 'Put a value in "quotes" or a name in `backquotes`.'
        return Mistake(f"{error.char!r} cannot stand here. {cure}", place)
    assert isinstance(error, UnexpectedToken)
    token = error.token
    ends_here = token.type in ("_END", "$END")
    if brackets and previous:
        on_new_line = token.line != previous.line and token.type not in _CLOSES
        is_outside = on_new_line or token.type in _CONNECTIVES | _CLOSES | {"OPERATOR"}
        if ends_here or (is_outside and _CLOSES & error.expected):
            return _never_closed(brackets[-1])
    return Mistake(_likely(token, previous, error.expected, bool(brackets)), place)


def _likely(token: Token, previous: Token | None, expected: set[str], in_brackets: bool) -> str:
    before = previous.type if previous else ""
    if token.type in _CLOSES and not in_brackets:
        return "this bracket closes nothing. Remove it."
    if token.type in ("_END", "$END"):
        if "_THEN" in expected:
            return "these conditions have no conclusion. Add THEN (or →) and one."
        return "the statement stops too soon. Finish it."
    if "_OPEN_SET" in expected:
        return "a set goes in braces, as in IN {J, Q, K}."
    if token == ":" and not in_brackets:
        return 'a rule is written IF … THEN …; a value with a colon needs "quotes".'
    if re.match(r"\w|[?\"`]", token) and before in _WORDS:
        if in_brackets and "_COMMA" in expected and "OPERATOR" not in expected:
            return 'a comma is missing, or a value with spaces needs "quotes".'
        if "OPERATOR" in expected:
            return (
                f"brackets are missing: write {previous}({token}). "
                "A name with spaces needs `backquotes`."
            )
    if "_AND" in expected and not in_brackets:
        return f"{token} cannot stand here. Join conditions with AND (or ∧)."
    return f"{token} cannot stand here."
