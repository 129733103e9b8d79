"""How well a model fits some data: in all, for each class and for each rule."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from numpy.typing import NDArray

from rulelearn.data.column_types import Typist
from rulelearn.data.facts import Facts
from rulelearn.data.letter_case import folded, merged_classes
from rulelearn.data.table import MISSING, Categories, Kind, Numbers, Series, Table
from rulelearn.engine.cover import conclude, deciding_rule, tally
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
    alike = Counter(_meaning(value) for value in classes)
    spelt = {_meaning(value): value for value in classes if alike[_meaning(value)] == 1}
    known = set(classes)
    column = merged_classes(column, lambda note: None)
    return column.mapped(
        lambda value: value if value in known else spelt.get(_meaning(value), value)
    )


def _meaning(value: Value) -> Value:
    return read_value(folded(value)) if isinstance(value, str) else value


def evaluate_table(
    rule_set: RuleSet, table: Table, decided: NDArray[np.int32] | None = None
) -> Evaluation:
    """Compare the rules with the target column, on the rows that have a value there."""
    actual = actual_values(rule_set, table)
    known = ~actual.missing
    if not known.any():
        message = f"no row has a value for {actual.name!r} to compare with. Use `predict`."
        raise RulelearnError(message, table.source)
    decided = deciding_rule(rule_set, table) if decided is None else decided
    if not known.all():
        table, actual, decided = table.take(known), actual.take(known), decided[known]
    if isinstance(actual, Categories):
        return from_counts(rule_set, tally(decided, actual))
    predicted = cast(Numbers, conclude(rule_set, table, decided))
    return _of_quantity(rule_set, decided, actual.numbers, predicted.numbers)


def from_counts(rule_set: RuleSet, counts: dict[tuple[int, Value], int]) -> ClassEvaluation:
    """From the rows of each deciding rule (-1 for none) and actual class."""
    said = [cast(Assignment, rule.conclusion).value for rule in rule_set.with_default]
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


def evaluate_facts(rule_set: RuleSet, facts: Facts) -> ClassEvaluation:
    """Rules about predicates, as the classes true and false."""
    from rulelearn.engine.datalog import judge

    return from_verdict(judge(rule_set, facts))


def from_verdict(found: Verdict) -> ClassEvaluation:
    outcomes = {
        (True, True): found.true_positives,
        (True, False): found.false_negatives,
        (False, True): found.false_positives,
        (False, False): found.true_negatives,
    }
    return _of_truths(outcomes, [RuleScore(r.rule, r.cover, r.errors) for r in found.rules])


def evaluate_examples(rule_set: RuleSet, worlds: Iterable[Facts]) -> ClassEvaluation:
    """Rules about predicates, on worlds that each mark one example."""
    from rulelearn.engine.datalog.fixpoint import saturate
    from rulelearn.engine.datalog.joins import covers
    from rulelearn.engine.datalog.planning import concluded, head_of, uses
    from rulelearn.engine.datalog.relations import Database

    outcomes, cover, errors = Counter[tuple[bool, bool]](), Counter[Rule](), Counter[Rule]()
    for facts in worlds:
        ((target, rows),) = {**facts.positives, **facts.negatives}.items()
        rules = [rule for rule in rule_set.rules if concluded(rule) == target]
        used = {predicate for rule in rules for predicate, _ in uses(rule.conditions)}
        known, _ = saturate(rule_set.rules, Database.of(facts), used)
        holding = [r for r in rules if covers(head_of(r), r.conditions, rows, known).any()]
        outcomes[bool(facts.positives), bool(holding)] += 1
        cover.update({rule: int(rule in holding) for rule in rules})
        errors.update(holding if facts.negatives else ())
    return _of_truths(outcomes, [RuleScore(rule, cover[rule], errors[rule]) for rule in cover])


def _of_truths(
    outcomes: Mapping[tuple[bool, bool], int], rules: list[RuleScore]
) -> ClassEvaluation:
    names = {True: "true", False: "false"}
    confusion: dict[Value, dict[Value | None, int]] = {
        names[actual]: {names[said]: outcomes[actual, said] for said in names} for actual in names
    }
    return ClassEvaluation(confusion, tuple(rules))


def probabilities(
    rule_set: RuleSet, classes: list[Value], decided: NDArray[np.int32]
) -> NDArray[np.float64]:
    """Each row's share of each class, from its rule's counts; NaN without a rule."""
    place = {value: index for index, value in enumerate(classes)}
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
        return np.array([*values, None], object).take(column.codes)
    return np.array(values).take(column.codes)
