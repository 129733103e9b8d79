"""An inexact law for each category, as when the same experiment is run on several materials."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

import numpy as np

from rulelearn.data.table import Categories
from rulelearn.language.conditions import Conjunction, one_of, terms
from rulelearn.language.rules import RuleSet
from rulelearn.language.terms import Column, Formula
from rulelearn.learners.formulas.law import Law
from rulelearn.learners.formulas.regions.partitions import ordered_rules
from rulelearn.learners.formulas.rows import quantities
from rulelearn.learners.formulas.search.rounds import Budget
from rulelearn.learners.task import Task

_MOST_GROUPS = 8
_FEWEST_ROWS = 8


def grouping(rival: RuleSet, task: Task) -> Categories | None:
    """The complete column of a few categories that these linear rules test most, if any."""
    tests = Counter(terms(test for rule in rival.rules for test in rule.conditions))
    columns = [
        column
        for column in task.inputs
        if isinstance(column, Categories) and tests[Column(column.name)] and _has_groups(column)
    ]
    return max(columns, key=lambda column: tests[Column(column.name)], default=None)


def _has_groups(column: Categories) -> bool:
    counts = np.unique(column.codes, return_counts=True)[1]
    return not column.missing.any() and len(counts) <= _MOST_GROUPS and counts.min() >= _FEWEST_ROWS


class Groups:
    """The best law so far for each category of a column, in the columns that have no gap."""

    def __init__(self, task: Task, column: Categories, budget: Budget) -> None:
        self._column, self._target = column, task.target.name
        names = [each.name for each in quantities(task) if not each.missing.any()]
        codes = np.unique(column.codes).tolist() if names else []
        self.laws = {code: Law(task.take(column.codes == code), names) for code in codes}
        for law in self.laws.values():
            law.search.run(budget, rounds=2)

    def draft(self) -> RuleSet:
        return self._rules(law.draft() for law in self.laws.values())

    def rules(self, task: Task) -> RuleSet:
        """With each law refitted to its share of these rows."""
        codes = task.table[self._column.name].as_categories().codes
        return self._rules(law.formula(task.take(codes == code)) for code, law in self.laws.items())

    def _rules(self, formulas: Iterable[Formula]) -> RuleSet:
        """Categories with one formula share a rule, and the rule for most of them is the ELSE."""
        codes_of: dict[Formula, list[int]] = {}
        for code, formula in zip(self.laws, formulas, strict=True):
            codes_of.setdefault(formula, []).append(code)
        *first, last = sorted(codes_of, key=lambda formula: len(codes_of[formula]))
        subject, values = Column(self._column.name), self._column.values
        parts: list[tuple[Conjunction, Formula]] = [
            ((one_of(subject, (values[code] for code in codes_of[formula])),), formula)
            for formula in first
        ]
        return ordered_rules(self._target, [*parts, ((), last)])
