"""Formulas as mathematics: LaTeX for notebooks, and MathML, which browsers set by themselves."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from html import escape

from rulelearn.language.rules import Equation
from rulelearn.language.terms import Call, Chain, Column, Formula, Variable
from rulelearn.output.labels import shown


@dataclass(frozen=True)
class Typesetter:
    """A template for each construct, and a way to set names so that they stay text."""

    templates: Mapping[str, str]
    name: Callable[[str], str]

    def equation(self, equation: Equation) -> list[str]:
        """The pieces of an equation, between which a line may break."""
        return [self.name(equation.column) + self._set("="), *self._terms(equation.formula)]

    def formula(self, formula: Formula) -> str:
        match formula:
            case Column(name) | Variable(name):
                return self.name(name)
            case Chain() if _is_sum(formula):
                return "".join(self._terms(formula))
            case Chain(Call("neg", (first,)), rest):
                return self._set("neg", self.formula(Chain(first, rest)))
            case Chain(first, rest):
                above = self._product([first, *(part for sign, part in rest if sign == "*")])
                below = [part for sign, part in rest if sign == "/"]
                return self._set("/", above, self._product(below)) if below else above
            case Call(function, arguments):
                return self._call(function, arguments)
        return self._number(formula)

    def _terms(self, formula: Formula) -> list[str]:
        if not (isinstance(formula, Chain) and _is_sum(formula)):
            return [self.formula(formula)]
        later = (self._set(sign) + self._factor(term) for sign, term in formula.rest)
        return [self.formula(formula.first), *later]

    def _call(self, function: str, arguments: Sequence[Formula]) -> str:
        if function == "neg":
            return self._set("neg", self._factor(arguments[0]))
        parts = list(map(self.formula, arguments))
        if function == "pow" and not _is_simple(arguments[0]):
            parts[0] = self._set("()", parts[0])
        if function in self.templates:
            return self._set(function, *parts)
        return self._set("call", function) + self._set("()", self._set(",").join(parts))

    def _product(self, factors: Sequence[Formula]) -> str:
        if len(factors) == 1:
            return self.formula(factors[0])
        first = self._factor(factors[0]) if _is_sum(factors[0]) else self.formula(factors[0])
        return self._set("*").join([first, *map(self._factor, factors[1:])])

    def _factor(self, formula: Formula) -> str:
        text = self.formula(formula)
        return self._set("()", text) if _is_sum(formula) or _is_signed(formula) else text

    def _number(self, number: float) -> str:
        if number < 0:
            return self._set("neg", self._number(-number))
        digits, _, exponent = str(number).partition("e")
        if not exponent:
            return self._set("number", digits)
        power = self._set("pow", self._number(10), self._number(int(exponent)))
        return self._set("number", digits) + self._set("×") + power

    def _set(self, construct: str, *parts: str) -> str:
        return self.templates[construct] % parts


def _is_sum(formula: Formula) -> bool:
    return isinstance(formula, Chain) and formula.rest[0][0] in "+-"


def _is_signed(formula: Formula) -> bool:
    match formula:
        case Chain(first):
            return _is_signed(first)
        case Call(function):
            return function == "neg"
    return isinstance(formula, int | float) and formula < 0


def _is_simple(base: Formula) -> bool:
    """Whether a power's base can go without brackets."""
    if isinstance(base, int | float):
        return base >= 0 and "e" not in str(base)
    return isinstance(base, Column | Variable) or base == Call("pi")


_LATEX_MARKS = {"\\": r"\backslash ", "^": r"\wedge ", "~": r"\sim ", "<": "{<}", ">": "{>}"}
_LATEX_MARKS |= {mark: "\\" + mark for mark in "_$%&#{}"}


def latex_text(text: str) -> str:
    """Special characters go outside `\\text`, where MathJax, KaTeX and LaTeX read them alike."""
    pieces = filter(None, re.split(r"([\\^~<>_$%&#{}])", shown(text)))
    return "{" + "".join(_LATEX_MARKS.get(piece) or rf"\text{{{piece}}}" for piece in pieces) + "}"


LATEX = Typesetter(
    {
        **{sign: f" {sign} " for sign in "=+-"},
        ",": ", ",
        "*": r" \cdot ",
        "×": r" \times ",
        "/": r"\frac{%s}{%s}",
        "()": r"\left(%s\right)",
        "neg": "-%s",
        "pow": "{%s}^{%s}",
        "sqrt": r"\sqrt{%s}",
        "abs": r"\left|%s\right|",
        "pi": r"\pi ",
        "call": r"\operatorname{%s}",
        "number": "%s",
    },
    lambda name: name if re.fullmatch("[A-Za-z]", name) else latex_text(name),
)

MATHML = Typesetter(
    {
        **{sign: f'<mo form="infix">{sign}</mo>' for sign in "=+,×"},
        "-": '<mo form="infix">−</mo>',
        "*": "<mo>·</mo>",
        "/": "<mfrac><mrow>%s</mrow><mrow>%s</mrow></mfrac>",
        "()": "<mrow><mo>(</mo>%s<mo>)</mo></mrow>",
        "neg": "<mrow><mo>−</mo>%s</mrow>",
        "pow": "<msup><mrow>%s</mrow><mrow>%s</mrow></msup>",
        "sqrt": "<msqrt>%s</msqrt>",
        "abs": "<mrow><mo>|</mo>%s<mo>|</mo></mrow>",
        "pi": '<mi mathvariant="normal">π</mi>',
        "call": "<mi>%s</mi>",
        "number": "<mn>%s</mn>",
    },
    # Italics by style, since the italic letters of mathematics are in few fonts.
    lambda name: f'<mtext style="font-style:italic">{escape(shown(name))}</mtext>',
)
