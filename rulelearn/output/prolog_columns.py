"""Rules about a column as Prolog over facts such as `outlook(day1, sunny)`."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from itertools import count
from string import Template

from rulelearn.language.conditions import (
    Comparison,
    Condition,
    Conjunction,
    Membership,
    Missing,
    Or,
    Score,
)
from rulelearn.language.prolog_words import atom_text, value_text
from rulelearn.language.rules import Assignment, Equation, Rule, RuleSet
from rulelearn.language.terms import Column, Value
from rulelearn.output.expected import (
    Operands,
    Type,
    column_of,
    expected_types,
    operands,
    reachable,
    unused_name,
    variable_names,
)
from rulelearn.output.prolog import ARITHMETIC, formula_text
from rulelearn.output.prolog_helpers import HELPERS

_TYPE_WORDS = {"text": "Text", "number": "Number", "date": "'YYYY-MM-DD'", "any": "Value"}

_STANDARD = frozenset(
    """atom_chars atom_codes atom_length char_code clause close copy_term get_byte get_char get_code
    keysort length number_chars number_codes peek_byte peek_char peek_code phrase put_byte put_char
    put_code read read_term sort term_variables write writeq""".split()  # noqa: SIM905
)
"""Standard predicates of two arguments, which facts may replace only after a declaration."""


def column_prolog(rule_set: RuleSet) -> str:
    """A predicate `target(Row, Value)`, and what it needs to read the facts."""
    target, types = rule_set.target or "", expected_types(rule_set)
    name = unused_name(target, types)
    helpers = {
        word: atom_text(unused_name(f"{name}_{word}", types)) for word in (*HELPERS, "row", "text")
    }
    goals = _Goals(types, variable_names(types, _variable, ("Row", "Value")), helpers)
    parts = ["\n".join(_heading(name, types)), "\n".join(_clause(name, rule_set, goals))]
    needed = {"fact" if types else "", *types.values(), "spells" if goals.spells else ""}
    parts += [Template(text).substitute(helpers) for w, text in HELPERS.items() if w in needed]
    text = "\n\n".join(parts)
    return text if text.isascii() else f":- encoding(utf8).\n{text}"


def _heading(name: str, types: Mapping[str, Type]) -> Iterator[str]:
    yield f"% {atom_text(name)}(Row, Value): what the first rule that holds says of a row."
    if types:
        yield "% Expects these facts. No fact, '' and ? are missing; another type is an error."
    yield from (f"%   {atom_text(n)}(Row, {_TYPE_WORDS[type_]})" for n, type_ in types.items())
    for standard in sorted(_STANDARD & {name, *types}):
        yield f":- redefine_system_predicate({standard}(_, _))."


def _clause(name: str, rule_set: RuleSet, goals: _Goals) -> Iterator[str]:
    rules, default = reachable(rule_set)
    helpers, written = goals.helpers, cache(goals.goal)
    branches = [(", ".join(map(written, r.conditions)), goals.outcome(r)) for r in rules]
    last = goals.outcome(default) if default else "fail"
    yield f"{atom_text(name)}({'Row' if goals.types else '_Row'}, Value) :-"
    if goals.types:
        yield f"    {helpers['row']}([{', '.join(map(atom_text, goals.types))}], Row),"
    for column, type_ in goals.types.items():
        reader = helpers["text" if type_ == "any" else type_]
        variable = goals.variables[column] if column in goals.read else "_"
        yield f"    {reader}({atom_text(column)}, Row, {variable}),"
    for index, (test, outcome) in enumerate(branches):
        yield f"    {';' if index else '('}   {test}"
        yield f"    ->  {outcome}"
    yield f"    ;   {last}\n    )." if branches else f"    {last}."


def _variable(column: str) -> str:
    name = "".join(word.capitalize() for word in re.findall("[a-zA-Z0-9]+", column))
    return name if name[:1].isalpha() else f"X{name}"


@dataclass
class _Goals:
    """Writes goals over the variables that hold a row's cells, and notes which they read."""

    types: Mapping[str, Type]
    variables: Mapping[str, str]
    helpers: Mapping[str, str]
    read: set[str] = field(default_factory=set)
    spells: bool = False
    _votes: Iterator[int] = field(default_factory=lambda: count(1))

    def outcome(self, rule: Rule) -> str:
        if isinstance(rule.conclusion, Equation):
            formula = formula_text(rule.conclusion.formula, lambda leaf: self._cell(leaf.name))
            return f"catch(Value is float({formula}), error(_, _), fail)"
        assert isinstance(rule.conclusion, Assignment)
        return f"Value = {value_text(rule.conclusion.value)}"

    def goal(self, condition: Condition) -> str:
        match condition:
            case Missing(column, negated):
                return f"{self._cell(column.name)} {_same(negated)} ''"
            case Comparison() | Membership():
                name = column_of(condition)
                goal = self._passes(name, operands(condition, self.types[name]))
                if not condition.or_missing:
                    return goal
                goal = goal.removeprefix(f"{self.goal(Missing(Column(name), True))}, ")
                return f"( {self._cell(name)} == '' -> true ; {goal} )"
            case Score(votes, operator, value):
                names = [f"Vote_no_{next(self._votes)}" for _ in votes]
                cast = (
                    f"( {self.goal(test)} -> {name} = {value_text(weight)} ; {name} = 0 )"
                    for name, (test, weight) in zip(names, votes, strict=True)
                )
                total = f"{' + '.join(names)} {ARITHMETIC[operator]} {value_text(value)}"
                return ", ".join([*cast, total])
        assert isinstance(condition, Or)
        return f"( {' ; '.join(map(self._all, condition.branches))} )"

    def _all(self, conditions: Conjunction) -> str:
        return ", ".join(map(self.goal, conditions))

    def _cell(self, name: str) -> str:
        self.read.add(name)
        return self.variables[name]

    def _passes(self, name: str, test: Operands) -> str:
        if test.operator == "=" and not (test.values or test.spelt):
            return "fail"
        cell, is_number = self._cell(name), self.types[name] == "number"
        present = f"{cell} \\== ''"
        if test.operator not in ("=", "!="):
            sign = "@" * (not is_number) + ARITHMETIC[test.operator]
            return f"{present}, {cell} {sign} {value_text(test.values[0])}"
        negated = test.operator == "!="
        ways = [_among(cell, test.values, negated, is_number)] if test.values else []
        if test.spelt:
            self.spells = True
            numbers = ", ".join(map(value_text, test.spelt))
            ways.append("\\+ " * negated + f"{self.helpers['spells']}({cell}, [{numbers}])")
        if negated or is_number:
            return ", ".join([present, *ways])
        return ways[0] if len(ways) == 1 else f"( {' ; '.join(ways)} )"


def _same(negated: bool) -> str:
    return "\\==" if negated else "=="


def _among(cell: str, values: tuple[Value, ...], negated: bool, is_number: bool) -> str:
    if len(values) == 1:
        sign = ARITHMETIC["!=" if negated else "="] if is_number else _same(negated)
        return f"{cell} {sign} {value_text(values[0])}"
    listed = ", ".join(value_text(float(v) if isinstance(v, int) else v) for v in values)
    return "\\+ " * negated + f"memberchk({cell}, [{listed}])"
