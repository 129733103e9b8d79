"""Learns in memory from a table that fits there, and by windows from one that does not."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from rulelearn.data.letter_case import merged_classes
from rulelearn.data.memory import BYTES_PER_CELL, OVERHEAD, as_bytes
from rulelearn.data.readers.cells import Cells, wanted_kinds
from rulelearn.data.reading import Reading
from rulelearn.data.table import Categories, Kind, Numbers, Series, Table, find_name
from rulelearn.databases.database import Query
from rulelearn.databases.opening import Opened, opened
from rulelearn.databases.store import SqlStore
from rulelearn.databases.view import HEAD_ROWS, View
from rulelearn.databases.walking import WalkingStore
from rulelearn.engine.store import FAR
from rulelearn.errors import RulelearnError, counted
from rulelearn.language.terms import Value
from rulelearn.learners.methods import Learned, learn_from
from rulelearn.learners.options import Options
from rulelearn.learners.preparing import MOST_CLASSES, prepare
from rulelearn.learners.windowing import Census, learn_by_windows
from rulelearn.operators.log import Log

LEAST_CAPACITY = 2000
"""Rows. Fewer would teach little, and save no memory worth having."""

BYTES_PER_WORD, BYTES_PER_LETTER = 300, 5
"""What each different word of a column costs in the engine, on its way here, and in Python."""


def learn(data: Any, reading: Reading, options: Options, log: Log) -> Learned:
    if reading.memory and as_bytes(reading.memory) < OVERHEAD:
        log.note(f"The program itself may take {OVERHEAD // 10**6} MB, whatever --memory is.")
    with opened(data, reading, log, options.threads) as source:
        view = source.view(reading, log)
        for note in view.database.notes:
            log.note(note)
        target, weights, inputs = _roles(view, options)
        names = [n for n in view.database.fields if n in {*inputs, target, weights}]
        options = replace(options, target=target, ignore=(), weights=weights or options.weights)
        options = replace(options, categorical=list(_among(reading, view, names)))
        reading = replace(reading, ignore=(), kinds=_among(reading, view, names))
        rows, capacity = view.database.count(), _capacity(source, view, names)
        if rows <= capacity:
            log.note(f"Read {counted(rows, 'row')} into memory, where they fit.")
            return learn_from(view.table(names, reading), options, log)
        engine = view.database.dialect.title
        log.note(f"{rows:,} rows do not fit in memory: {engine} scans them for a window of rows.")
        if not isinstance(options.weights, str | None):
            raise RulelearnError("weights for so many rows must be a column. Give its name.")
        blank = WalkingStore(view, inputs, target, weights, None, reading, source.batch_rows)
        with log.progress("Counting the classes"):
            store, census = _surveyed(blank, options, log)
        return learn_by_windows(store, census, capacity, options, log)


def read(data: Any, reading: Reading) -> Table:
    """All the rows of the wanted columns, if they fit in memory."""
    with opened(data, reading, Log()) as source:
        view = source.view(reading, Log())
        names = list(wanted_kinds(list(view.database.fields), reading, view.database.source))
        # Reading takes half as much memory as learning.
        if (rows := view.database.count()) > 2 * _capacity(source, view, names):
            cure = "Give a sample, or raise --memory; learn, predict and evaluate take any size."
            raise RulelearnError(
                f"{rows:,} rows do not fit in memory. {cure}", view.database.source
            )
        table = view.table(names, reading)
        return replace(table, notes=(*view.database.notes, *table.notes))


def _roles(view: View, options: Options) -> tuple[str, str | None, list[str]]:
    """The target, the column of weights and the inputs."""
    known, source = list(view.database.fields), view.database.source
    weights = (
        find_name(options.weights, known, source) if isinstance(options.weights, str) else None
    )
    set_aside = {weights, *(find_name(name, known, source) for name in options.ignore)}
    names = [name for name in known if name not in set_aside]
    if options.target is None and not names:
        raise RulelearnError("every column is ignored. Keep the target.", source)
    target = names[-1] if options.target is None else find_name(options.target, known, source)
    return target, weights, [name for name in names if name != target]


def _among(reading: Reading, view: View, names: Sequence[str]) -> dict[str, Kind]:
    """The kinds that were asked for, of these columns."""
    fields, source = view.database.fields, view.database.source
    kinds = {find_name(name, fields, source): kind for name, kind in reading.kinds.items()}
    return {name: kind for name, kind in kinds.items() if name in names}


def _capacity(source: Opened, view: View, names: Sequence[str]) -> int:
    """How many rows fit in memory, going by how long and how varied the first rows' text is."""
    texts = [name for name in names if view.type_of(name) == "text"]
    head = view.table(texts, Reading(kinds=dict.fromkeys(texts, "text")), limit=HEAD_ROWS)
    words = (word for c in head.columns if isinstance(c, Categories) for word in c.values)
    extra = sum(BYTES_PER_WORD + BYTES_PER_LETTER * len(str(word)) for word in words)
    row = BYTES_PER_CELL * (len(names) + 4) + extra / max(1, len(head))
    return max(
        LEAST_CAPACITY, int(min(source.room / row, view.database.most_cells / (len(names) or 1)))
    )


def _surveyed(store: SqlStore, options: Options, log: Log) -> tuple[SqlStore, Census]:
    """The store with its classes, if the target is a class, and the weight of each."""
    view, name = store.view, store.target
    kinds = {n: kind for n, kind in store.reading.kinds.items() if n == name}
    reading = replace(store.reading, kinds=kinds)
    if store.weights:
        as_number = replace(reading, kinds={store.weights: "number"})
        view.learn_spellings(view.table([store.weights], as_number, limit=HEAD_ROWS))
    column = view.table([name], reading, limit=HEAD_ROWS).columns[0]
    quantity = _as_quantity(column, options, view)
    if quantity is None:
        cells = _census(store, view.value(name))
        rows = cells.connection.execute("FROM cells").fetchall()
        # Each value is repeated by its rank, so that the commonest spelling names its class.
        ranks = np.unique([row[1] for row in rows], return_inverse=True)[1]
        repeats = np.repeat(np.arange(len(rows)), 3 + np.minimum(ranks, MOST_CLASSES))
        column = cells.table(reading).columns[0].take(repeats)
        quantity = _as_quantity(column, options, view)
    if quantity is None:
        labels = merged_classes(column.as_categories(), log.note)
        firsts = labels.take(np.searchsorted(repeats, np.arange(len(rows)))).cells()
        pairs = zip(rows, firsts, strict=True)
        classes: dict[Any, Value] = {row[0]: label for row, label in pairs if label is not None}
    else:
        view.learn_spellings(Table((quantity,)))
        known = _census(store, f"{view.value(name)} IS NOT NULL")
        rows, classes = known.connection.execute("FROM cells").fetchall(), {True: FAR}
    kind: Kind = "text" if view.type_of(name) == "text" else "number" if quantity else "value"
    typed = replace(store.reading, kinds={**store.reading.kinds, name: kind})
    store = replace(store, classes=None if quantity else classes, reading=typed)
    return store, _summed(rows, classes, store, log)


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
