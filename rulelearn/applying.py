"""Applies what was learned to a table, whether it is held as rules or as a tree's arrays."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from rulelearn.data.column_types import Typist
from rulelearn.data.examples import Examples
from rulelearn.data.letter_case import as_rules_spell
from rulelearn.data.locations import lives_elsewhere
from rulelearn.data.readers.sources import Data, read_data
from rulelearn.data.reading import Reading
from rulelearn.data.table import Categories, Kind, Series, Table
from rulelearn.engine import evaluation
from rulelearn.engine.cover import column_kinds, conclude, deciding_rule, operands
from rulelearn.errors import RulelearnError
from rulelearn.language.printing import IF_THEN
from rulelearn.language.rules import RuleSet
from rulelearn.language.terms import Value
from rulelearn.language.trees import Tree
from rulelearn.learners.methods import Learned

if TYPE_CHECKING:
    from rulelearn.engine.flat_tree import FlatTree


def in_memory(data: Any, reading: Reading) -> Data:
    """All of the data, from wherever it lives."""
    if lives_elsewhere(data, reading):
        from rulelearn import databases

        return databases.read(data, reading)
    return read_data(data, reading)


class Applier:
    """The part of a model that reads columns as the rules use them, and decides rows."""

    def __init__(self, learned: Learned) -> None:
        self._learned = learned

    @cached_property
    def tree(self) -> Tree | None:
        """The tree that the rules are the paths of, if there is one."""
        return self._learned.as_tree()

    @cached_property
    def rule_set(self) -> RuleSet:
        """The rules and the ELSE as one frozen value."""
        rules = self._learned.rules
        return Learned(tree=self.tree).as_rules() if rules is None else rules

    @cached_property
    def classes(self) -> list[Value]:
        """The classes, in the order of `predict_proba`'s columns."""
        if (flat := self._flat_tree) and isinstance(flat.target, Categories):
            return list(flat.target.values)
        if self.rule_set.is_quantity or self.rule_set.target is None:
            raise RulelearnError("only rules about a class have classes and probabilities.")
        return evaluation.classes_of(self.rule_set)

    @cached_property
    def kinds(self) -> Mapping[str, Kind]:
        """The columns that the rules read, and as what."""
        flat = self._flat_tree
        return flat.kinds if flat else column_kinds(self._decider)

    @cached_property
    def _words(self) -> Mapping[str, set[Value]]:
        """The values that each column is compared with."""
        if flat := self._flat_tree:
            return {c.name: set(c.values) for c in flat.inputs if isinstance(c, Categories)}
        return operands(self._decider)

    @property
    def _flat_tree(self) -> FlatTree | None:
        """A learned tree's arrays, which apply it without building its rules."""
        rules, tree = self._learned.rules, self._learned.tree
        return tree if rules is None and not isinstance(tree, Tree) else None

    @property
    def _decider(self) -> RuleSet | Tree:
        """A tree decides rows without the work of writing its paths as rules."""
        return (self._learned.rules is None and self.tree) or self.rule_set

    def table(
        self,
        data: Any,
        also: Mapping[str, Kind] | None = None,
        keeps_others: bool = False,
        **reading: Any,
    ) -> Table:
        """The columns that the rules read, and any others asked for, typed as they are used."""
        kinds = {**(also or {}), **self.kinds}
        found = in_memory(data, Reading(**reading, kinds=kinds, only_kinds=not keeps_others))
        if not isinstance(found, Table):
            from rulelearn.data.bridge import examples_as_facts, to_table

            facts = examples_as_facts(found) if isinstance(found, Examples) else found
            found = to_table(facts, needed=kinds).table
        typist = Typist(found.source, notes=list(found.notes))
        columns = [replace(typist.conformed(found[n], kind), name=n) for n, kind in kinds.items()]
        for place, column in enumerate(columns):
            if isinstance(column, Categories) and (words := self._words.get(column.name)):
                columns[place] = as_rules_spell(column, words, typist.notes.append)
        if keeps_others:
            used = {found[column.name].name: column for column in columns}
            columns = [used.get(column.name, column) for column in found.columns]
        for note in typist.notes:
            warnings.warn(note, stacklevel=3)
        return Table(tuple(columns) or found.columns[:1], found.source)

    def conclusions(self, table: Table) -> Series:
        """What the rules say of each row of a table made by `table`."""
        if flat := self._flat_tree:
            return flat.predict(table)
        return conclude(self._decider, table, deciding_rule(self._decider, table))

    def shares(self, table: Table) -> NDArray[np.float64]:
        """`predict_proba` for a table made by `table`."""
        classes = self.classes
        if flat := self._flat_tree:
            counts = flat.leaf_counts(table)
            return np.asarray(counts / counts.sum(axis=1, keepdims=True))
        return evaluation.probabilities(self.rule_set, classes, deciding_rule(self.rule_set, table))

    def _reasons(self, table: Table) -> Categories:
        printed = map(IF_THEN.remembering().rule, self.rule_set.rules)
        texts = [f"{index}: {text}" for index, text in enumerate(printed, 1)]
        texts += [f"ELSE {rule}" for rule in self.rule_set.with_default[len(texts) :]]
        decided = deciding_rule(self.rule_set, table)
        return Categories.of("why", np.where(decided < 0, len(texts), decided), [*texts, "no rule"])
