"""The search for a law, applied to a task: which columns and rows it sees, and its rules."""

from __future__ import annotations

from dataclasses import replace
from typing import cast

import numpy as np

from rulelearn.data.table import Numbers
from rulelearn.language.conditions import Missing, disjunction
from rulelearn.language.printing import formula_text
from rulelearn.language.rules import Equation, RuleSet
from rulelearn.language.terms import Column, Formula
from rulelearn.learners.formulas.constants import snapped
from rulelearn.learners.formulas.expressions import ONE, Sum, Term, column, columns_of, size
from rulelearn.learners.formulas.finishing import finished
from rulelearn.learners.formulas.fitting import EXACT, Sample, fit
from rulelearn.learners.formulas.laws import LawSearch
from rulelearn.learners.formulas.linear_rules import linear_rules
from rulelearn.learners.formulas.measures import (
    columns_in,
    complete_rows,
    formulas_of,
    quantities,
    root_mean_square,
    row_weights,
    some_rows,
    target_of,
    values_of,
)
from rulelearn.learners.formulas.partitions import ordered_rules
from rulelearn.learners.formulas.shortlist import Shortlist, is_exact, pareto
from rulelearn.learners.formulas.writing import written
from rulelearn.learners.options import Options
from rulelearn.learners.task import Task

_SEARCHED_ROWS = 1000
_FINISHING_ROWS = 3000


def law_columns(task: Task) -> list[str]:
    """The quantities, without the gappiest if they would leave under half of the rows complete."""
    columns = sorted(quantities(task), key=lambda column: column.missing.sum())
    complete, kept = np.ones(len(task), bool), set()
    for candidate in columns:
        if (complete & ~candidate.missing).mean() >= 0.5:
            complete &= ~candidate.missing
            kept.add(candidate.name)
    return [column.name for column in task.inputs if column.name in kept]


def _sample(task: Task, names: list[str]) -> Sample:
    """A gap can only be in a column that no formula uses, so any number will do for it."""
    table = task.table
    columns = np.array([cast(Numbers, table[name]).numbers for name in names])
    sample = Sample.of(np.nan_to_num(columns, nan=1.0, copy=False), target_of(task).numbers)
    return sample.weighted(np.sqrt(row_weights(task)))


class Law:
    """The best formula so far in some columns of a task."""

    def __init__(self, task: Task, names: list[str]) -> None:
        self._names = names
        self._rows = complete_rows(some_rows(complete_rows(task, names), _SEARCHED_ROWS), names)
        self.search = LawSearch(_sample(self._rows, names))

    @property
    def is_exact(self) -> bool:
        return is_exact(self.search.shortlist.best)

    @property
    def size(self) -> int:
        return size(self.search.shortlist.best.expression)

    def draft(self, expression: Sum | None = None) -> Formula:
        """The best fit, or another, with its numbers just as they were fitted."""
        expression = expression or self.search.shortlist.best.expression
        return written(expression, None, self._names, ())

    def formula(self, task: Task) -> Formula:
        """The law chosen among the best fits, refitted to all of a task's rows and tidied."""
        fits, names = self.search.shortlist.fits, self._names
        used = columns_of(self.search.shortlist.best.expression)
        gappy = {j for j, name in enumerate(names) if task.table[name].missing.any()} - used
        task = complete_rows(task, [names[j] for j in used]) if used else task
        everything, some = _sample(task, names), some_rows(task, _FINISHING_ROWS)
        shortlist = Shortlist(everything if some is task else _sample(some, names))
        shortlist.add(each for each in fits if not columns_of(each.expression) & gappy)
        law = finished(shortlist, everything)
        return written(law.expression, law.formulas, names, everything.positive)

    def runners_up(self) -> str:
        """A table of the best formula of each length."""
        shortlist, rows = self.search.shortlist, self._rows
        lines = ["length  RMSE       formula"]
        for each in pareto(shortlist.safe_fits(), 0.99):
            law = snapped(each.expression, shortlist.sample, max(each.error, 10 * EXACT) / 10)
            formula = written(law.expression, law.formulas, self._names, shortlist.sample.positive)
            misses = target_of(rows).numbers - values_of(formula, rows.table)
            error = root_mean_square(misses, rows.weights)
            lines.append(f"{size(each.expression):>6}  {error:<9.3g}  {formula_text(formula)}")
        return "\n".join(lines)


def with_gaps_ruled(formula: Formula, task: Task) -> RuleSet:
    """A law, after a linear formula for the rows that lack one of its columns, if there are any."""
    gappy = [name for name in columns_in(formula) if task.table[name].missing.any()]
    parts = [((), Equation(task.target.name, formula))]
    if not gappy:
        return ordered_rules(parts)
    complete = tuple(column for column in task.inputs if not column.missing.any())
    (fallback,) = formulas_of(linear_rules(replace(task, inputs=complete), Options(max_rules=0)))
    lacking = disjunction((Missing(Column(name)),) for name in gappy)
    return ordered_rules([(lacking, Equation(task.target.name, fallback)), *parts])


def plane(task: Task, names: list[str], doubt: float) -> Formula:
    """The plane in these columns with the simplest numbers, if each target may be off by so much."""
    terms = (ONE, *(Term(1.0, (column(j),)) for j in range(len(names))))
    task = some_rows(task, 200)
    sample = (
        _sample(task, names)
        if names
        else Sample.of(np.ones((1, len(task))), target_of(task).numbers)
    )
    law = snapped(fit(terms, sample).expression, sample, doubt * float(sample.weights.mean()))
    return written(law.expression, law.formulas, names or ["1"], ())
