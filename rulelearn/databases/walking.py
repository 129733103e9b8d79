"""Applies a large tree to files in memory, a batch at a time.

DuckDB's time for a row grows with the number of tests in a query, even those that the row never
meets. Past a few hundred, moving the rows here is quicker.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import reduce
from typing import cast

import numpy as np

from rulelearn.data.reading import Reading
from rulelearn.data.table import Categories, Numbers, Table
from rulelearn.databases.duck import Files
from rulelearn.databases.sql_store import SqlStore
from rulelearn.databases.view import View
from rulelearn.engine.cover import conclude, deciding_rule
from rulelearn.language.rules import RuleSet
from rulelearn.learners.windowing.store import Sorter, Stratum, Tally
from rulelearn.learners.windowing.window import stacked

MOST_RULES = 300


def is_worth_walking(view: View, rules: RuleSet) -> bool:
    return isinstance(view.database, Files) and len(rules.rules) > MOST_RULES


def tables(view: View, reading: Reading, rows: int) -> Iterator[Table]:
    """The columns whose kinds are given, for so many rows at a time."""
    for cells in view.database.batches(rows):
        yield cells.table(replace(reading, only_kinds=True))


@dataclass
class WalkingStore(SqlStore):
    batch_rows: int = 100_000

    def count(self, sorter: Sorter) -> Tally:
        if not is_worth_walking(self.view, sorter.rules):
            return super().count(sorter)
        totals, squares, unanswered = Counter[Stratum](), 0.0, 0.0
        for table in self._known_rows():
            weights = np.ones(len(table)) if table.weights is None else table.weights
            strata, places = sorter.strata(table, self.target)
            totals.update(dict(zip(strata, np.bincount(places, weights).tolist(), strict=True)))
            if isinstance(actual := table[self.target], Numbers):
                said = conclude(sorter.rules, table, deciding_rule(sorter.rules, table))
                squares += np.nansum(weights * (cast(Numbers, said).numbers - actual.numbers) ** 2)
                unanswered += weights[said.missing].sum()
        return Tally(+totals, float(squares), float(unanswered))

    def draw(self, sorter: Sorter, rates: Mapping[Stratum, float], seed: int) -> Table:
        if not is_worth_walking(self.view, sorter.rules):
            return super().draw(sorter, rates, seed)
        random, parts = np.random.default_rng(seed), []
        for table in self._known_rows():
            drawn = table.take(
                random.random(len(table)) < sorter.chances(table, self.target, rates)
            )
            columns = (c.trimmed() if isinstance(c, Categories) else c for c in drawn.columns)
            parts.append(replace(drawn, columns=tuple(columns)))
        columns = (reduce(stacked, each) for each in zip(*(p.columns for p in parts), strict=True))
        weights = [part.weights for part in parts if part.weights is not None]
        return Table(tuple(columns), weights=np.concatenate(weights) if weights else None)

    def _known_rows(self) -> Iterator[Table]:
        for table in map(self.labelled, tables(self.view, self.reading, self.batch_rows)):
            yield table.take(~table[self.target].missing)
