"""Rules about a column as a Python module that needs only the standard library."""

from __future__ import annotations

import inspect
import keyword
import math
import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import date
from functools import cache

from rulelearn.language.conditions import (
    Comparison,
    Condition,
    Conjunction,
    Membership,
    Missing,
    Or,
    Score,
)
from rulelearn.language.printing import counts_text, term_text
from rulelearn.language.rules import Assignment, Equation, Rule, RuleSet
from rulelearn.language.terms import FUNCTIONS, Call, Chain, Column, Compound, Formula, Value
from rulelearn.language.words import name_text
from rulelearn.output import python_helpers
from rulelearn.output.expected import (
    NUMBER,
    Operands,
    Type,
    are_truths,
    column_of,
    expected_types,
    operands,
    reachable,
    variable_names,
)

WIDTH = 88

_READERS = {"text": "_text", "any": "_text", "number": "_number", "date": "_date"}
_TYPE_WORDS = {"text": "text", "number": "a number", "date": "a date", "any": "any value"}
_HELPERS = ("_text", "_number", "_date", "_spelt", "_finite", "_power", "_min", "_max")
_FROM_MATH = sorted({*FUNCTIONS, "isfinite", "isnan", "nan", "pi"} & vars(math).keys())
_TAKEN = {*keyword.kwlist, *_FROM_MATH, "abs", "date", "row", "sum"}
_SUM, _PRODUCT, _SIGNED, _POWER = range(4)


def to_python(rule_set: RuleSet) -> str:
    """A module whose `predict(row)` takes a mapping from the columns' names to one row's cells."""
    types = expected_types(rule_set)
    code = _Code(types, variable_names(types, _variable, _TAKEN))
    parts = ["\n".join(_predict(rule_set, code))]
    parts += [_source(name) for name in _HELPERS if name in code.used]
    words = code.used.union(*(re.findall(r"\w+", part) for part in parts[1:]))
    return "\n\n\n".join(["\n\n".join(_top(rule_set, types, words)), *parts])


def _source(helper: str) -> str:
    """A helper's source. Its annotations go, so that older Pythons run it too."""
    signature, body = inspect.getsource(getattr(python_helpers, helper)).split("\n", 1)
    return f"{re.sub(r': [^,)]+| -> [^:]+', '', signature)}\n{body.rstrip()}"


def _top(rule_set: RuleSet, types: Mapping[str, Type], words: set[str]) -> Iterator[str]:
    lines = [f"Predicts {name_text(rule_set.target or 'nothing')}. Written by rulelearn.", ""]
    if types:
        lines += ["A row maps these columns' names to its cells:", ""]
        lines += [f"    {name_text(name)}: {_TYPE_WORDS[type_]}" for name, type_ in types.items()]
        lines += ["", "None, NaN, empty text and ? are missing. Other text where a number or"]
        lines += ["a date is expected, such as $1,200, raises ValueError.", ""]
    yield '"""' + "\n".join(lines).replace("\\", "\\\\").replace('"', '\\"') + '"""'
    imports = ["import re"] * ("re" in words) + ["from datetime import date"] * ("date" in words)
    if from_math := [name for name in _FROM_MATH if name in words]:
        imports.append(f"from math import {', '.join(from_math)}")
    if imports:
        yield "\n".join(imports)
    if "_NUMBER" in words:
        yield f"_NUMBER = {_literal(NUMBER)}"


def _predict(rule_set: RuleSet, code: _Code) -> Iterator[str]:
    gap = "NaN" if rule_set.is_quantity else "None"
    yield "def predict(row):"
    yield f'    """What the first rule that holds says of the row, or else {gap}."""'
    for name, variable in code.variables.items():
        code.use("_text")
        yield f"    {variable} = {code.use(_READERS[code.types[name]])}(row, {_literal(name)})"
    yield from [""] * bool(code.variables)
    if not rule_set.is_quantity:
        yield from _branches(rule_set, code, " " * 4, "None")
        return
    yield "    try:"
    yield from _branches(rule_set, code, " " * 8, code.use("nan"))
    yield "    except (ArithmeticError, ValueError):  # A step is undefined, or overflows."
    yield "        return nan"


def _branches(rule_set: RuleSet, code: _Code, indent: str, gap: str) -> Iterator[str]:
    """A flat run of `if`s: Python's parser takes only so many `elif`s."""
    rules, default = reachable(rule_set)
    written, is_boolean = cache(code.operand), are_truths(rule_set)

    def result(rule: Rule) -> str:
        remark = f"  #{counts_text(rule.counts)}" if rule.counts else ""
        if isinstance(rule.conclusion, Equation):
            return f"return {code.use('_finite')}({code.formula(rule.conclusion.formula)}){remark}"
        assert isinstance(rule.conclusion, Assignment)
        value = rule.conclusion.value
        return f"return {value if is_boolean else code.literal(value)}{remark}"

    for rule in rules:
        tests = [written(condition) for condition in rule.conditions]
        lone = code.lone(rule.conditions[0]) if len(tests) == 1 else ""
        line = f"{indent}if {lone or ' and '.join(tests)}:"
        if len(line) > WIDTH and len(tests) > 1:
            line = (
                f"{indent}if (\n{indent}    " + f"\n{indent}    and ".join(tests) + f"\n{indent}):"
            )
        yield line
        yield f"{indent}    {result(rule)}"
    yield indent + (result(default) if default else f"return {gap}")


