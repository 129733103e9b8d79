"""What every export of rules about a column shares: each column's type, and a test's operands."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from itertools import chain, count
from typing import Literal, TypeAlias, cast

from rulelearn.engine.cover import column_kinds
from rulelearn.engine.evaluation import classes_of
from rulelearn.language.conditions import Comparison, Membership, Missing, tests
from rulelearn.language.numbers import plain
from rulelearn.language.printing import term_text
from rulelearn.language.rules import Rule, RuleSet
from rulelearn.language.terms import Column, Value
from rulelearn.language.words import read_value

Type: TypeAlias = Literal["text", "number", "date", "any"]
"""A column has any type when the rules only ask whether it is missing."""

Scalar: TypeAlias = str | int | float | date

GAPS = ("", "?")
"""The text that is a missing value."""

NUMBER = "[-+]?((0|[1-9][0-9]*)([.][0-9]*)?|[.][0-9]+)([eE][-+]?[0-9]+)?"
"""Text that spells a number, in the syntax that all engines of regular expressions share."""


def expected_types(rule_set: RuleSet) -> dict[str, Type]:
    """The type of each column that the rules read, in order of first use."""
    compared = set(map(column_of, _distinct_tests(rule_set)))
    return {
        name: kind if kind != "value" else "number" if name in compared else "any"
        for name, kind in column_kinds(rule_set).items()
    }


def column_of(test: Comparison | Membership | Missing) -> str:
    return cast(Column, test.subject).name


@dataclass(frozen=True)
class Operands:
    """What a cell is compared with. `=` means "one of these", and `!=` "none of them".

    `spelt` are the numbers that a cell of text equals when it spells them.
    """

    operator: str
    values: tuple[Scalar, ...]
    spelt: tuple[int | float, ...] = ()


def operands(test: Comparison | Membership, type_: Type) -> Operands:
    """The test's operands, without those that no cell of this type can equal."""
    if isinstance(test, Membership):
        operator, values = "!=" if test.negated else "=", test.values
    else:
        operator, values = test.operator, (cast(Value, test.value),)
    if operator not in ("=", "!="):
        return Operands(operator, (cast(Scalar, values[0]),))
    numbers = tuple(plain(value) for value in values if isinstance(value, int | float))
    if type_ == "text":
        words = (v for v in values if isinstance(v, str) and v == v.strip(" ") and v not in GAPS)
        return Operands(operator, tuple(words), numbers)
    meant = [_meaning(value) if isinstance(value, str) else value for value in values]
    if type_ == "date":
        return Operands(operator, tuple(value for value in meant if isinstance(value, date)))
    return Operands(operator, tuple(plain(v) for v in meant if isinstance(v, int | float)))


def _meaning(word: str) -> Scalar:
    """The number or date that is written just so."""
    value = read_value(word)
    return value if str(plain(value) if isinstance(value, int | float) else value) == word else word


def reachable(rule_set: RuleSet) -> tuple[tuple[Rule, ...], Rule | None]:
    """The rules that test something, and the one that takes the other rows."""
    rules = rule_set.with_default
    last = next((index for index, rule in enumerate(rules) if not rule.conditions), len(rules))
    return rules[:last], rules[last] if last < len(rules) else None


def class_values(rule_set: RuleSet) -> dict[Value, Scalar]:
    """Each class for a form that has one type for all of them: text, where they are mixed."""
    classes = [] if rule_set.is_quantity else classes_of(rule_set)
    if any(all(isinstance(c, kind) for c in classes) for kind in (int | float, date)):
        return {value: cast(Scalar, value) for value in classes}
    return {value: value if isinstance(value, str) else term_text(value) for value in classes}


def are_truths(rule_set: RuleSet) -> bool:
    """Whether the classes are the words True and False, which `predict` gives as Booleans."""
    return class_values(rule_set).keys() <= {"True", "False"}


def columns_tested_for(rule_set: RuleSet, fits: Callable[[str], bool]) -> set[str]:
    """The columns that are compared with words that fit, and with nothing else."""
    verdicts: dict[str, bool] = {}
    for test in _distinct_tests(rule_set):
        values = test.values if isinstance(test, Membership) else (test.value,)
        all_fit = all(isinstance(value, str) and fits(value) for value in values)
        verdicts[column_of(test)] = all_fit and verdicts.get(column_of(test), True)
    return {name for name, all_fit in verdicts.items() if all_fit}


def _distinct_tests(rule_set: RuleSet) -> Iterator[Comparison | Membership]:
    distinct = {condition for rule in rule_set.rules for condition in rule.conditions}
    return (test for test in tests(distinct) if isinstance(test, Comparison | Membership))


def variable_names(
    columns: Iterable[str], spelt: Callable[[str], str], reserved: Iterable[str]
) -> dict[str, str]:
    """A different variable for each column, as near as can be to how a language spells it."""
    taken, variables = set(reserved), {}
    for name in columns:
        variables[name] = unused_name(spelt(name), taken)
        taken.add(variables[name])
    return variables


def unused_name(wanted: str, taken: Container[str]) -> str:
    """The wanted name or, where that is taken, it with the first number that is free."""
    names = chain([wanted], (f"{wanted}_{number}" for number in count(2)))
    return next(name for name in names if name not in taken)
