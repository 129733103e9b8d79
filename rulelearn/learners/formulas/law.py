"""The search for a law, applied to a task: which columns and rows it sees, and its formula."""

from __future__ import annotations

import numpy as np

from rulelearn.language.printing import formula_text
from rulelearn.language.rules import RuleSet
from rulelearn.language.terms import Formula
from rulelearn.learners.formulas.algebra.constants import snapped
from rulelearn.learners.formulas.algebra.expressions import columns_of, size
from rulelearn.learners.formulas.algebra.fitting import EXACT, Sample
from rulelearn.learners.formulas.algebra.writing import written
from rulelearn.learners.formulas.measures import (
    residuals,
    root_mean_square,
    values_of,
)
from rulelearn.learners.formulas.rows import (
    complete_rows,
    distinct_rows,
    numbers_of,
    quantities,
    row_weights,
    some_rows,
    target_of,
)
from rulelearn.learners.formulas.search.finishing import finished
from rulelearn.learners.formulas.search.noise import likeness
from rulelearn.learners.formulas.search.rounds import LawSearch
from rulelearn.learners.formulas.search.shortlist import Shortlist, is_exact, pareto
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
    columns = np.nan_to_num(numbers_of(task, names), nan=1.0, copy=False)
    sample = Sample.of(columns, target_of(task).numbers)
    return sample.weighted(np.sqrt(row_weights(task)))


class Law:
    """The best formula so far in some columns of a task."""

    def __init__(self, task: Task, names: list[str]) -> None:
        self._names = names
        self._rows = some_rows(distinct_rows(complete_rows(task, names)), _SEARCHED_ROWS)
        self.search = LawSearch(_sample(self._rows, names))

    @property
    def is_exact(self) -> bool:
        return is_exact(self.search.shortlist.best)

    @property
    def size(self) -> int:
        return size(self.search.shortlist.best.expression)

    @property
    def terms(self) -> float:
        """As many terms of linear rules as are about as hard to read."""
        return self.size / 2

    def is_noise(self, rules: RuleSet) -> bool:
        """Whether what these other rules leave of the target has no pattern."""
        sample = _sample(self._rows, self._names)
        return likeness(sample, sample.target - residuals(rules, self._rows), set()) < 0.1

    def draft(self) -> Formula:
        """The best fit, with its numbers just as they were fitted."""
        return written(self.search.shortlist.best.expression, None, self._names, ())

    def formula(self, task: Task) -> Formula:
        """The law chosen among the best fits, refitted to all of a task's rows and tidied."""
        fits, names = self.search.shortlist.fits, self._names
        used = columns_of(self.search.shortlist.best.expression)
        gappy = {j for j, name in enumerate(names) if task.table[name].missing.any()} - used
        task = distinct_rows(complete_rows(task, [names[j] for j in used]))
        everything, some = _sample(task, names), some_rows(task, _FINISHING_ROWS)
        shortlist = Shortlist(everything if some is task else _sample(some, names))
        shortlist.add(each for each in fits if not columns_of(each.expression) & gappy)
        law = finished(shortlist, everything)
        return written(
            law.expression, law.formulas, names, everything.positive, shortlist.best.error < 1e-4
        )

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
