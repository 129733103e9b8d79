"""Conditions as PMML's predicates. There too a test of a missing value does not hold."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date
from xml.etree.ElementTree import Element

from rulelearn.language.conditions import (
    Comparison,
    Condition,
    Conjunction,
    Membership,
    Missing,
    Or,
    Score,
)
from rulelearn.output.expected import Operands, Scalar, Type, column_of, operands
from rulelearn.output.pmml.elements import Derived, apply, constant, element, reference, where_known

# These have no character class, since PyPMML drops a constant's text up to its last `]`.
_BLANK = r"\A *\?? *\z"
_PADDED = r"(?s)\A *(.*?) *\z"
_DATE = r"(?s)\A *(?:(\d{4})-(\d\d)-(\d\d))?.*\z"
_NUMBER = r"\A(-|\+)?((0|(?!0)\d+)(\.\d*)?|\.\d+)((e|E)(-|\+)?\d+)?\z"

_OPERATORS = {
    "=": "equal",
    "!=": "notEqual",
    "<": "lessThan",
    "<=": "lessOrEqual",
    ">": "greaterThan",
    ">=": "greaterOrEqual",
}


@dataclass
class Predicates:
    """Writes predicates, and adds the fields that they need to `derived`.

    `booleans` are the text columns that may be given as Booleans.
    """

    types: Mapping[str, Type]
    booleans: set[str]
    derived: Derived
    _fields: dict[str, str] = field(default_factory=dict)
    _types: dict[str, str] = field(default_factory=dict)
    _written: dict[Condition, Element] = field(default_factory=dict)

    def all_hold(self, conditions: Conjunction) -> Element:
        return _compound("and", map(self.holds, conditions))

    def holds(self, condition: Condition) -> Element:
        if condition not in self._written:
            self._written[condition] = self._holds(condition)
        return self._written[condition]

    def _holds(self, condition: Condition) -> Element:
        match condition:
            case Missing(column, negated):
                return _missing(self._value(column.name), negated)
            case Comparison() | Membership():
                name = column_of(condition)
                test = self._passes(name, operands(condition, self.types[name]))
                gap = [_missing(self._value(name))] * condition.or_missing
                return _compound("or", [test, *gap])
            case Score(votes, operator, value):
                total = constant(0)
                for voter, weight in votes:
                    holds = self._truth(self.holds(voter))
                    vote = apply("if", holds, constant(weight), constant(0))
                    total = self.derived.step(apply("+", total, vote))
                return _simple(total.attrib["field"], operator, value)
        assert isinstance(condition, Or)
        return _compound("or", map(self.all_hold, condition.branches))

    def _passes(self, name: str, test: Operands) -> Element:
        cell, values = self._value(name), list(test.values)
        if name in self.booleans:  # Evaluators spell a Boolean in lower case.
            values += [str(value).lower() for value in values]
        tests = [_simple(cell, test.operator, value) for value in values]
        if test.operator != "!=":
            return _compound(
                "or", [*tests, *(_simple(self._spelt(name), "=", n) for n in test.spelt)]
            )
        for number in test.spelt:
            spelt = self._spelt(name)
            tests.append(_compound("or", [_missing(spelt), _simple(spelt, "!=", number)]))
        return _compound("and", [*tests, *[_missing(cell, True)] * (not values)])

    def _value(self, name: str) -> str:
        """The field that holds the cell as the rules see it."""
        if self.types[name] == "number":
            return name
        cell = reference(name)
        is_blank = apply("matches", cell, constant(_BLANK))
        if self.types[name] == "date":
            bare = apply("replace", cell, constant(_DATE), constant("$1$2$3"))
            wanted, type_ = f"yyyymmdd({name})", "double"
        else:
            bare = apply("replace", cell, constant(_PADDED), constant("$1"))
            wanted, type_ = f"trimmed({name})", "string"
        return self._field(
            wanted, where_known(apply("if", apply("not", is_blank), bare), cell), type_
        )

    def _spelt(self, name: str) -> str:
        """The field that holds the number which a cell of text spells, if it spells one."""
        text = reference(self._value(name))
        is_number = apply("matches", text, constant(_NUMBER))
        number = where_known(apply("if", is_number, text), text)
        return self._field(f"number({name})", number, "double")

    def _field(self, wanted: str, expression: Element, type_: str) -> str:
        if wanted not in self._fields:
            self._fields[wanted] = self.derived.add(wanted, expression, type_)
            self._types[self._fields[wanted]] = type_
        return self._fields[wanted]

    def _truth(self, predicate: Element) -> Element:
        """A predicate as an expression that is true or false, and never missing."""
        if predicate.tag == "CompoundPredicate":
            return apply(predicate.attrib["booleanOperator"], *map(self._truth, predicate))
        if predicate.tag != "SimplePredicate":
            return constant(predicate.tag.lower(), "boolean")
        name, operator = predicate.attrib["field"], predicate.attrib["operator"]
        if "value" not in predicate.attrib:
            return apply(operator, reference(name))
        type_ = self._types.get(name, "double")
        test = apply(operator, reference(name), constant(predicate.attrib["value"], type_))
        return apply("if", apply("isMissing", reference(name)), constant("false", "boolean"), test)


def _simple(name: str, operator: str, value: Scalar) -> Element:
    if isinstance(value, date):  # Not every evaluator can order PMML's own dates.
        value = value.year * 10_000 + value.month * 100 + value.day
    return element("SimplePredicate", field=name, operator=_OPERATORS[operator], value=value)


def _missing(name: str, negated: bool = False) -> Element:
    operator = "isNotMissing" if negated else "isMissing"
    return element("SimplePredicate", field=name, operator=operator)


def _compound(connective: str, parts: Iterable[Element]) -> Element:
    match list(parts):
        case []:
            return element("True" if connective == "and" else "False")
        case [only]:
            return only
        case several:
            return element("CompoundPredicate", several, booleanOperator=connective)
