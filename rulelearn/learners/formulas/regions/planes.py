"""Linear formulas that are drawn towards a prior, kept short, and written with few digits."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from rulelearn.language.numbers import plain
from rulelearn.language.terms import Column, Formula
from rulelearn.learners.formulas.rows import (
    Array,
    Mask,
    numbers_of,
    quantities,
    row_weights,
    target_of,
)
from rulelearn.learners.task import Task
from rulelearn.operators.curves import Multiple, sum_of

_MOST_COLUMNS = 14


class Scaling:
    """Brings some inputs and the target to mean 0 and spread 1."""

    def __init__(self, task: Task, names: Sequence[str]) -> None:
        self.names = list(names)
        numbers = numbers_of(task, [*names, task.target.name])
        peaks = np.nanmax(np.abs(numbers), axis=1, keepdims=True) + 1e-300
        self._means = np.nanmean(numbers, axis=1)
        spreads = np.nanstd(numbers / peaks, axis=1) * peaks[:, 0]
        self.spreads = np.where(spreads > 0, spreads, 1)
        self._weight = float(row_weights(task).mean())

    def matrix(self, task: Task) -> Array:
        """A column of ones, the inputs with 0 for a gap, and the target; each row times the root
        of its weight."""
        numbers = numbers_of(task, [*self.names, task.target.name])
        scaled = np.nan_to_num((numbers.T - self._means) / self.spreads)
        roots = np.sqrt(row_weights(task) / self._weight)
        return np.asarray(np.column_stack([np.ones(len(task)), scaled]) * roots[:, None])

    def mask(self, names: Collection[str]) -> Mask:
        """The constant and these inputs."""
        return np.array([True, *(name in names for name in self.names)])

    def formula(self, slopes: Array, rows: Task, noise: float) -> Formula:
        """In the columns' own units, each number rounded as far as the noise hides it."""
        used = np.flatnonzero(slopes[1:])
        names, slack = [self.names[j] for j in used], 0.02 * math.sqrt(noise) * self.spreads[-1]
        inputs = numbers_of(rows, names)
        slopes = slopes[1:][used] * self.spreads[-1] / self.spreads[used]
        steps = np.minimum(slack / inputs.std(axis=1), np.abs(slopes) / 4)
        rounded = list(map(_to_step, slopes, steps))
        rest = target_of(rows).numbers - np.array(rounded) @ inputs
        constant = _to_step(np.average(rest, weights=rows.weights), slack)
        terms: list[Multiple] = [(n, [Column(c)]) for n, c in zip(rounded, names, strict=True)]
        return sum_of([*terms, (constant, [])])


def strongest(task: Task) -> list[str]:
    """The columns for linear formulas, in their own order; from many, by forward selection."""
    names = [column.name for column in quantities(task)]
    if len(names) <= _MOST_COLUMNS:
        return names
    matrix, chosen = Scaling(task, names).matrix(task)[:, 1:], set()
    for _ in range(_MOST_COLUMNS):
        inputs = matrix[:, :-1]
        best = int(
            np.argmax((matrix[:, -1] @ inputs) ** 2 / (np.square(inputs).sum(axis=0) + 1e-6))
        )
        direction = inputs[:, best] / (np.linalg.norm(inputs[:, best]) + 1e-12)
        matrix = matrix - np.outer(direction, direction @ matrix)
        chosen.add(best)
    return [names[j] for j in sorted(chosen)]


@dataclass(frozen=True, eq=False)
class Prior:
    """Slopes are expected within `reach` of these; `noise` is the variance about a formula.

    A gram is the product of a `Scaling` matrix's transpose with itself.
    """

    slopes: Array
    reach: float
    noise: float

    def _system(self, grams: Array, usable: Mask) -> tuple[Array, Array, Array]:
        """The normal equations with the prior's pull added, and the target's sum of squares."""
        kept = np.flatnonzero(usable)
        pulls, slopes = np.where(kept, self.noise / self.reach**2, 1e-9), self.slopes[kept]
        matrices = grams[..., kept[:, None], kept] + np.diag(pulls)
        return (
            matrices,
            grams[..., kept, -1] + pulls * slopes,
            grams[..., -1, -1] + pulls @ slopes**2,
        )

    def surprise(self, grams: Array, usable: Mask) -> Array:
        """Minus the log of the marginal likelihood of each gram's rows."""
        matrices, sides, squares = self._system(grams, usable)
        explained = (sides * np.linalg.solve(matrices, sides[..., None])[..., 0]).sum(axis=-1)
        pulls = (usable.sum() - 1) * math.log(self.noise / self.reach**2)
        misfit = (squares - explained) / self.noise
        return np.asarray((misfit + np.linalg.slogdet(matrices)[1] - pulls) / 2)

    def fitted(self, gram: Array, usable: Mask, toll: float = 0) -> Array:
        """The likeliest slopes, without those that gain fewer nats than the toll."""
        matrix, side, _ = self._system(gram, usable)
        inverse, kept = np.linalg.inv(matrix), np.flatnonzero(usable)
        values = inverse @ side
        while len(kept) > 1:
            gains = values[1:] ** 2 / inverse.diagonal()[1:] / (2 * self.noise)
            if not gains.min() < toll:
                break
            weakest = int(gains.argmin()) + 1
            shift, others = inverse[weakest] / inverse[weakest, weakest], kept != kept[weakest]
            values = (values - shift * values[weakest])[others]
            inverse = (inverse - np.outer(shift, inverse[weakest]))[others][:, others]
            kept = kept[others]
        slopes = np.zeros(len(usable))
        slopes[kept] = values
        return slopes


def _to_step(number: float, step: float) -> int | float:
    return plain(round(float(number), -math.floor(math.log10(2 * step))))
