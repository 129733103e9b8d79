"""Values, tests and numbers as words for a reader. They are plain text, and are not parsed back."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

from rulelearn.language.conditions import Comparison, Condition, Membership, Missing
from rulelearn.language.printing import IF_THEN, LOGIC, formula_text, term_text
from rulelearn.language.rules import Assignment, Equation
from rulelearn.language.terms import Column, Term
from rulelearn.language.words import quote

_UNSHOWABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
"""What XML forbids, and what would break a line or turn the text after it around."""

_SIGNS = dict(LOGIC.operators)


class Phrase(NamedTuple):
    """A condition in two parts, `age` and `≤ 40`. Only a test on one column has a subject."""

    subject: str
    claim: str

    def __str__(self) -> str:
        return f"{self.subject} {self.claim}".lstrip()


def shown(text: str) -> str:
    """Text with its control characters spelt out, as in `\\n`."""
    return _UNSHOWABLE.sub(lambda found: quote(found[0], ""), text)


def label(value: Term) -> str:
    return shown(value or '""') if isinstance(value, str) else term_text(value)


def clipped(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def brief(value: Term) -> str:
    """A cell of data. Dots mark what is dropped, so that it never seems to sit on a threshold."""
    if isinstance(value, float):
        return re.sub(r"(\.0*\d{5})\d{2,}", r"\1…", str(value))
    return clipped(label(value), 60)


def figure(number: float, digits: int = 4) -> str:
    """A count or a measurement, rounded for reading. Thresholds are never shown this way."""
    is_whole = isinstance(number, int) or 10 ** (digits - 1) <= abs(number) < 1e15
    return f"{round(number):,}" if is_whole else f"{number:.{digits}g}"


def counted(number: float, noun: str) -> str:
    """`1 row`, `1,024 rows`."""
    return f"{figure(number)} {noun}{'s' * (number != 1)}"


def percent(share: float) -> str:
    """A share that reads 0% or 100% only when it is."""
    if share in (0, 1):
        return f"{share:.0%}"
    return "<0.1%" if share < 0.001 else ">99.9%" if share > 0.999 else f"{share:.1%}"


def outcome(conclusion: Assignment | Equation) -> str:
    """The class, or the formula."""
    if isinstance(conclusion, Assignment):
        return label(conclusion.value)
    return formula_text(conclusion.formula)


def phrase(condition: Condition) -> Phrase:
    match condition:
        case Missing(Column(name), negated):
            return Phrase(shown(name), "is not missing" if negated else "is missing")
        case Comparison(Column(name), operator, value, or_missing):
            claim = f"{_SIGNS.get(operator, operator)} {_listed([value])}"  # type: ignore[list-item]
        case Membership(Column(name), values, negated, or_missing):
            claim = f"{'not in' if negated else 'in'} {{{_listed(values)}}}"
        case _:
            return Phrase("", IF_THEN.condition(condition))
    return Phrase(shown(name), claim + " or missing" * or_missing)


def _listed(values: Iterable[Term]) -> str:
    """Quotes appear only where a comma would seem to part two values."""
    return ", ".join(term_text(v) if "," in label(v) else label(v) for v in values)
