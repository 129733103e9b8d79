"""The rules as data for report.js, which applies them to the case that a reader types."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, cast

import numpy as np

from rulelearn.data.spelling import MISSING_MARKS
from rulelearn.data.table import Categories, Kind, Series, Table
from rulelearn.engine.cover import operands
from rulelearn.engine.evaluation import RuleScore
from rulelearn.language.conditions import Comparison, Condition, Membership, Missing, Or, Score
from rulelearn.language.numbers import LARGEST_WHOLE
from rulelearn.language.rules import Assignment, RuleSet
from rulelearn.language.terms import Column, Value, sort_key
from rulelearn.output.labels import clipped, label, phrase, shown
from rulelearn.output.report.cards import cell, spread

MOST_IN_MENU = 30
MOST_SUGGESTED = 200
CASES = 20


def case_form(
    scores: Sequence[RuleScore], kinds: Mapping[str, Kind], table: Table, palette: dict[Value, str]
) -> dict[str, Any]:
    """Each distinct condition is listed once, and a rule holds the places of its own."""
    places: dict[Condition, int] = {}
    class_of = {value: place for place, value in enumerate(palette)}
    rules = [
        {
            "tests": [places.setdefault(test, len(places)) for test in score.rule.conditions],
            "says": class_of[cast(Assignment, score.rule.conclusion).value],
            "cover": score.cover,
            "errors": score.errors,
        }
        for score in scores
    ]
    named = operands(RuleSet(tuple(score.rule for score in scores)))
    fields = [_field(n, kind, table[n], named.get(n, set())) for n, kind in kinds.items()]
    rows = spread(np.arange(len(table)), CASES).tolist()
    return {
        "fields": fields,
        "tests": _tests(list(places), kinds),
        "rules": rules,
        "classes": [{"name": label(value), "colour": colour} for value, colour in palette.items()],
        "cases": [[_typed(cell(table[name], row)) for name in kinds] for row in rows],
        "missingMarks": sorted(MISSING_MARKS),
    }


def _typed(value: Value | None) -> str:
    return "" if value is None else str(value)


def _field(name: str, kind: Kind, column: Series, named: set[Value]) -> dict[str, Any]:
    """How a column is asked for: as a `number`, a `date`, `text` or from a `menu`."""
    if not isinstance(column, Categories):
        return {"name": shown(name), "input": "date" if column.are_dates else "number"}
    commonest = np.argsort(-column.counts(), kind="stable")[:MOST_SUGGESTED].tolist()
    values = sorted({*named, *(column.values[code] for code in commonest)}, key=sort_key)
    choices = list(dict.fromkeys(map(str, values)))
    if len(choices) <= MOST_IN_MENU:
        asked = "menu"
    else:
        asked = "number" if kind == "value" and all(map(_is_exact, values)) else "text"
    return {"name": shown(name), "input": asked, "choices": choices}


def _is_exact(value: Value) -> bool:
    """Whether it is a number that JavaScript tells from its neighbours."""
    return isinstance(value, float) or (isinstance(value, int) and abs(value) < LARGEST_WHOLE)


def _tests(conditions: list[Condition], kinds: Mapping[str, Kind]) -> list[dict[str, Any]]:
    fields = {name: place for place, name in enumerate(kinds)}

    def encoded(condition: Condition) -> dict[str, Any]:
        match condition:
            case Or(branches):
                return {"any": [list(map(encoded, branch)) for branch in branches]}
            case Score(votes, operator, value):
                listed = [[encoded(test), weight] for test, weight in votes]
                return {"votes": listed, "operator": operator, "values": [value]}
            case Missing(Column(name), negated):
                operator, values, if_missing = "!=" if negated else "=", [], not negated
            case Comparison(Column(name), operator, operand, if_missing):
                values = [_comparable(cast(Value, operand), kinds[name])]
            case Membership(Column(name), members, negated, if_missing):
                operator = "!=" if negated else "="
                values = [_comparable(value, kinds[name]) for value in members]
        return {"field": fields[name], "operator": operator, "values": values, "gap": if_missing}

    return [
        encoded(condition) | {"words": [clipped(part, 400) for part in phrase(condition)]}
        for condition in conditions
    ]


def _comparable(value: Value, kind: Kind) -> str | float:
    """ISO dates are in order as text, and a long code keeps its digits as text."""
    is_number = isinstance(value, int | float) and (kind == "number" or _is_exact(value))
    return float(cast(float, value)) if is_number else str(value)
