"""Cross-validation: how rules learned from some rows do on the others."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from rulelearn.data.table import MISSING, Categories, Numbers
from rulelearn.engine.cover import conclude, deciding_rule
from rulelearn.errors import RulelearnError
from rulelearn.language.rules import RuleSet
from rulelearn.learners.task import Task
from rulelearn.operators.log import Log


def cross_validate(task: Task, learn: Callable[[Task], RuleSet], folds: int, log: Log) -> None:
    """Add the held-out accuracy or error, and the mean size, to the summary."""
    if folds > len(task):
        raise RulelearnError(f"--folds {folds} needs as many rows, and there are {len(task)}.")
    fold_of, losses, sizes = _folds(task, folds), np.zeros(len(task)), []
    with log.progress("Cross-validating") as advance:
        for fold in range(folds):
            held = fold_of == fold
            rules = learn(task.take(~held))
            losses[held] = _losses(rules, task.take(held))
            sizes.append((len(rules.rules), rules.size))
            advance((fold + 1) / folds)
    answered = ~np.isnan(losses)
    weights = None if task.weights is None else task.weights[answered]
    loss = np.average(losses[answered], weights=weights) if answered.any() else np.nan
    is_class = isinstance(task.target, Categories)
    score = f"accuracy {1 - loss:.2%}" if is_class else f"RMSE {loss**0.5:.6g}"
    rules_mean, conditions_mean = np.mean(sizes, axis=0)
    log.note(
        f"{folds}-fold cross-validation: {score}, with {rules_mean:.1f} rules and "
        f"{conditions_mean:.1f} conditions on average."
    )


def _folds(task: Task, folds: int) -> NDArray[np.intp]:
    """Each row's fold: seeded, stratified by the target, and whatever the order of the rows."""
    keys = [c.numbers if isinstance(c, Numbers) else c.codes for c in task.table.columns]
    order = np.random.default_rng(0).permutation(np.lexsort(keys))
    order = order[np.argsort(keys[-1][order], kind="stable")]
    return np.argsort(order) % folds


def _losses(rules: RuleSet, task: Task) -> NDArray[np.float64]:
    predicted = conclude(rules, task.table, deciding_rule(rules, task.table))
    if isinstance(predicted, Numbers) and isinstance(task.target, Numbers):
        return (predicted.numbers - task.target.numbers) ** 2
    said, actual = predicted.as_categories(), task.target.as_categories()
    code_of = {value: code for code, value in enumerate(actual.values)}
    recoded = np.array([*(code_of.get(value, MISSING) for value in said.values), MISSING])
    return np.asarray(recoded[said.codes] != actual.codes, float)
