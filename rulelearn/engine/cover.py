"""Which rows of a table meet a condition, and which rule decides each row."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import date
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from rulelearn.data.table import Categories, Kind, Numbers, Rows, Series, Table, as_number
from rulelearn.engine.arithmetic import compute
from rulelearn.errors import RulelearnError
from rulelearn.language.conditions import (
    Comparison,
    Condition,
    Membership,
    Missing,
    Or,
    Score,
    tests,
)
from rulelearn.language.merging import COMPARE
from rulelearn.language.rules import Assignment, Counts, Equation, Rule, RuleSet
from rulelearn.language.terms import Column, Value, leaves

NO_RULE = -1

Mask = NDArray[np.bool_]


def holds(condition: Condition, table: Table, rows: Rows = slice(None)) -> Mask:
    """For each of the rows, whether it meets the condition."""
    match condition:
        case Missing(Column(name), negated):
            return np.asarray(table[name].take(rows).missing != negated)
        case Comparison(Column(name)) | Membership(Column(name)):
            return _passes(condition, table[name], rows)
        case Score(votes, operator, value):
            score = sum(weight * holds(test, table, rows) for test, weight in votes)
            return np.asarray(COMPARE[operator](score, value))
        case Or(branches):
            each = [np.all([holds(c, table, rows) for c in branch], axis=0) for branch in branches]
            return np.asarray(np.any(each, axis=0))
    raise RulelearnError(f"`{condition}` is not a test on a column.")


def _passes(test: Comparison | Membership, column: Series, rows: Rows) -> Mask:
    if isinstance(test, Membership):
        operator, values = "!=" if test.negated else "=", test.values
    else:
        operator, values = test.operator, (cast(Value, test.value),)
    if isinstance(column, Categories):
        passing = np.full(len(column.values) + 1, operator == "!=")
        if operator in ("=", "!="):
            codes = column.codes_by_value
            passing[[code for value in values for code in codes.get(value, ())]] = operator == "="
        else:
            passing[:-1] = COMPARE[operator](np.array(column.values), values[0])
        passing[-1] = test.or_missing
        return np.asarray(passing[column.codes[rows]])
    cells = column.numbers[rows]
    kinds = date if column.are_dates else int | float
    numbers = [as_number(cast(Any, value)) for value in values if isinstance(value, kinds)]
    if operator in ("=", "!="):
        passed = np.isin(cells, numbers, invert=operator == "!=")
        return np.where(np.isnan(cells), test.or_missing, passed)
    passed = COMPARE[operator](cells, numbers[0])
    return np.asarray(passed | np.isnan(cells) if test.or_missing else passed)


def deciding_rule(rule_set: RuleSet, table: Table) -> NDArray[np.int32]:
    """For each row, the index in `with_default` of the first rule that holds, or `NO_RULE`.

    Neighbouring rules share the work on the conditions that they share, as a tree's paths do.
    """
    decided = np.full(len(table), NO_RULE, np.int32)
    tested: list[Condition] = []
    passing = [np.arange(len(table))]
    for index, lasting in enumerate(_lasting(rule_set.with_default)):
        shared = next((n for n, old in enumerate(tested) if old not in lasting), len(tested))
        del tested[shared:], passing[shared + 1 :]
        passing[-1] = rows = passing[-1][decided[passing[-1]] == NO_RULE]
        for condition in sorted(lasting.keys() - tested, key=lasting.__getitem__, reverse=True):
            if len(rows):
                rows = rows[holds(condition, table, rows)]
            tested.append(condition)
            passing.append(rows)
        decided[rows] = index
    return decided


def _lasting(rules: Sequence[Rule]) -> list[dict[Condition, int]]:
    """For each rule's conditions, how many rules in a row have them from there on."""
    found: list[dict[Condition, int]] = [{}]
    for rule in reversed(rules):
        found.append({condition: found[-1].get(condition, 0) + 1 for condition in rule.conditions})
    return found[:0:-1]


