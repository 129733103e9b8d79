"""Applies and judges rules on data of any size."""

from __future__ import annotations

import shutil
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import Any, TextIO

import numpy as np

from rulelearn.data.locations import engine_of
from rulelearn.data.readers.cells import Cells
from rulelearn.data.reading import Reading
from rulelearn.data.table import Categories, Kind, Series, Table, find_name
from rulelearn.databases.choices import deciding_rule, prediction
from rulelearn.databases.database import Query
from rulelearn.databases.opening import Opened, opened
from rulelearn.databases.staging import Context, TextFiles, summed_up
from rulelearn.databases.view import HEAD_ROWS, View
from rulelearn.databases.walking import is_worth_walking, tables
from rulelearn.engine import cover, evaluation
from rulelearn.errors import RulelearnError
from rulelearn.language.numbers import plain
from rulelearn.language.rules import RuleSet
from rulelearn.language.terms import Value
from rulelearn.operators.log import Log
from rulelearn.output import predictions
from rulelearn.output.sql.columns import prediction_name
from rulelearn.output.sql.conditions import Writer

Verdicts = Callable[[Cells], Sequence[Series]]
"""What a model says of some rows in memory, the prediction last."""


def predict(rules: RuleSet, verdicts: Verdicts, data: Any, reading: Reading) -> Any:
    """A lazy table with the column `prediction` added or, for files and URLs, an array."""
    with opened(data, reading, Log()) as source:
        if not engine_of(data):
            arrays = [evaluation.as_array(added[-1]) for _, added in _judged(source, verdicts)]
            return np.concatenate(arrays)
        name = prediction_name(source.database.fields)
        writer = _writer(View(source.database), cover.column_kinds(rules), reading)
        return source.database.with_column(name, prediction(rules, writer))


def write_predictions(
    verdicts: Verdicts, data: Any, reading: Reading, file: TextIO, log: Log
) -> None:
    """The rows as CSV with what is said of them. Nothing is written until all have been read."""
    with (
        opened(data, reading, log) as source,
        (source.scratch / "predictions.csv").open("w+", encoding="utf-8", newline="") as draft,
    ):
        with log.progress("Predicting"):
            for index, (cells, added) in enumerate(_judged(source, verdicts)):
                predictions.write_predictions(cells, added, draft, header=not index)
        draft.seek(0)
        shutil.copyfileobj(draft, file, 2**20)


def _judged(source: Opened, verdicts: Verdicts) -> Iterator[tuple[Cells, list[Series]]]:
    """Each batch of rows, with the verdicts on it."""
    database, notes = source.database, list[str]()
    context = Context(database, source.scratch) if isinstance(database, TextFiles) else None
    for cells in database.batches(source.batch_rows):
        with (
            warnings.catch_warnings(record=True, action="always") as warned,
            context.beside(cells) if context else nullcontext(slice(None)) as own,
        ):
            added = [column.take(own) for column in verdicts(cells)]
        notes += (str(warning.message) for warning in warned or ())
        yield cells, added
    _warn(summed_up(notes))


def _warn(notes: Sequence[str]) -> None:
    for note in notes:
        warnings.warn(note, stacklevel=5)


def evaluate(rules: RuleSet, data: Any, reading: Reading) -> evaluation.Evaluation:
    """One pass, which returns a row for each rule and class."""
    target, log = rules.target or "", Log()
    kinds = {target: evaluation.target_kind(rules), **cover.column_kinds(rules)}
    with opened(data, reading, log) as source:
        reading = replace(reading, kinds=kinds, only_kinds=True)
        view = source.view(reading, log)
        _warn(view.database.notes)
        writer = _writer(view, kinds, reading)
        actual = view.value(find_name(target, view.database.fields))
        if rules.is_quantity:
            found: evaluation.Evaluation | None = _of_quantity(rules, view, writer, actual)
        elif is_worth_walking(view, rules):
            found = _of_batches(rules, tables(view, reading, source.batch_rows))
        else:
            found = _of_classes(rules, view, writer, actual)
    if found is None:
        message = f"no row has a value for {target!r} to compare with. Use `predict`."
        raise RulelearnError(message, view.database.source)
    return found


def _writer(view: View, kinds: Mapping[str, Kind], reading: Reading) -> Writer:
    """For the columns that rules use so. Where one is held as something else, the first rows
    are typed in memory, which refuses a column that cannot serve."""
    fields, source = view.database.fields, view.database.source
    names = {alias: find_name(alias, fields, source) for alias in kinds}
    ordered = {names[alias]: kind for alias, kind in kinds.items() if kind in ("number", "date")}
    if odd := {name: kind for name, kind in ordered.items() if view.type_of(name) != kind}:
        view.learn_spellings(view.table(list(odd), replace(reading, kinds=odd), limit=HEAD_ROWS))
    for name, kind in odd.items():
        if view.type_of(name) != kind:
            raise RulelearnError(f"column {name!r} is used as {kind}s, but holds none.", source)
    return view.writer(names)


def _of_classes(
    rules: RuleSet, view: View, writer: Writer, actual: str
) -> evaluation.ClassEvaluation | None:
    rows = view.database.rows(Query([deciding_rule(rules, writer), actual], ["1"]))
    cells = [plain(cell) if isinstance(cell, float) else cell for _, cell, _ in rows]
    column = Categories.of(rules.target or "", np.arange(len(rows)), cells)
    labels = evaluation.actual_values(rules, Table((column,), view.database.source)).cells()
    counts = Counter[tuple[int, Value]]()
    for (index, _, count), label in zip(rows, labels, strict=True):
        if label is not None:
            counts[index, label] += int(count)
    return evaluation.from_counts(rules, counts) if counts else None


def _of_batches(rules: RuleSet, batches: Iterator[Table]) -> evaluation.ClassEvaluation | None:
    counts = Counter[tuple[int, Value]]()
    for table in batches:
        actual = evaluation.actual_values(rules, table).as_categories()
        known = ~actual.missing
        counts.update(cover.tally(cover.deciding_rule(rules, table)[known], actual.take(known)))
    return evaluation.from_counts(rules, counts) if counts else None


def _of_quantity(
    rules: RuleSet, view: View, writer: Writer, actual: str
) -> evaluation.QuantityEvaluation | None:
    known, miss = f"{actual} IS NOT NULL", f"({prediction(rules, writer)} - {actual})"
    if not (first := view.database.rows(Query([actual], where=known, limit=1))):
        return None
    # Measured from one of its own values, a spread loses no digits to a large mean.
    centred = f"({actual} - {first[0][0]:.17e})"
    sums = ["1", f"POWER({miss}, 2)", f"ABS({miss})", centred, f"POWER({centred}, 2)"]
    rows = view.database.rows(Query([deciding_rule(rules, writer), f"{miss} IS NULL"], sums, known))
    answered = sorted(row for row in rows if not row[1])
    if not answered:
        raise RulelearnError("the rules give no number for any row. Check their inputs for gaps.")
    count, squares, misses, total, spread = np.sum([row[2:] for row in answered], axis=0).tolist()
    by_rule = {index: (int(n), (errors / n) ** 0.5) for index, _, n, errors, *_ in answered}
    scores = tuple(
        evaluation.RuleScore(rule, *by_rule.get(index, (0, 0.0)), index == len(rules.rules))
        for index, rule in enumerate(rules.with_default)
    )
    spread -= total**2 / count
    r2 = 1 - squares / spread if spread > 0 else float(squares == 0)
    size = int(sum(row[2] for row in rows))
    return evaluation.QuantityEvaluation(
        size, size - int(count), (squares / count) ** 0.5, misses / count, r2, scores
    )
