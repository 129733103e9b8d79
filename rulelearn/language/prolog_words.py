"""How Prolog spells values: reading its words, and writing them."""

from __future__ import annotations

import re
from datetime import date

from rulelearn.language.terminals import terminal
from rulelearn.language.terms import LIST, Compound, Value
from rulelearn.language.words import read_number

ATOM, NUMBER, QUOTED, STRING, COMMENT = (
    terminal("prolog.lark", name) for name in ("ATOM", "NUMBER", "QUOTED", "STRING", "COMMENT")
)

_OPERATOR_WORD = (
    "as|discontiguous|div|divmod|dynamic|initialization|is|meta_predicate|mod|module_transparent|"
    "multifile|public|rdiv|rem|table|tdiv|thread_initialization|thread_local|tnot|volatile|xor"
)
"""SWI-Prolog's operators that are spelt with letters."""

_CONTROLS = dict(zip("abfnrtves\n", [*"\a\b\f\n\r\t\v\x1b ", ""], strict=True))
_ESCAPE = r"\\(?:x([0-9a-fA-F]{1,5})\\?|u([0-9a-fA-F]{4})|([0-7]{1,6})\\?|([\s\S]))"
_TOKEN = rf"(?:{QUOTED}|{STRING}|{NUMBER}|{ATOM})\(?|[][)]"


def read_word(word: str) -> Value:
    """The value of an atom, a string, a number, or a list or compound made of those."""
    if word[0].isalpha() and word[-1] != ")":
        return word
    if word[-1] in ")]" and word[0] not in "-0":
        return _read_structure(word)
    if word[0] in "'\"":
        return _unescaped(word[1:-1], word[0])
    if word[0] not in "-0123456789":
        return word
    sign, digits = (-1, word[1:]) if word[0] == "-" else (1, word)
    if digits.startswith("0'"):
        return sign * ord(_unescaped(digits[2:], "'") or "\n")
    if digits[:2] in ("0x", "0o", "0b"):
        return sign * int(digits[:200], 0)
    return word if (number := read_number(word)) is None else number


def _unescaped(text: str, mark: str) -> str:
    def character(escape: re.Match[str]) -> str:
        hexadecimal, unicode, octal, letter = escape.groups()
        if hexadecimal or unicode or octal:
            return chr(int(octal, 8) if octal else int(hexadecimal or unicode, 16))
        return _CONTROLS.get(letter, letter) if letter else mark

    return (
        re.sub(f"{_ESCAPE}|{mark}{mark}", character, text) if "\\" in text or mark in text else text
    )


def _read_structure(text: str) -> Value:
    opened: list[tuple[str, list[Value]]] = [("", [])]
    for token in re.findall(_TOKEN, text):
        if token == "[":
            opened.append((LIST, []))
        elif token in (")", "]"):
            functor, arguments = opened.pop()
            opened[-1][1].append(Compound(functor, tuple(arguments)))
        elif token[-1] == "(" and token[0] not in "-0":
            opened.append((str(read_word(token[:-1])), []))
        else:
            opened[-1][1].append(read_word(token))
    return opened[0][1][0]


def atom_text(text: str) -> str:
    """Text as an atom, quoted unless it is a plain lower-case word."""
    if re.fullmatch(r"[a-z][a-zA-Z0-9_]*", text) and not re.fullmatch(_OPERATOR_WORD, text):
        return text
    spelt = ("\\" + c if c in "'\\" else c if c.isprintable() else f"\\x{ord(c):x}\\" for c in text)
    return f"'{''.join(spelt)}'"


def value_text(value: Value) -> str:
    """A value as Prolog reads it. A date is an atom in ISO form, which sorts as dates do."""
    match value:
        case str():
            return atom_text(value)
        case date():
            return f"'{value.isoformat()}'"
        case Compound(functor, arguments):
            listed = ", ".join(map(value_text, arguments))
            return f"[{listed}]" if functor == LIST else f"{atom_text(functor)}({listed})"
    # Standard Prolog wants a fraction before an exponent.
    return re.sub(r"^(-?\d+)e", r"\1.0e", repr(value))
