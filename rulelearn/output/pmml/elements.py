"""Makers of PMML's elements, and the fields that a model derives from its input."""

from __future__ import annotations

import math
import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element

from rulelearn.errors import RulelearnError
from rulelearn.language.terms import Call, Chain, Column, Formula
from rulelearn.output.expected import Scalar, unused_name

_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def element(tag: str, children: Iterable[Element] = (), **attributes: Scalar | None) -> Element:
    made = Element(tag, {k: _text(value) for k, value in attributes.items() if value is not None})
    made.extend(children)
    return made


def _text(value: Scalar) -> str:
    if _NOT_XML.search(text := str(value)):
        raise RulelearnError(f"PMML is XML, which cannot hold the control character in {text!r}.")
    return text


def data_type(value: Scalar) -> str:
    return "double" if isinstance(value, int | float) else "string"


def constant(value: Scalar, type_: str | None = None) -> Element:
    made = element("Constant", dataType=type_ or data_type(value))
    made.text = _text(value)
    return made


def reference(name: str) -> Element:
    return element("FieldRef", field=name)


def apply(function: str, *arguments: Element, **attributes: str) -> Element:
    return element("Apply", arguments, function=function, **attributes)


@dataclass
class Derived:
    """Derived fields in the order of their making, with names that no other field has."""

    taken: set[str]
    fields: list[Element] = field(default_factory=list)

    def add(self, wanted: str, expression: Element, type_: str = "double") -> str:
        self.taken.add(name := unused_name(wanted, self.taken))
        kind = "categorical" if type_ == "string" else "continuous"
        made = element("DerivedField", [expression], name=name, optype=kind, dataType=type_)
        self.fields.append(made)
        return name

    def step(self, expression: Element) -> Element:
        """A reference to a new field that holds the expression's number."""
        return reference(self.add(f"step {len(self.fields) + 1}", expression))

    def formula(self, formula: Formula) -> Element:
        """A constant or a field, which is missing where an input is or a step is undefined."""
        match formula:
            case Chain(first, rest):
                result = self.formula(first)
                for sign, part in rest:
                    result = self._applied(sign, result, self.formula(part))
                return result
            case Call("pi"):
                return constant(math.pi)
            case Call("neg", (x,)):
                return self._applied("*", constant(-1), self.formula(x))
            case Call("floor", (x,)):  # PMML's own gives an integer, which may be too small.
                number = self.formula(x)
                return self._applied("-", number, self._applied("modulo", number, constant(1)))
            case Call(function, arguments):
                name = {"log": "ln", "mod": "modulo"}.get(function, function)
                return self._applied(name, *map(self.formula, arguments))
            case Column(name):
                return reference(name)
        assert isinstance(formula, int | float)
        return constant(formula)

    def _applied(self, function: str, *arguments: Element) -> Element:
        call = apply(function, *arguments, invalidValueTreatment="asMissing")
        result = self.step(where_known(call, *arguments))
        is_finite = apply("lessOrEqual", apply("abs", result), constant(sys.float_info.max))
        return self.step(where_known(apply("if", is_finite, result), result))


def where_known(expression: Element, *inputs: Element) -> Element:
    """The expression, or missing where an input is. Evaluators differ in what they make of one."""
    for known in inputs:
        if known.tag == "FieldRef":
            expression = apply("if", apply("isNotMissing", known), expression)
    return expression
