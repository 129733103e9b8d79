"""Which examples the search sees: a sample, plus the negatives that its rules got wrong."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from rulelearn.data.rows import Codes, distinct, distinct_rows
from rulelearn.engine.datalog.joins import Bindings, TooLarge, covers, solve
from rulelearn.engine.datalog.relations import Relation
from rulelearn.language.conditions import Conjunction
from rulelearn.learners.relational.overlaps import Argument
from rulelearn.learners.relational.presenting import guarded
from rulelearn.learners.relational.recursion import derived_by, is_recursive
from rulelearn.learners.relational.schema import Schema
from rulelearn.learners.relational.task import Task

MOST_POSITIVES = 3000
MOST_NEGATIVES = 5000


def shuffled(rows: Codes) -> Codes:
    """The rows in an order that looks random and is the same on every run."""
    keys = np.arange(1, len(rows) + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB):  # SplitMix64
        keys = (keys ^ keys >> np.uint64(shift)) * np.uint64(factor)
    return rows[keys.argsort()]


def first_examples(schema: Schema, positives: Codes, negatives: Codes) -> tuple[Codes, Codes]:
    """A sample of each class. Without marked negatives, they are facts that are not stated."""
    negatives = negatives if len(negatives) else _unstated(schema, positives)
    return positives[:MOST_POSITIVES], negatives[:MOST_NEGATIVES]


def _unstated(schema: Schema, positives: Codes) -> Codes:
    """Facts of the right types that are not stated: all if they are few, else positives altered."""
    target = schema.target
    choices = [_choices(schema, Argument(target, i)) for i in range(target.arity)]
    if math.prod(map(len, choices)) <= 4 * MOST_NEGATIVES:
        rows = np.stack(np.meshgrid(*choices, indexing="ij"), axis=-1).reshape(-1, target.arity)
    else:
        rows = np.resize(positives, (MOST_NEGATIVES, target.arity))
        for position, values in enumerate(choices):
            column = rows[position :: target.arity, position]
            column[:] = shuffled(np.resize(shuffled(values), len(column)))
    return shuffled(distinct_rows(rows[~Relation(positives).has(rows)]))


def _choices(schema: Schema, argument: Argument) -> Codes:
    domain = schema.home[argument]
    kin = (a for a in domain.accepted if schema.home[a].is_subject and domain.is_subject)
    return distinct(np.concatenate([schema.values(a).codes for a in (*domain.own, *kin)]))


def wrongly_covered(task: Task, bodies: Sequence[Conjunction], negatives: Codes | None) -> Codes:
    """Negatives outside the task that the rules conclude. With None, the unstated are negatives."""
    if any(is_recursive(body, task.schema.target) for body in bodies):
        derived = derived_by(task, bodies, for_examples=False)
        rows = task.rows[:0] if derived is None else derived
        rows = rows if negatives is None else negatives[Relation(rows).has(negatives)]
    else:
        found = [_concluded(task, body, negatives) for body in bodies]
        rows = distinct_rows(np.concatenate([task.rows[:0], *found]))
    if negatives is None:
        rows = shuffled(rows[~Relation(task.known).has(rows)])
    return rows[~Relation(task.rows).has(rows)]


def _concluded(task: Task, body: Conjunction, negatives: Codes | None) -> Codes:
    """Where there are too many facts to derive, those about some of the first arguments."""
    head = task.head
    firsts = shuffled(_choices(task.schema, Argument(task.schema.target, 0)))
    size = (
        len(negatives)
        if negatives is not None
        else math.ceil(len(firsts) * task.positives / len(task.known))
    )
    while size:
        try:
            if negatives is not None:
                return negatives[:size][covers(head, body, negatives[:size], task.database)]
            start = Bindings({head.arguments[0]: firsts[:size]}, len(firsts[:size]))
            table = solve(guarded(task, body) or (head,), start, task.database, head.arguments)
            return table.rows(head, task.database)
        except TooLarge:
            size //= 8
    return task.rows[:0]
