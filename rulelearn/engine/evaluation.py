"""How well a model fits some data: in all, for each class and for each rule."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from numpy.typing import NDArray

from rulelearn.data.column_types import Typist
from rulelearn.data.letter_case import merged_classes
from rulelearn.data.table import MISSING, Categories, Kind, Numbers, Series, Table
from rulelearn.engine.cover import conclude, deciding_rule
from rulelearn.errors import RulelearnError
from rulelearn.language.rules import Assignment, Rule, RuleSet
from rulelearn.language.terms import Value, sort_key
from rulelearn.language.words import read_value

if TYPE_CHECKING:
    from rulelearn.engine.datalog import Verdict


@dataclass(frozen=True)
class RuleScore:
    """The rows that a rule decides. Its `errors` are wrong rows or, for a quantity, the RMSE."""

    rule: Rule
    cover: int
    errors: float
    is_default: bool = False


@dataclass(frozen=True)
class ClassEvaluation:
    """`confusion[actual][predicted]` counts rows; predicted is None where no rule holds."""

    confusion: dict[Value, dict[Value | None, int]]
    rules: tuple[RuleScore, ...]

    @property
    def rows(self) -> int:
        return sum(sum(row.values()) for row in self.confusion.values())

    @property
    def right(self) -> int:
        return sum(row.get(actual, 0) for actual, row in self.confusion.items())

    @property
    def accuracy(self) -> float:
        return self.right / self.rows

    @property
    def recall(self) -> dict[Value, float]:
        totals = {actual: sum(row.values()) for actual, row in self.confusion.items()}
        return {c: self.confusion[c].get(c, 0) / total for c, total in totals.items() if total}

    @property
    def balanced_accuracy(self) -> float:
        return sum(self.recall.values()) / len(self.recall)


@dataclass(frozen=True)
class QuantityEvaluation:
    """Errors over the rows that got a number; `unanswered` rows did not."""

    rows: int
    unanswered: int
    rmse: float
    mae: float
    r2: float
    rules: tuple[RuleScore, ...]


Evaluation = ClassEvaluation | QuantityEvaluation


def classes_of(rule_set: RuleSet) -> list[Value]:
    """Every class that the rules conclude or count, in order."""
    rules = rule_set.with_default
    concluded = (cast(Assignment, rule.conclusion).value for rule in rules)
    counted = (value for rule in rules for value, _ in rule.counts)
    return sorted({*concluded, *counted}, key=sort_key)


def target_kind(rule_set: RuleSet) -> Kind:
    if rule_set.is_quantity:
        return "number"
    return "text" if any(isinstance(c, str) for c in classes_of(rule_set)) else "value"


def actual_values(rule_set: RuleSet, table: Table) -> Series:
    """The target column, with each class spelt as the rules spell it."""
    column = Typist(table.source).conformed(table[rule_set.target or ""], target_kind(rule_set))
    if isinstance(column, Numbers):
        return column
    classes = classes_of(rule_set)
    alike = Counter(_folded(value) for value in classes)
    spelt = {_folded(value): value for value in classes if alike[_folded(value)] == 1}
    known = set(classes)
    column = merged_classes(column, lambda note: None)
    return column.mapped(
        lambda value: value if value in known else spelt.get(_folded(value), value)
    )


def _folded(value: Value) -> Value:
    return read_value(value.strip().casefold()) if isinstance(value, str) else value


def evaluate_table(rule_set: RuleSet, table: Table) -> Evaluation:
    """Compare the rules with the target column, on the rows that have a value there."""
    actual = actual_values(rule_set, table)
    known = ~actual.missing
    if not known.any():
        message = f"no row has a value for {actual.name!r} to compare with. Use `predict`."
        raise RulelearnError(message, table.source)
    if not known.all():
        table, actual = table.take(known), actual.take(known)
    decided = deciding_rule(rule_set, table)
    predicted = conclude(rule_set, table, decided)
    if isinstance(actual, Numbers):
        return _of_quantity(rule_set, decided, actual.numbers, cast(Numbers, predicted).numbers)
    said = [cast(Assignment, rule.conclusion).value for rule in rule_set.with_default]
    size = len(actual.values)
    cells = (decided.astype(np.int64) + 1) * size + actual.codes
    found, rows = np.unique(cells, return_counts=True)
    counts = {
        (cell // size - 1, actual.values[cell % size]): count
        for cell, count in zip(found.tolist(), rows.tolist(), strict=True)
    }
    return from_counts(rule_set, said, counts)


def from_counts(
    rule_set: RuleSet, said: list[Value], counts: dict[tuple[int, Value], int]
) -> ClassEvaluation:
    """From the rows of each deciding rule (-1 for none) and actual class."""
    classes = sorted({*said, *(actual for _, actual in counts)}, key=sort_key)
    columns: list[Value | None] = [*classes, *[None] * any(i == MISSING for i, _ in counts)]
    confusion = {actual: dict.fromkeys(columns, 0) for actual in classes}
    cover, errors = Counter[int](), Counter[int]()
    for (index, actual), rows in counts.items():
        predicted = None if index == MISSING else said[index]
        confusion[actual][predicted] += rows
        cover[index] += rows
        errors[index] += rows * (predicted != actual)
    return ClassEvaluation(confusion, _scores(rule_set, cover, errors))


def _scores(rule_set: RuleSet, cover: Any, errors: Any) -> tuple[RuleScore, ...]:
    return tuple(
        RuleScore(rule, cover[index], errors[index], index == len(rule_set.rules))
        for index, rule in enumerate(rule_set.with_default)
    )


def _of_quantity(
    rule_set: RuleSet,
    decided: NDArray[np.int32],
    actual: NDArray[np.float64],
    predicted: NDArray[np.float64],
) -> QuantityEvaluation:
    answered = ~np.isnan(predicted)
    if not answered.any():
        raise RulelearnError("the rules give no number for any row. Check their inputs for gaps.")
    misses, size = (predicted - actual)[answered], len(rule_set.with_default)
    cover = np.bincount(decided[answered], minlength=size)
    squares = np.bincount(decided[answered], misses**2, size)
    scores = _scores(rule_set, cover.tolist(), np.sqrt(squares / np.maximum(cover, 1)).tolist())
    mean_square, spread = float(np.mean(misses**2)), float(np.var(actual[answered]))
    r2 = 1 - mean_square / spread if spread else float(mean_square == 0)
    mae = float(np.mean(np.abs(misses)))
    return QuantityEvaluation(
        len(actual), int((~answered).sum()), mean_square**0.5, mae, r2, scores
    )


def from_verdicts(verdicts: list[Verdict]) -> ClassEvaluation:
    """Rules about predicates, judged in one world or several, as the classes true and false."""

    def total(name: str) -> int:
        return sum(getattr(verdict, name) for verdict in verdicts)

    confusion: dict[Value, dict[Value | None, int]] = {
        "true": {"true": total("true_positives"), "false": total("false_negatives")},
        "false": {"true": total("false_positives"), "false": total("true_negatives")},
    }
    cover, errors = Counter[Rule](), Counter[Rule]()
    for found in (found for verdict in verdicts for found in verdict.rules):
        cover[found.rule] += found.cover
        errors[found.rule] += found.errors
    return ClassEvaluation(confusion, tuple(RuleScore(r, cover[r], errors[r]) for r in cover))


def probabilities(rule_set: RuleSet, decided: NDArray[np.int32]) -> NDArray[np.float64]:
    """Each row's share of each of `classes_of`, from its rule's counts; NaN without a rule."""
    place = {value: index for index, value in enumerate(classes_of(rule_set))}
    shares = np.zeros((len(rule_set.with_default) + 1, len(place)))
    for row, rule in zip(shares, rule_set.with_default, strict=False):
        for value, count in rule.counts:
            row[place[value]] += count
        if not row.any():
            row[place[cast(Assignment, rule.conclusion).value]] = 1
        row /= row.sum()
    shares[-1] = np.nan
    return shares[decided]


def as_array(column: Series) -> NDArray[Any]:
    """Predictions in their own type: whole numbers, floats, Booleans, or else objects."""
    if isinstance(column, Numbers):
        return column.numbers
    assert isinstance(column, Categories)
    values: list[Any] = list(column.values)
    if values and set(values) <= {"True", "False"}:
        values = [value == "True" for value in values]
    if column.missing.any() or not all(isinstance(value, int | float) for value in values):
        return np.array([*values, None], object)[column.codes]
    return np.array(values)[column.codes]
