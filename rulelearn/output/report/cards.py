"""The report's list of rules: which ones it shows, and with which rows."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulelearn.data.table import MISSING, Numbers, Series, Table
from rulelearn.engine.evaluation import RuleScore
from rulelearn.language.conditions import terms
from rulelearn.language.rules import Equation, Rule
from rulelearn.language.terms import Column, Value, leaves

MOST_RULES = 1000
MOST_WITH_ROWS = 200
MOST_COLUMNS = 12
ROWS = 3

Indices = NDArray[np.intp]


class Sample(NamedTuple):
    """A row of the data, counted from 1, with its cells in the columns of its card."""

    number: int
    cells: list[Value | None]
    actual: Value | None
    predicted: Value | None


class Samples(NamedTuple):
    """The first `used` of the columns are those that the rule reads."""

    columns: list[str]
    used: int
    right: list[Sample]
    wrong: list[Sample]


@dataclass(frozen=True)
class Card:
    """A rule, with its place in `with_default` counted from 1."""

    number: int
    score: RuleScore
    samples: Samples | None


@dataclass(frozen=True)
class Outcomes:
    """For each row of a table, its deciding rule, its target and what the rules say."""

    table: Table
    decided: NDArray[np.int32]
    actual: Series
    predicted: Series


def largest(scores: Sequence[RuleScore], most: int) -> list[int]:
    """The places, in order, of the ELSE and the rules that cover most."""
    places = sorted(range(len(scores)), key=lambda i: (not scores[i].is_default, -scores[i].cover))
    return sorted(places[:most])


def cards(scores: Sequence[RuleScore], outcomes: Outcomes, inputs: Sequence[str]) -> list[Card]:
    rows_of = _rows_by_rule(outcomes)
    sampled = set(largest(scores, MOST_WITH_ROWS))
    return [
        Card(
            place + 1,
            scores[place],
            _samples(scores[place].rule, rows_of(place), outcomes, inputs)
            if place in sampled and scores[place].cover
            else None,
        )
        for place in largest(scores, MOST_RULES)
    ]


def cell(column: Series, row: int) -> Value | None:
    if isinstance(column, Numbers):
        return None if np.isnan(number := column.numbers[row]) else column.value(float(number))
    return None if (code := column.codes[row]) == MISSING else column.values[code]


def spread(rows: Indices, most: int) -> Indices:
    """Some of the rows, evenly spaced, since the first few of a sorted file are all alike."""
    return rows.take(np.linspace(0, len(rows) - 1, min(most, len(rows))).astype(np.intp))


def _rows_by_rule(outcomes: Outcomes) -> Callable[[int], Indices]:
    judged = np.flatnonzero(~outcomes.actual.missing & ~outcomes.predicted.missing)
    order = judged[np.argsort(outcomes.decided[judged], kind="stable")]
    starts = np.searchsorted(outcomes.decided[order], np.arange(outcomes.decided.max() + 2))
    return lambda place: order[starts[place] : starts[place + 1]]


def _samples(rule: Rule, rows: Indices, outcomes: Outcomes, inputs: Sequence[str]) -> Samples:
    table = outcomes.table
    used = [table[name].name for name in _columns_of(rule)]
    ranked = dict.fromkeys([*used, *(table[name].name for name in inputs), *table.names])
    names = [name for name in ranked if name != outcomes.actual.name][:MOST_COLUMNS]

    def sample(row: int) -> Sample:
        cells = [cell(table[name], row) for name in names]
        return Sample(row + 1, cells, cell(outcomes.actual, row), cell(outcomes.predicted, row))

    right, wrong = (list(map(sample, part.tolist())) for part in _best_and_worst(rows, outcomes))
    return Samples(names, len(used), right, wrong)


def _columns_of(rule: Rule) -> list[str]:
    computed = leaves(rule.conclusion.formula) if isinstance(rule.conclusion, Equation) else ()
    read = (term for term in (*terms(rule.conditions), *computed) if isinstance(term, Column))
    return list(dict.fromkeys(column.name for column in read))


def _best_and_worst(rows: Indices, outcomes: Outcomes) -> tuple[Indices, Indices]:
    """Rows that one rule gets right and wrong or, for a quantity, nearest and furthest."""
    actual, predicted = outcomes.actual, outcomes.predicted
    if isinstance(actual, Numbers):
        assert isinstance(predicted, Numbers)
        misses = np.abs(actual.numbers[rows] - predicted.numbers[rows])
        order = np.argsort(misses, kind="stable")
        furthest = order[min(ROWS, len(rows) // 2) :][::-1][:ROWS]
        furthest = furthest[misses[furthest] > 0]
        return rows[order[: min(ROWS, len(rows) - len(furthest))]], rows[furthest]
    said = cell(predicted, rows[0])
    is_right = np.isin(actual.codes[rows], actual.codes_by_value.get(said, []))  # type: ignore[arg-type]
    return spread(rows[is_right], ROWS), spread(rows[~is_right], ROWS)
