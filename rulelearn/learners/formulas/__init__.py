"""The `formula` method: one law for a quantity, or one formula for each region."""

from __future__ import annotations

from rulelearn.data.table import Numbers
from rulelearn.language.rules import Equation, Rule, RuleSet
from rulelearn.learners.options import Options
from rulelearn.learners.task import Task
from rulelearn.operators.curves import fit_curve
from rulelearn.operators.log import Log


def learn_formula(task: Task, options: Options, log: Log) -> RuleSet:
    """The least-squares polynomial in the complete columns of numbers."""
    from rulelearn.language.symbolic import from_sympy

    columns = [c for c in (*task.inputs, task.target) if isinstance(c, Numbers)]
    columns = [column for column in columns if not column.missing.any()]
    points = zip(*(column.numbers.tolist() for column in columns), strict=True)
    curve = fit_curve(points, [column.name for column in columns])
    return RuleSet((Rule((), Equation(task.target.name, from_sympy(curve))),))