def tally(decided: NDArray[np.int32], actual: Categories) -> dict[tuple[int, Value], int]:
    """The rows of each deciding rule and actual class."""
    size = len(actual.values)
    cells, rows = np.unique(
        (decided.astype(np.int64) + 1) * size + actual.codes, return_counts=True
    )
    pairs = zip(cells.tolist(), rows.tolist(), strict=True)
    return {(cell // size - 1, actual.values[cell % size]): count for cell, count in pairs}


def with_counts(rule_set: RuleSet, table: Table) -> RuleSet:
    """Rules about a class, each with the counts of the rows that it decides."""
    actual = table[rule_set.target or ""].as_categories()
    counts: dict[int, Counts] = defaultdict(tuple)
    for (index, value), rows in tally(deciding_rule(rule_set, table), actual).items():
        counts[index] += ((value, rows),)
    rules = [replace(rule, counts=counts[n]) for n, rule in enumerate(rule_set.with_default)]
    return RuleSet(tuple(rules[: len(rule_set.rules)]), rule_set.default and rules[-1])


def conclude(rule_set: RuleSet, table: Table, decided: NDArray[np.int32]) -> Series:
    """What the deciding rules say of each row; missing where no rule holds."""
    name = rule_set.target or ""
    conclusions = [rule.conclusion for rule in rule_set.with_default]
    if not rule_set.is_quantity:
        return Categories.of(name, decided, [cast(Assignment, c).value for c in conclusions])
    numbers = np.full(len(table), np.nan)
    order = np.argsort(decided, kind="stable")
    groups = np.split(order, np.searchsorted(decided[order], np.arange(len(conclusions))))
    for conclusion, rows in zip(conclusions, groups[1:], strict=True):
        numbers[rows] = _computed(cast(Equation, conclusion), table, rows)
    return Numbers(name, numbers)


def _computed(equation: Equation, table: Table, rows: Rows) -> NDArray[np.float64]:
    return compute(equation.formula, lambda leaf: cast(Numbers, table[leaf.name]).numbers[rows])


def operands(rule_set: RuleSet) -> dict[str, set[Value]]:
    """The values that the rules compare each column with."""
    found: dict[str, set[Value]] = defaultdict(set)
    for test in tests({condition for rule in rule_set.rules for condition in rule.conditions}):
        if isinstance(test, Comparison | Membership):
            values = test.values if isinstance(test, Membership) else [cast(Value, test.value)]
            found[cast(Column, test.subject).name].update(values)
    return dict(found)


def column_kinds(rule_set: RuleSet) -> dict[str, Kind]:
    """How the rules use each column that they read, in order of first use."""
    uses: dict[str, set[Kind]] = {}
    for rule in rule_set.with_default:
        for test in tests(rule.conditions):
            if isinstance(test, Comparison | Membership | Missing):
                uses.setdefault(cast(Column, test.subject).name, set()).update(_kinds(test))
        if isinstance(rule.conclusion, Equation):
            for leaf in leaves(rule.conclusion.formula):
                if isinstance(leaf, Column):
                    uses.setdefault(leaf.name, set()).add("number")
    return {name: _one_kind(name, kinds) for name, kinds in uses.items()}


def _kinds(test: Comparison | Membership | Missing) -> Iterable[Kind]:
    if isinstance(test, Missing):
        return
    is_ordered = isinstance(test, Comparison) and test.operator not in ("=", "!=")
    for value in test.values if isinstance(test, Membership) else [test.value]:
        if isinstance(value, int | float):
            yield "number" if is_ordered else "value"
        else:
            yield "date" if isinstance(value, date) else "text"


def _one_kind(name: str, kinds: set[Kind]) -> Kind:
    strong = sorted(kinds - {"value"})
    if len(strong) > 1:
        raise RulelearnError(
            f"the rules use column {name!r} as {' and as '.join(strong)}. Use it one way."
        )
    return strong[0] if strong else "value"
