"""Which rows of a table meet a condition, and which rule decides each row."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import date
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from rulelearn.data.table import Categories, Kind, Numbers, Rows, Series, Table, as_number
from rulelearn.engine.arithmetic import compute
from rulelearn.errors import RulelearnError
from rulelearn.language.conditions import (
    Atom,
    Comparison,
    Condition,
    Conjunction,
    Membership,
    Missing,
    Or,
    Score,
    tests,
)
from rulelearn.language.merging import COMPARE
from rulelearn.language.rules import Assignment, Counts, Equation, Rule, RuleSet
from rulelearn.language.terms import Column, Formula, Value, leaves
from rulelearn.language.trees import Node, Tree

NO_RULE = -1

Mask = NDArray[np.bool_]

_Branch = tuple[int, Conjunction, int]
"""Its depth, its conditions, and its verdict on the rows that meet them and all above."""


def holds(condition: Condition, table: Table, rows: Rows = slice(None)) -> Mask:
    """For each of the rows, whether it meets the condition."""
    match condition:
        case Comparison(Column(name)) | Membership(Column(name)):
            return _passes(condition, table[name], rows)
        case Missing(Column(name), negated):
            return np.asarray(table[name].take(rows).missing != negated)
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
        return passing.take(column.codes[rows])
    cells = column.numbers[rows]
    kinds = date if column.are_dates else int | float
    numbers = [as_number(cast(Any, value)) for value in values if isinstance(value, kinds)]
    if operator in ("=", "!="):
        passed = np.isin(cells, numbers, invert=operator == "!=")
        return np.where(np.isnan(cells), test.or_missing, passed)
    passed = COMPARE[operator](cells, numbers[0])
    return np.asarray(passed | np.isnan(cells) if test.or_missing else passed)


def deciding_rule(model: RuleSet | Tree, table: Table) -> NDArray[np.int32]:
    """For each row, the index in `with_default` of the first rule or leaf that holds, or else
    `NO_RULE`."""
    if isinstance(model, RuleSet):
        return _routed(_as_branches(model.with_default), table)
    depths = [*model.depths(), 0]
    branches = (
        (depths[index], node.conditions, index if node.conclusion else NO_RULE)
        for index, node in enumerate(model.with_default)
    )
    return _routed(branches, table)


def _routed(branches: Iterable[_Branch], table: Table) -> NDArray[np.int32]:
    """Take the rows down the branches, which come depth first. A row stops at its first verdict."""
    decided = np.full(len(table), NO_RULE, np.int32)
    reaching = [np.arange(len(table))]
    for depth, conditions, verdict in branches:
        rows = reaching[depth]
        if len(rows) and len(reaching) > depth + 1:  # An earlier sibling took some.
            reaching[depth] = rows = rows.compress(decided[rows] == NO_RULE)
        for condition in conditions:
            if len(rows):
                rows = rows.compress(holds(condition, table, rows))
        if verdict != NO_RULE:
            decided[rows] = verdict
        reaching[depth + 1 :] = [rows]
    return decided


def _as_branches(rules: Sequence[Rule]) -> Iterator[_Branch]:
    """Neighbouring rules share the conditions that they have in common, as a tree's paths do."""
    conditions, numbered = _numbered(rules)
    path: list[int] = []
    for index, lasting in enumerate(_lasting(numbered)):
        del path[next((n for n, old in enumerate(path) if old not in lasting), len(path)) :]
        for new in sorted(lasting.keys() - path, key=lasting.__getitem__, reverse=True):
            if lasting[new] > 1:
                yield len(path), (conditions[new],), NO_RULE
                path.append(new)
        yield len(path), tuple(conditions[own] for own in lasting if own not in path), index


def _numbered(rules: Sequence[Rule]) -> tuple[list[Condition], list[list[int]]]:
    """The different conditions, and each rule's as places among them."""
    places: dict[Condition, int] = {}
    by_id = {id(c): places.setdefault(c, len(places)) for c in _distinct_conditions(rules)}
    return list(places), [[by_id[id(c)] for c in rule.conditions] for rule in rules]


def _distinct_conditions(rules: Iterable[Rule | Node]) -> Iterable[Condition]:
    """Each object once. A tree's paths share most of theirs, and identity is quick to tell."""
    return {id(c): c for rule in rules for c in rule.conditions}.values()


def _lasting(rules: list[list[int]]) -> list[dict[int, int]]:
    """For each rule's conditions, how many rules in a row have them from there on."""
    found: list[dict[int, int]] = [{}]
    for conditions in reversed(rules):
        later = found[-1]
        found.append({condition: later.get(condition, 0) + 1 for condition in conditions})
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


def conclude(model: RuleSet | Tree, table: Table, decided: NDArray[np.int32]) -> Series:
    """What the deciding rules say of each row; missing where no rule holds."""
    name = model.target or ""
    conclusions = [rule.conclusion for rule in model.with_default]
    if not model.is_quantity:
        said = [c.value if isinstance(c, Assignment) else None for c in conclusions]
        return Categories.of(name, decided, said)
    formulas = [cast(Equation, c).formula if c else np.nan for c in conclusions]
    constants = [formula if isinstance(formula, int | float) else np.nan for formula in formulas]
    numbers = np.array([*constants, np.nan], float)[decided]
    if computed := [n for n, formula in enumerate(formulas) if formula is not constants[n]]:
        order = np.argsort(decided, kind="stable")
        starts = np.searchsorted(decided[order], np.arange(len(formulas) + 1))
        for index in computed:
            rows = order[starts[index] : starts[index + 1]]
            numbers[rows] = _computed(formulas[index], table, rows)
    return Numbers(name, numbers)


def _computed(formula: Formula, table: Table, rows: Rows) -> NDArray[np.float64]:
    return compute(formula, lambda leaf: cast(Numbers, table[leaf.name]).numbers[rows])


def operands(model: RuleSet | Tree) -> dict[str, set[Value]]:
    """The values that the rules compare each column with."""
    found: dict[str, set[Value]] = defaultdict(set)
    for test in tests(_distinct_conditions(model.with_default)):
        if isinstance(test, Comparison | Membership):
            values = test.values if isinstance(test, Membership) else [cast(Value, test.value)]
            found[cast(Column, test.subject).name].update(values)
    return dict(found)


def column_kinds(model: RuleSet | Tree) -> dict[str, Kind]:
    """How the rules use each column that they read, in order of first use."""
    uses: dict[str, set[Kind]] = defaultdict(set)
    seen: set[int] = set()
    for rule in model.with_default:
        if new := [condition for condition in rule.conditions if id(condition) not in seen]:
            seen.update(map(id, new))
            for test in tests(new):
                if not isinstance(test, Atom):
                    uses[cast(Column, test.subject).name].update(_kinds(test))
        if isinstance(rule.conclusion, Equation):
            for leaf in leaves(rule.conclusion.formula):
                if isinstance(leaf, Column):
                    uses[leaf.name].add("number")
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
