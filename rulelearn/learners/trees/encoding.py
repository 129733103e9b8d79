"""A task in the form that the grower reads.

A column of few values is a byte, or half of one, in each row of one matrix, so that a pass over a
node's rows counts all such columns. Every other column is *listed*: sorted once, and kept sorted
as the rows are divided (Shafer, Agrawal and Mehta, "SPRINT", 1996).

A value's counts are kept in a *slot*. Each column has a run of slots, whose first is for gaps.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from rulelearn.data.table import Categories, Numbers, Series
from rulelearn.engine.flat_nodes import Array
from rulelearn.errors import RulelearnError
from rulelearn.learners.task import Task
from rulelearn.learners.trees.sorting import MOST_ROWS

MOST_BYTE_VALUES = 127
MOST_BYTE_SPAN = 32
"""Whole numbers that span less than this are counted, which is quicker than listing them."""

MOST_COUNTS = 2**28
"""The limit on classes times slots."""

COLUMN = np.dtype(
    [
        ("place", "i8"),  # Among the bytes, or among the lists.
        ("slot", "i8"),
        ("slots", "i8"),
        ("least", "f8"),  # The number or code that a byte of 1 stands for.
        ("shift", "u1"),  # Its bits in its byte.
        ("mask", "u1"),
        ("ordered", "?"),
        ("listed", "?"),
        ("has_gaps", "?"),
        ("averaged", "?"),  # Has few enough values to count in C4.5's average gain.
    ],
    align=True,
)


class Data(NamedTuple):
    """What stays the same for every tree of a task."""

    columns: Array
    codes: Array
    """For each row and byte column, which of the column's slots the row counts in.

    The bytes that hold two columns come first.
    """
    first_slots: Array
    """Of each byte column, and then the end of the last."""
    keys: Array
    """For each slot of a byte column: its value's code, or a row that holds its number."""
    classes: Array
    worth: Array
    """What a row of each class is multiplied by."""
    quantities: Array
    """Empty when the target is a class."""


def encode(task: Task) -> Data:
    if len(task) > MOST_ROWS:
        message = f"a tree takes at most {MOST_ROWS:,} rows in memory. Learn from a database."
        raise RulelearnError(message, task.source)
    small = [_as_bytes(column) for column in task.inputs]
    columns = _described(task, small)
    counted = _placed(columns)
    keys = np.zeros(columns["slots"].sum(), np.int32)
    found = [own for index in counted if (own := small[index])]
    for column, (_, own) in zip(columns[counted], found, strict=True):
        keys[column["slot"] + 1 :][: len(own)] = own
    codes = _packed([own for own, _ in found], int(np.count_nonzero(columns["shift"])), len(task))
    first_slots = np.append(0, np.cumsum(columns["slots"][counted])).astype(np.uint32)
    if isinstance(task.target, Numbers):
        classes, worth = np.zeros(0, np.uint16), np.ones(1)
        quantities = np.require(task.target.numbers, np.float64, ["C", "W"])
    else:
        _check_size(task, len(task.target.values), len(keys))
        classes, worth = task.target.codes.astype(np.uint16), task.class_weights()
        quantities = np.zeros(0)
    return Data(columns, codes, first_slots, keys, classes, worth, quantities)


def _described(task: Task, small: list[tuple[Array, Array] | None]) -> Array:
    columns = np.zeros(len(task.inputs), COLUMN)
    columns["listed"] = [found is None for found in small]
    columns["ordered"] = [isinstance(column, Numbers) for column in task.inputs]
    columns["has_gaps"] = [column.missing.any() for column in task.inputs]
    columns["slots"] = [_slots(*pair) for pair in zip(task.inputs, small, strict=True)]
    for index in np.flatnonzero(columns["ordered"] & ~columns["listed"]).tolist():
        columns["least"][index] = np.fmin.reduce(as_cells(task.inputs[index]))
    rows = len(task) if task.weights is None else max(len(task), task.weights.sum())
    few = columns["ordered"] | (columns["slots"] - 1 < 0.3 * rows)
    columns["averaged"] = few | ~few.any()
    return columns


def _placed(columns: Array) -> Array:
    """Give each column its place and its slots. Return the byte columns, in their order."""
    listed = columns["listed"]
    halves = np.flatnonzero(~listed & (columns["slots"] <= 16))
    halves = halves[: len(halves) // 2 * 2]
    wholes = np.setdiff1d(np.flatnonzero(~listed), halves, assume_unique=True)
    columns["place"][halves] = np.arange(len(halves)) // 2
    columns["place"][wholes] = np.arange(len(wholes)) + len(halves) // 2
    columns["place"][listed] = np.arange(listed.sum())
    columns["mask"][halves], columns["mask"][wholes], columns["shift"][halves[1::2]] = 15, 255, 4
    order = np.concatenate([halves, wholes, np.flatnonzero(listed)])
    columns["slot"][order] = np.cumsum(columns["slots"][order]) - columns["slots"][order]
    return order[: len(halves) + len(wholes)]


def as_cells(column: Series) -> Array:
    """Its numbers, or its codes as numbers; NaN where missing."""
    if isinstance(column, Numbers):
        return column.numbers
    return np.where(column.missing, np.nan, column.codes)


def _as_bytes(column: Series) -> tuple[Array, Array] | None:
    """A column's codes (-1 where missing) and the key of each, if it has few values."""
    if isinstance(column, Categories):
        few = len(column.values) <= MOST_BYTE_VALUES
        return (column.codes, np.arange(len(column.values))) if few else None
    # Its first rows rule most columns out.
    if (
        _small_steps(column.numbers[:100]) is None
        or (codes := _small_steps(column.numbers)) is None
    ):
        return None
    rows = np.zeros(int(codes.max()) + 2, np.int32)
    rows[codes] = np.arange(len(codes), dtype=np.int32)
    return codes, rows[:-1]


def _small_steps(numbers: Array) -> Array | None:
    """How far each lies above the least, if they are whole and close together."""
    known = numbers[~np.isnan(numbers)]
    least, most = (known.min(), known.max()) if len(known) else (0, 0)
    if most / 2 - least / 2 >= MOST_BYTE_SPAN / 2 or (known != np.floor(known)).any():
        return None
    return np.asarray(np.fmax(numbers - least, -1).astype(np.int8))


def _slots(column: Series, small: tuple[Array, Array] | None) -> int:
    if isinstance(column, Categories):
        return 1 + len(column.values)
    return 0 if small is None else 1 + len(small[1])


def _packed(columns: list[Array], pairs: int, rows: int) -> Array:
    """The codes plus one, row by row, made in blocks that stay in the processor's cache."""
    codes = np.empty((rows, len(columns) - pairs), np.uint8)
    block = max(1024, 400_000 // (len(columns) + 1))
    for start in range(0, rows if columns else 0, block):
        lines = np.array([column[start : start + block] for column in columns], np.uint8)
        lines += 1
        halves = lines[: 2 * pairs : 2] + 16 * lines[1 : 2 * pairs : 2]
        for place, line in enumerate([*halves, *lines[2 * pairs :]]):
            codes[start : start + block, place] = line
    return codes


def _check_size(task: Task, classes: int, slots: int) -> None:
    if classes * slots > MOST_COUNTS:
        raise RulelearnError(
            f"{classes:,} classes by {slots:,} values is too much for a tree to count (the limit "
            f"is {MOST_COUNTS:,}). Check the --target, or --ignore the columns of many values.",
            task.source,
        )
