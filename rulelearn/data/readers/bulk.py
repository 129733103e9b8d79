"""Flat ground facts, taken many at a time. What is left goes to the grammar's parser.

Both syntaxes are cut into one list of tokens: a predicate's name with its `(`, then its arguments.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from functools import cache
from itertools import count

import numpy as np

from rulelearn.data.facts import Facts, Predicate, Relations, encode
from rulelearn.data.rows import Codes, distinct_rows, run_starts
from rulelearn.errors import RulelearnError
from rulelearn.language.terminals import terminal
from rulelearn.language.terms import Value
from rulelearn.language.words import name_text, read_value, unquote

POSITIVE, NEGATIVE = "pos(", "neg("
"""Directly before a name, these tokens mark an example."""

FACTS_AT_ONCE = 20_000
"""The most facts that one match takes, which keeps their tokens in the processor's cache."""


def split_plain(run: str) -> list[str]:
    """The tokens of facts that hold no quotes or nested terms and end with `)` or `).`."""
    return run.replace(").", " ").replace(")", " ").replace(",", " ").replace("(", "( ").split()


class Tokens:
    """Collects tokens as numbers, so that only one copy of each distinct word is kept."""

    def __init__(self) -> None:
        self._first_use: dict[str, int] = {}
        self._places = count()
        self._uses: list[Codes] = [np.zeros(0, np.int64)]
        self._waiting: list[str] = []

    def add(self, tokens: Iterable[str]) -> None:
        self._waiting += tokens
        if len(self._waiting) >= FACTS_AT_ONCE:
            self._number()

    def _number(self) -> None:
        uses = map(self._first_use.setdefault, self._waiting, self._places)
        self._uses.append(np.fromiter(uses, np.int64, len(self._waiting)))
        self._waiting = []

    def facts(self, value_of: Callable[[str], Value], source: str) -> Facts:
        self._number()
        words, uses = list(self._first_use), np.concatenate(self._uses)
        word_at = np.zeros(len(uses), np.int32)
        word_at[np.fromiter(self._first_use.values(), np.int64)] = np.arange(len(words))
        tokens = word_at[uses]
        opens = np.array([word[-1] == "(" for word in words], bool)
        codes = np.zeros(len(words), np.int32)
        constants, codes[~opens] = encode([value_of(word) for word in words if word[-1] != "("])
        groups: dict[str, dict[Predicate, Codes]] = {"": {}, POSITIVE: {}, NEGATIVE: {}}
        for starts, arity, is_marked in _shapes(tokens, opens):
            rows = codes[tokens[starts[:, None] + np.arange(1, arity + 1)]]
            group = groups[words[tokens[starts[0] - 1]] if is_marked else ""]
            predicate = Predicate(_name(words[tokens[starts[0]]][:-1], value_of), arity)
            group[predicate] = np.concatenate([group.get(predicate, rows[:0]), rows])
        stated, positives, negatives = map(_without_repeats, groups.values())
        return Facts(constants, stated, positives, negatives, source=source)


def _name(word: str, value_of: Callable[[str], Value]) -> str:
    return str(value_of(word)) if word[0] in "'`" else word


def _shapes(tokens: Codes, opens: Codes) -> list[tuple[Codes, int, bool]]:
    """Where the facts of each name, arity and mark start, in order of first use."""
    starts = opens[tokens].nonzero()[0]
    arities = np.diff(starts, append=len(tokens)) - 1
    marks = np.where(np.roll(arities, 1) == 0, np.roll(tokens[starts], 1) + 1, 0)
    starts, marks, arities = starts[arities > 0], marks[arities > 0], arities[arities > 0]
    order = np.lexsort((marks, arities, tokens[starts]))
    cuts = (run_starts(column[order]) for column in (marks, arities, tokens[starts]))
    groups = np.split(order, sorted({int(cut) for found in cuts for cut in found}))[1:]
    groups.sort(key=lambda group: group[0])
    return [(starts[g], int(arities[g[0]]), bool(marks[g[0]])) for g in groups]


def _without_repeats(relations: Relations) -> Relations:
    return {predicate: distinct_rows(rows) for predicate, rows in relations.items()}


