"""A table made ready for learning: its inputs, its target and what each row is worth."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from rulelearn.data.table import Categories, Rows, Series, Table


@dataclass(frozen=True, eq=False)
class Task:
    """At least one row, each with a target: `Categories` for a class, `Numbers` for a quantity.

    `weights` are the user's, all positive: a row of weight 2 stands for two rows, in printed
    counts too. `balanced`, or else the `worth` of each class, changes only what a learner aims
    for.
    """

    inputs: tuple[Series, ...]
    target: Series
    weights: NDArray[np.float64] | None = None
    balanced: bool = False
    source: str = ""
    worth: NDArray[np.float64] | None = None

    def __len__(self) -> int:
        return len(self.target)

    @property
    def table(self) -> Table:
        return Table((*self.inputs, self.target), self.source)

    def class_weights(self) -> NDArray[np.float64]:
        """What to multiply each class's rows by: its worth, what evens them out, or 1."""
        assert isinstance(self.target, Categories)
        if self.worth is not None:
            return self.worth
        if not self.balanced:
            return np.ones(len(self.target.values))
        totals = np.bincount(self.target.codes, self.weights, len(self.target.values))
        return np.asarray(totals[totals > 0].mean() / np.where(totals > 0, totals, np.inf))

    def take(self, rows: Rows) -> Task:
        return replace(
            self,
            inputs=tuple(column.take(rows) for column in self.inputs),
            target=self.target.take(rows),
            weights=None if self.weights is None else self.weights[rows],
        )
