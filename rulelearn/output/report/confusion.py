"""The confusion matrix and each class's recall, cut to a size that a page can hold."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from rulelearn.engine.evaluation import ClassEvaluation
from rulelearn.language.terms import Value

MOST_CLASSES = 100


class Line(NamedTuple):
    """One actual class: its rows by what was predicted, and how often it was itself predicted."""

    actual: Value
    cells: list[int]
    rows: int
    right: int
    predicted: int


class Matrix(NamedTuple):
    """Each line has a cell for each line's class, and then one for each of `extra`."""

    lines: list[Line]
    extra: list[str]
    left_out: int


def matrix(evaluation: ClassEvaluation) -> Matrix:
    """The classes with most rows, in their own order."""
    confusion = evaluation.confusion
    rows = Counter({actual: sum(line.values()) for actual, line in confusion.items()})
    commonest = dict(rows.most_common(MOST_CLASSES))
    classes = [actual for actual in confusion if actual in commonest]
    left_out = len(confusion) - len(classes)
    is_partial = None in confusion[classes[0]]

    def line(actual: Value) -> Line:
        found = confusion[actual]
        cells = [found[said] for said in classes] + [found.get(None, 0)] * is_partial
        cells += [rows[actual] - sum(cells)] * bool(left_out)
        predicted = sum(other[actual] for other in confusion.values())
        return Line(actual, cells, rows[actual], found[actual], predicted)

    extra = ["no rule"] * is_partial + ["other classes"] * bool(left_out)
    return Matrix(list(map(line, classes)), extra, left_out)