def take_flat_facts(text: str, source: str) -> tuple[Facts, str]:
    """The flat facts and ¬facts of logic text, and the text with their lines left empty."""
    scanner, token = _logic_patterns()
    tokens, rest = Tokens(), []
    depth, goes_on, position = 0, False, 0
    lines = text + "\n"
    while position < len(lines):
        found = (_LINE if depth > 0 or goes_on else scanner).match(lines, position)
        assert found is not None
        piece, position = found[0], found.end()
        if found.lastgroup == "plain":
            tokens.add(split_plain(piece.replace("¬", f" {NEGATIVE}")))
        elif found.lastgroup == "fact":
            tokens.add(_logic_token(word) for word in token.findall(piece) if word)
        elif code := re.sub(_NOT_CODE, "", piece).strip():
            depth += len(re.findall(r"[(\[{（｛]", code)) - len(re.findall(r"[)\]}）｝]", code))
            goes_on = re.search(_ENDS_OPEN, code) is not None
        rest.append("\n" * piece.count("\n") if found.lastgroup else piece)
    facts = tokens.facts(_logic_value, source)
    _check_arities(facts, text)
    return facts, "".join(rest)[:-1]


_WORD, _TEXT, _NAME, _COMMENT = (
    terminal("logic.lark", name) for name in ("WORD", "TEXT", "NAME", "COMMENT")
)
_LINE = re.compile(r".*\n")
_NOT_CODE = rf"{_COMMENT}|(?<![^\W_]){_TEXT}|{_NAME}"
_ENDS_OPEN = r"(?i:(?<![^\s)）}｝.。])(?:if|then|else|and|or)|[∧∨&|→⇒]|[-=]>)$"


@cache
def _logic_patterns() -> tuple[re.Pattern[str], re.Pattern[str]]:
    """One for a run of plain facts, a line of other flat ones, or any line; and one for tokens."""
    keyword_ends = r"(?![^\s(（`¬~?])"
    goes_on = rf"(?:\s|{_COMMENT})*+(?:(?i:and|or|then){keyword_ends}|->|=>|[∧∨&|→⇒])"
    opens_no_fact = rf"(?i:if|not|and|or|then|else){keyword_ends}|[#%]"

    word = r"[\w-]++(?:\.\w++)?+"
    plain = rf"¬?(?!{opens_no_fact})\w++\( ?{word}(?:, ?{word})*+ ?\)"
    # A line that starts with most letters plainly does not continue the one before.
    plain_line = rf"{plain}\.?(?:\r?\n)++(?:(?=[^\W_aAoOtT])|(?!{goes_on}))"

    denial = r"(?:[¬~]|(?i:not)[ \t])[ \t]*+"
    name = rf"(?!{opens_no_fact})(?>{_WORD}|{_NAME})[(（]"
    argument = rf"[ \t]*+(?!(?<=\s)[#%])(?>{_WORD}|{_TEXT})[ \t]*+"
    fact = rf"(?:{denial})?{name}{argument}(?:[,，]{argument})*+[)）]"
    facts = rf"{fact}(?:[.。][ \t]*+{fact})*+[.。]?"
    line = rf"[ \t]*+{facts}[ \t]*+{_COMMENT}?\r?\n(?!{goes_on})"

    scanner = rf"(?P<plain>(?:{plain_line}){{1,{FACTS_AT_ONCE}}}+)|(?P<fact>{line})|.*\n"
    token = rf"(?<![^\s.。]){denial}(?={name})|(?>{_WORD}|{_NAME})[(（]|{_WORD}|{_TEXT}"
    return re.compile(scanner), re.compile(rf"{_COMMENT}|({token})|(?<=[)）])\.")


def _logic_token(word: str) -> str:
    if word[0] in "¬~" or word[-1] in " \t":
        return NEGATIVE
    return word[:-1] + "(" if word[-1] == "（" else word


def _logic_value(word: str) -> Value:
    return unquote(word) if word[0] in "\"'`“‘" else read_value(word)


def _check_arities(facts: Facts, text: str) -> None:
    arities: dict[str, int] = {}
    for name, arity in (*facts.relations, *facts.negatives):
        if arities.setdefault(name, arity) != arity:
            here, first = (_line_of(name, count, text) for count in (arity, arities[name]))
            message = (
                f"{name_text(name)} has {arity} argument{'s' * (arity != 1)} here but "
                f"{arities[name]} on line {first}. A predicate has one arity: add the missing "
                "argument, or use another name."
            )
            raise RulelearnError(message, facts.source, here)


def _line_of(name: str, arity: int, text: str) -> int:
    argument = rf"\s*(?>{_WORD}|{_TEXT})\s*"
    pattern = (
        rf"(?<![\w-]){re.escape(name)}`?[(（]{argument}(?:[,，]{argument}){{{arity - 1}}}[)）]"
    )
    found = re.search(pattern, text)
    return text.count("\n", 0, found.start() if found else 0) + 1