def _variable(column: str) -> str:
    letters = unicodedata.normalize("NFKC", column).lower()
    name = re.sub("_+", "_", "".join(c if f"a{c}".isidentifier() else "_" for c in letters))
    name = unicodedata.normalize("NFKC", name.strip("_"))
    return name if name.isidentifier() else f"x{name}"


def _literal(value: str | int | float) -> str:
    text = repr(value)
    return f'"{text[1:-1]}"' if text[0] == "'" and '"' not in text else text


@dataclass
class _Code:
    """Writes expressions, and notes the functions that they use."""

    types: Mapping[str, Type]
    variables: Mapping[str, str]
    used: set[str] = field(default_factory=set)

    def use(self, name: str) -> str:
        self.used.add(name)
        return name

    def literal(self, value: Value) -> str:
        if isinstance(value, date):
            return f"{self.use('date')}({value.year}, {value.month}, {value.day})"
        return _literal(term_text(value) if isinstance(value, Compound) else value)

    def lone(self, condition: Condition) -> str:
        return " or ".join(self._ways(condition)) or "False"

    def operand(self, condition: Condition) -> str:
        """A condition that can stand beside an `and`."""
        ways = self._ways(condition)
        return f"({' or '.join(ways)})" if len(ways) > 1 else self.lone(condition)

    def _all(self, conditions: Conjunction) -> str:
        text = " and ".join(map(self.operand, conditions))
        return f"({text})" if len(conditions) > 1 else text

    def _ways(self, condition: Condition) -> list[str]:
        match condition:
            case Missing(column, negated):
                return [self._missing(column.name, negated)]
            case Comparison() | Membership():
                name = column_of(condition)
                ways = self._passes(name, operands(condition, self.types[name]))
                return [*ways, self._missing(name)] if condition.or_missing else ways
            case Score(votes, operator, value):
                total = " + ".join(f"{weight} * ({self.lone(test)})" for test, weight in votes)
                return [f"{total} {'==' if operator == '=' else operator} {value}"]
        assert isinstance(condition, Or)
        return [self._all(branch) for branch in condition.branches]

    def _missing(self, name: str, negated: bool = False) -> str:
        if self.types[name] == "number":
            return f"{'not ' * negated}{self.use('isnan')}({self.variables[name]})"
        return f"{self.variables[name]} is {'not ' * negated}None"

    def _passes(self, name: str, test: Operands) -> list[str]:
        cell, present = self.variables[name], self._missing(name, True)
        if test.operator not in ("=", "!="):
            order = f"{cell} {test.operator} {self._threshold(test.values[0])}"
            return [order if self.types[name] == "number" else f"{present} and {order}"]
        sets = [(cell, test.values)] if test.values else []
        sets += [(f"{self.use('_spelt')}({cell})", test.spelt)] if test.spelt else []
        ways = [self._among(subject, values, test.operator == "!=") for subject, values in sets]
        if test.operator == "!=" and self.types[name] == "text" and test.values and not test.spelt:
            return [f"{cell} not in {{{', '.join(map(self.literal, test.values))}, None}}"]
        return ways if test.operator == "=" else [" and ".join([present, *ways])]

    def _threshold(self, value: Value) -> str:
        """Python compares a large whole number exactly, and the rules as a float."""
        return self.literal(
            float(value) if isinstance(value, int) and abs(value) > 2**53 else value
        )

    def _among(self, subject: str, values: tuple[Value, ...], negated: bool) -> str:
        if len(values) == 1:
            return f"{subject} {'!=' if negated else '=='} {self.literal(values[0])}"
        return f"{subject} {'not ' * negated}in {{{', '.join(map(self.literal, values))}}}"

    def formula(self, formula: Formula, context: int = _SUM) -> str:
        """A formula, in brackets when it binds less tightly than its context."""
        match formula:
            case Chain(first, rest):
                binding = _SUM if rest[0][0] in "+-" else _PRODUCT
                parts = (f" {sign} {self.formula(part, binding + 1)}" for sign, part in rest)
                text = self.formula(first, binding) + "".join(parts)
            case Call("neg", (x,)):
                text, binding = f"-{self.formula(x, _POWER)}", _SIGNED
            case Call("pow", (x, int() as exponent)) if 0 < abs(exponent) < 100:
                text, binding = f"{self.formula(x, _POWER + 1)} ** {exponent}", _POWER
            case Call("mod", (x, y)):
                text = f"{self.formula(x, _PRODUCT)} % {self.formula(y, _SIGNED)}"
                binding = _PRODUCT
            case Call(function, arguments):
                name = {"pow": "_power", "min": "_min", "max": "_max"}.get(function, function)
                listed = f"({', '.join(map(self.formula, arguments))})" if arguments else ""
                return self.use(name) + listed
            case Column(name):
                return self.variables[name]
            case _:
                text = repr(formula)
                binding = _SIGNED if text[0] == "-" else context
        return f"({text})" if binding < context else text
