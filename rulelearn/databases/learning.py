"""Learns in memory from a table that fits there, and by windows from one that does not."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from rulelearn.data.memory import BYTES_PER_CELL, OVERHEAD, as_bytes
from rulelearn.data.readers.cells import wanted_kinds
from rulelearn.data.reading import Reading
from rulelearn.data.table import Categories, Kind, Table, find_name
from rulelearn.databases.census import surveyed
from rulelearn.databases.opening import Opened, opened
from rulelearn.databases.view import HEAD_ROWS, View
from rulelearn.databases.walking import WalkingStore
from rulelearn.errors import RulelearnError, counted
from rulelearn.learners.methods import Learned, learn_from
from rulelearn.learners.options import Options
from rulelearn.learners.windowing.rounds import learn_by_windows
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
        if options.class_weight is not None:
            raise RulelearnError("class_weight needs all rows in memory. Use balanced or weights.")
        blank = WalkingStore(view, inputs, target, weights, None, reading, source.batch_rows)
        with log.progress("Counting the classes"):
            store, census = surveyed(blank, options, log)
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
