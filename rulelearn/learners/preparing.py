"""From a table and the user's options to a task: the target, the inputs and the weights."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rulelearn.data.column_types import Typist, tidy
from rulelearn.data.letter_case import merged_classes
from rulelearn.data.table import Categories, Numbers, Series, Table, Tuples
from rulelearn.errors import RulelearnError, counted, listing, suggestion
from rulelearn.learners.options import Options
from rulelearn.learners.task import Task
from rulelearn.operators.log import Log

Weights = NDArray[np.float64] | None

MOST_WHOLE_CLASSES = 20
MOST_CLASSES = 2000

_ID_NAME = re.compile(r"(?i:(?:.*[ _.-])?id|row|#|no\.?|unnamed:? \d+)|.*[a-z]I[dD]|编号|序号")
_NAME_OF_NAMES = re.compile(r"(?i:name|index|key|day|example|case)")


def prepare(table: Table, options: Options, log: Log) -> Task:
    """The task that the options describe. What it leaves out goes into the summary."""
    if not len(table):
        raise RulelearnError("there is a header but no row. Add some rows.", table.source)
    weights = _weights(table, options.weights)
    set_aside = {table[name].name for name in options.ignore}
    set_aside |= {table[options.weights].name} if isinstance(options.weights, str) else set()
    categorical = {table[name].name for name in options.categorical}
    columns = [column for column in table.columns if column.name not in set_aside]
    if options.target is None and not columns:
        raise RulelearnError("every column is ignored. Keep the target.", table.source)
    target = columns[-1] if options.target is None else table[options.target]
    inputs = [_input(c, c.name in categorical) for c in columns if c.name != target.name]
    if not inputs:
        message = f"there is no column besides {target.name!r} to learn from. Check the separator."
        raise RulelearnError(message, table.source)
    target = _target(target, table, weights, options, target.name in categorical, log)
    task = _with_known_targets(
        Task(tuple(inputs), target, weights, options.balanced, table.source), log
    )
    if options.class_weight is not None:
        task = replace(task, worth=_worth(task, options.class_weight))
    return _without_row_names(task, categorical, log)


def _worth(task: Task, class_weight: Mapping[Any, float]) -> NDArray[np.float64]:
    """Class weights are ratios, so the average row is worth 1."""
    target = task.target
    if not isinstance(target, Categories):
        raise RulelearnError("class_weight needs a class, and the target is a quantity.")
    by_name = {str(value): weight for value, weight in class_weight.items()}
    names = list(map(str, target.values))
    for name in by_name.keys() - names:
        raise RulelearnError(f"there is no class {name!r}. {suggestion(name, names)}")
    worth = task.class_weights() * [by_name.get(name, 1) for name in names]
    if not ((worth > 0) & np.isfinite(worth)).all():
        raise RulelearnError("a class's weight is a number above 0.")
    return np.asarray(worth / np.average(worth[target.codes], weights=task.weights))


def _input(column: Series, is_categorical: bool) -> Series:
    if is_categorical:
        return tidy(column.as_categories())
    return tidy(column) if isinstance(column, Categories) else column


def _weights(table: Table, given: Any) -> Weights:
    weights = table.weights
    if isinstance(given, str):
        column = Typist(table.source).typed(table[given], "number")
        weights = np.asarray(column.numbers if isinstance(column, Numbers) else None)
    elif given is not None:
        weights = np.asarray(given, np.float64)
    if weights is None:
        return None
    if weights.shape != (len(table),):
        raise RulelearnError(f"there are {weights.size} weights for {len(table)} rows.")
    if not (valid := (weights >= 0) & np.isfinite(weights)).all():
        message = f"the weight of row {valid.argmin() + 1} is empty or negative. Give 0 or more."
        raise RulelearnError(message, table.source)
    if not weights.any():
        raise RulelearnError("every weight is zero. Give some row a weight.", table.source)
    return weights


def _target(
    column: Series, table: Table, weights: Weights, options: Options, is_class: bool, log: Log
) -> Series:
    """The target as `Categories` for a class, or as `Numbers` for a quantity."""
    if options.method == "formula" or options.form or options.operator == "fit-curve":
        return Typist(table.source).typed(column, "number")
    if isinstance(column, Numbers) and not (is_class or column.are_dates):
        may_be_quantity = options.method in (None, "cart")
        if may_be_quantity and (isinstance(table, Tuples) or not _is_class(column, weights)):
            return column
    classes = merged_classes(column.as_categories().trimmed(), log.note)
    if len(classes.values) > MOST_CLASSES:
        raise RulelearnError(
            f"{column.name!r} has {len(classes.values):,} different values, and the limit for a "
            f"class is {MOST_CLASSES:,}. Name the --target, or use --method formula for numbers.",
            table.source,
        )
    return classes


def _is_class(column: Numbers, weights: Weights) -> bool:
    known = ~column.missing
    numbers = column.numbers[known]
    if (numbers != np.floor(numbers)).any():
        return False
    rows = len(numbers) if weights is None else weights[known].sum()
    distinct = len(np.unique(numbers))
    return distinct == 2 or (distinct <= MOST_WHOLE_CLASSES and rows >= 3 * distinct)


def _with_known_targets(task: Task, log: Log) -> Task:
    unknown = task.target.missing
    if count := int(unknown.sum()):
        log.note(f"Left out {counted(count, 'row')} with no {task.target.name}.")
    unused = unknown if task.weights is None else unknown | (task.weights == 0)
    if unused.all():
        message = f"no row has a value for {task.target.name!r}. Name another --target."
        raise RulelearnError(message, task.source)
    if not unused.any():
        return task
    task = task.take(~unused)
    return (
        replace(task, target=task.target.trimmed()) if isinstance(task.target, Categories) else task
    )


def _without_row_names(task: Task, kept: set[str], log: Log) -> Task:
    naming = [c.name for c in task.inputs if c.name not in kept and _names_rows(c, task)]
    if not naming or (len(naming) == len(task.inputs) and len(task) < 50):
        return task
    log.note(f"Left out {listing(naming)}, which only name{'s' * (len(naming) == 1)} the rows.")
    inputs = tuple(column for column in task.inputs if column.name not in naming)
    return replace(task, inputs=inputs)


def _names_rows(column: Series, task: Task) -> bool:
    """Words that hardly ever recur, or whole numbers that never do and are called an ID or
    count the rows from the first column."""
    rows = len(task)
    is_called_id = bool(_ID_NAME.fullmatch(column.name))
    if isinstance(column, Categories):
        if len(column.values) < 0.9 * rows:
            return False
        distinct = np.count_nonzero(column.counts())
        is_named = is_called_id or _NAME_OF_NAMES.fullmatch(column.name)
        return bool(
            distinct > 0.9 * rows >= 45 or (distinct == rows > 1 and (is_named or rows >= 8))
        )
    may_count = (
        column is task.inputs[0]
        and len(task.inputs) > 2
        and len(column.name) > 2
        and isinstance(task.target, Categories)
    )
    if column.are_dates or not (is_called_id or may_count) or rows < 2:
        return False
    numbers = np.sort(column.numbers)
    steps = np.diff(numbers)
    if is_called_id:
        return bool((steps > 0).all() and (numbers == np.floor(numbers)).all())
    return bool(numbers[0] in (0, 1) and (steps == 1).all() and rows >= 8)
