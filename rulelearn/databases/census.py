"""Finds out what a table's target is, and how much each class weighs, in one pass."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rulelearn.data.letter_case import merged_classes
from rulelearn.data.readers.cells import Cells
from rulelearn.data.table import Kind, Numbers, Series, Table
from rulelearn.databases.database import Query
from rulelearn.databases.sql_store import SqlStore
from rulelearn.databases.view import HEAD_ROWS, View
from rulelearn.errors import RulelearnError, counted
from rulelearn.language.terms import Value
from rulelearn.learners.options import Options
from rulelearn.learners.preparing import MOST_CLASSES, prepare
from rulelearn.learners.windowing.rounds import Census
from rulelearn.learners.windowing.store import FAR
from rulelearn.operators.log import Log


def surveyed(store: SqlStore, options: Options, log: Log) -> tuple[SqlStore, Census]:
    """The store with its classes, if the target is a class, and the weight of each."""
    view, name = store.view, store.target
    reading = replace(
        store.reading, kinds={n: k for n, k in store.reading.kinds.items() if n == name}
    )
    if store.weights:
        as_number = replace(reading, kinds={store.weights: "number"})
        view.learn_spellings(view.table([store.weights], as_number, limit=HEAD_ROWS))
    # The first rows nearly always give a quantity away, which spares grouping by its values.
    quantity = _as_quantity(view.table([name], reading, limit=HEAD_ROWS)[name], options, view)
    if quantity is None:
        cells = _census(store, view.value(name))
        rows, values = cells.connection.execute("FROM cells").fetchall(), cells.table(reading)[name]
        repeats = _repeats([count for _, count, *_ in rows])
        quantity = _as_quantity(values.take(repeats), options, view)
    if quantity is not None:
        view.learn_spellings(Table((quantity,)))
        cells = _census(store, f"{view.value(name)} IS NOT NULL")
        rows = cells.connection.execute("FROM cells").fetchall()
        return _reading_target(store, "number"), _summed(rows, {True: FAR}, store, log)
    labels = merged_classes(values.take(repeats).as_categories(), log.note)
    pairs = zip(rows, labels.take(np.unique(repeats, return_index=True)[1]).cells(), strict=True)
    classes = {row[0]: label for row, label in pairs if label is not None}
    store = _reading_target(store, "text" if view.type_of(name) == "text" else "value")
    return replace(store, classes=classes), _summed(rows, classes, store, log)


def _repeats(counts: Sequence[float]) -> NDArray[np.intp]:
    """The rows of a miniature target: each value a few times, and a commoner one more often, so
    that it is typed, and its classes are spelt, as the whole would be."""
    ranks = np.unique(counts, return_inverse=True)[1]
    return np.repeat(np.arange(len(counts)), 3 + np.minimum(ranks, MOST_CLASSES))


def _reading_target(store: SqlStore, kind: Kind) -> SqlStore:
    kinds = {**store.reading.kinds, store.target: kind}
    return replace(store, reading=replace(store.reading, kinds=kinds))


def _as_quantity(column: Series, options: Options, view: View) -> Numbers | None:
    """The target, if `prepare` would take it for a quantity. It refuses too many classes."""
    if column.missing.all():
        return None
    table = Table((Numbers("", np.zeros(len(column))), column), view.database.source)
    categorical = [column.name] * (column.name in options.categorical)
    target = prepare(table, replace(options, weights=None, categorical=categorical), Log()).target
    return target if isinstance(target, Numbers) else None


def _census(store: SqlStore, key: str) -> Cells:
    """For each value of the key: its rows, their weight, and how many have no valid weight."""
    weight = store.view.value(store.weights) if store.weights else "1"
    invalid = f"CASE WHEN {weight} BETWEEN 0 AND 1e308 THEN 0 ELSE 1 END" if store.weights else "0"
    database = store.view.database
    cells = database.fetch(Query([key], ["1", weight, invalid], limit=5 * MOST_CLASSES))
    return replace(cells, names=[store.target], declared=database.declared)


def _summed(
    rows: Sequence[tuple[Any, ...]], classes: dict[Any, Value], store: SqlStore, log: Log
) -> Census:
    source = store.view.database.source
    if invalid := int(sum(row[3] for row in rows)):
        message = f"the weight of {counted(invalid, 'row')} is empty or negative. Give 0 or more."
        raise RulelearnError(message, source)
    if unknown := int(sum(count for cell, count, *_ in rows if cell not in classes)):
        log.note(f"Left out {counted(unknown, 'row')} with no {store.target}.")
    weights: dict[Value, float] = defaultdict(float)
    for cell, _, weight, _ in rows:
        if cell in classes and weight:
            weights[classes[cell]] += weight
    if not weights:
        cause = f"no row has a value for {store.target!r}{' and a weight' * bool(store.weights)}"
        raise RulelearnError(f"{cause}. Name another --target.", source)
    return Census(int(sum(row[1] for row in rows)) - unknown, dict(weights))
