"""The store that windowing asks for, as SQL that any of the engines runs."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, cast

from sqlglot import exp

from rulelearn.data.reading import Reading
from rulelearn.data.table import Categories, Kind, Numbers, Table
from rulelearn.databases.choices import deciding_rule, first_holding, prediction
from rulelearn.databases.database import Query
from rulelearn.databases.view import View, order_of
from rulelearn.engine.cover import NO_RULE
from rulelearn.language.terms import Value
from rulelearn.learners.windowing.store import FAR, NEAR, Sorter, Stratum, Tally
from rulelearn.output.sql.conditions import Writer
from rulelearn.output.sql.dialects import among, any_of, call, case

SEEDS = 50
"""More than any run of rounds uses."""


@dataclass
class SqlStore:
    """`classes` gives the class of each cell that the target holds, and is None for a quantity.

    The first draw types the `inputs` under `reading`, and later draws keep to those types.
    """

    view: View
    inputs: list[str]
    target: str
    weights: str | None
    classes: Mapping[Value, Value] | None
    reading: Reading

    def count(self, sorter: Sorter) -> Tally:
        keys, weight = [deciding_rule(sorter.rules, self._writer)], self._weight
        weights: dict[Stratum, float] = defaultdict(float)
        if self.classes is not None:
            query = Query([*keys, self.view.value(self.target)], [weight])
            for index, cell, total in self.view.database.rows(query):
                if cell in self.classes and total:
                    weights[index, self.classes[cell]] += total
            return Tally(dict(weights))
        miss = self._miss(sorter)
        keys.append(f"ABS({miss}) <= {sorter.tolerance}")
        query = Query(keys, [weight, f"{weight} * POWER({miss}, 2)"], self._has_target)
        rows = [row for row in self.view.database.rows(query) if row[2]]
        for index, is_near, total, _ in rows:
            weights[index, NEAR if is_near else FAR] += total
        squares = sum(squares or 0.0 for *_, squares in rows)
        return Tally(dict(weights), squares, sum(row[2] for row in rows if row[1] is None))

    def draw(self, sorter: Sorter, rates: Mapping[Stratum, float], seed: int) -> Table:
        by_rule: dict[int, dict[Value, float]] = defaultdict(dict)
        for (index, label), rate in rates.items():
            by_rule[index][label] = rate
        chosen = first_holding(sorter.rules, self._writer, lambda n: self._rate(by_rule[n]))
        rate_sql = f"COALESCE({chosen}, {self._rate(by_rule[NO_RULE])})"
        chance, highest = self.view.database.chance, max(rates.values(), default=1)
        where = f"{chance(seed)} < {rate_sql} * {self._weight}"
        if sorter.rules.rules and not self.weights and highest < 1:
            # Thinning first by the highest rate spares most rows the rules' tests.
            where = f"{chance(seed + SEEDS)} < {highest:e} AND {highest:e} * {where}"
        if self.classes is None:
            is_far = f"COALESCE(ABS({self._miss(sorter)}) > {sorter.tolerance}, TRUE)"
            where += f" AND {self._has_target}" + f" AND {is_far}" * bool(sorter.rules.with_default)
        names = [*self.inputs, self.target, *filter(None, [self.weights])]
        table = self.view.table(names, self.reading, where)
        self._keep_types(table)
        return self.labelled(table)

    def labelled(self, table: Table) -> Table:
        """Rows as they were read, with their classes and weights as a learner takes them."""
        target = table[self.target]
        if self.classes is not None:
            target = target.as_categories().mapped(self.classes.get)
        weights = cast(Numbers, table[self.weights]).numbers if self.weights else None
        columns = (*(table[name] for name in self.inputs), target)
        return replace(table, columns=columns, weights=weights)

    def other_spellings(self, words: Mapping[str, Sequence[str]]) -> dict[str, list[str]]:
        if not words or (len(words) > 1 and self.view.database.scans_by_column):
            return {name: self.other_spellings({name: words[name]})[name] for name in words}
        dialect, writer = self.view.database.dialect, self._writer

        def is_other(name: str) -> Any:
            known, folded = words[name], sorted({word.lower() for word in words[name]})
            # The first test is quick, and nearly every cell fails it.
            is_new = among(writer.cell(name), list(map(dialect.literal, known)), negated=True)
            is_alike = among(call("LOWER", writer.value(name)), list(map(dialect.literal, folded)))
            return exp.And(this=is_new, expression=is_alike)

        columns = [dialect.text(case([(is_other(name), writer.value(name))])) for name in words]
        query = Query(columns, ["1"], dialect.text(any_of(map(is_other, words))), limit=10_000)
        rows = self.view.database.rows(query)
        return {name: sorted({row[n] for row in rows} - {None}) for n, name in enumerate(words)}

    def _keep_types(self, table: Table) -> None:
        self.view.learn_spellings(table)
        kinds: dict[str, Kind] = {
            c.name: "value" if kind and isinstance(c, Categories) else kind or "text"
            for c in table.columns
            for kind in [order_of(c)]
        }
        self.reading = replace(self.reading, kinds=kinds)

    @property
    def _writer(self) -> Writer:
        return self.view.writer({name: name for name in self.inputs})

    @property
    def _weight(self) -> str:
        return self.view.value(self.weights) if self.weights else "1"

    @property
    def _has_target(self) -> str:
        return f"{self.view.value(self.target)} IS NOT NULL"

    def _miss(self, sorter: Sorter) -> str:
        return f"({prediction(sorter.rules, self._writer)} - {self.view.value(self.target)})"

    def _rate(self, rates: Mapping[Value, float]) -> str:
        """SQL for a row's rate, given those of its rule's strata."""
        if self.classes is None or not rates:
            return f"{rates.get(FAR, 0):e}"
        whens = (f"WHEN {cell} THEN {rates[c]:e}" for c in rates for cell in self._cells[c])
        return f"CASE {self._target_value} {' '.join(whens)} ELSE 0e0 END"

    @cached_property
    def _target_value(self) -> str:
        return self.view.value(self.target)

    @cached_property
    def _cells(self) -> dict[Value, list[str]]:
        """SQL for each way in which the target spells each class."""
        dialect, cells = self.view.database.dialect, defaultdict(list)
        for cell, label in (self.classes or {}).items():
            cells[label].append(dialect.text(dialect.threshold(cast(Any, cell))))
        return cells
