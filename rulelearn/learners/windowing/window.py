"""The rows drawn from a store so far, weighted so that together they stand for all its rows."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import cast

import numpy as np
from numpy.typing import NDArray

from rulelearn.data.table import Categories, Numbers, Series, Table
from rulelearn.learners.task import Task
from rulelearn.learners.windowing.store import Sorter, Stratum

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Draw:
    """One pass that fetches rows, each with the chance of its stratum's rate times its weight."""

    sorter: Sorter
    rates: Mapping[Stratum, float]

    @classmethod
    def of(cls, sorter: Sorter, weights: Mapping[Stratum, float], rows: float) -> Draw:
        """A draw of about so many rows. Each stratum's share goes by the root of its weight, so
        that a small one comes whole and a large one still counts for most."""
        roots = sum(weight**0.5 for weight in weights.values())
        rates = {stratum: rows / roots / weight**0.5 for stratum, weight in weights.items()}
        # Rounding hides the order in which an engine's threads added up the weights.
        return cls(sorter, {stratum: float(f"{rate:.3g}") for stratum, rate in rates.items()})

    def chances(self, task: Task) -> Floats:
        table = replace(task.table, weights=task.weights)
        return self.sorter.chances(table, task.target.name, self.rates)


@dataclass(frozen=True, eq=False)
class Window:
    """`expected` is how often the draws together would fetch each row, on average.

    Dividing by it (Horvitz and Thompson, 1952) undoes the bias of every draw. Wrong rows show
    the learner more detail, but weigh no more in all than they do in the data: noise cannot take
    the window over.
    """

    rows: Task
    draws: tuple[Draw, ...]
    expected: Floats

    @classmethod
    def of(cls, rows: Task, draw: Draw) -> Window:
        return cls(rows, (draw,), draw.chances(rows))

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def weights(self) -> Floats:
        """The weight of the data that each row stands for."""
        return (1.0 if self.rows.weights is None else self.rows.weights) / self.expected

    def widened(self, table: Table, draw: Draw) -> Window:
        """With the rows that another draw fetched."""
        old, draws = self.rows, (*self.draws, draw)
        if not len(table):
            return replace(self, draws=draws, expected=self.expected + draw.chances(old))
        new = Task(tuple(table[c.name] for c in old.inputs), table[old.target.name], table.weights)
        expected = np.r_[self.expected + draw.chances(old), sum(d.chances(new) for d in draws)]
        rows = replace(
            old,
            inputs=tuple(map(stacked, old.inputs, new.inputs)),
            target=stacked(old.target, new.target),
            weights=None if old.weights is None else np.r_[old.weights, new.weights],
        )
        return Window(rows, draws, expected)

    def thinned(self, share: float) -> Window:
        """A random share of the rows, as if every draw had been that much smaller."""
        kept = np.random.default_rng(0).random(len(self)) < share
        return Window(self.rows.take(kept), self.draws, self.expected[kept] * share)

    def knowing(self, spellings: Mapping[str, list[str]]) -> Window:
        """With more words in some columns, although no row here holds them."""
        inputs = (
            Categories.of(c.name, c.codes, [*c.values, *spellings[c.name]])
            if isinstance(c, Categories) and spellings.get(c.name)
            else c
            for c in self.rows.inputs
        )
        return replace(self, rows=replace(self.rows, inputs=tuple(inputs)))

    def in_proportion(self) -> tuple[Task, float]:
        """A task whose typical row weighs 1, and what that row stands for."""
        weights = self.weights
        scale = float(np.median(weights))
        return replace(self.rows, weights=None if np.ptp(weights) == 0 else weights / scale), scale

    def by_class(self) -> Task:
        """A task in which the typical row of each class weighs 1, and is worth what it stands for.

        Learners price a test by the rows that they see, so a rare class must keep rows of weight 1.
        """
        rows, weights = self.rows, self.weights
        target = cast(Categories, rows.target)
        classes = (weights[target.codes == code] for code in range(len(target.values)))
        typical = np.array([np.median(found) if len(found) else 1.0 for found in classes])
        worth = typical * replace(rows, weights=weights).class_weights()
        weights /= typical[target.codes]
        worth /= np.average(worth[target.codes], weights=weights)
        return Task(rows.inputs, target, weights, rows.balanced, rows.source, worth)


def stacked(first: Series, second: Series) -> Series:
    """One column's rows, and then another's."""
    if isinstance(first, Numbers):
        return replace(first, numbers=np.r_[first.numbers, cast(Numbers, second).numbers])
    second = second.as_categories()
    shifted = np.where(second.missing, -1, second.codes.astype(np.int32) + len(first.values))
    return Categories.of(first.name, np.r_[first.codes, shifted], [*first.values, *second.values])
