"""A model: rules that can be printed, applied, judged and exported."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from numpy.typing import NDArray

from rulelearn.applying import Applier
from rulelearn.data.examples import Examples
from rulelearn.data.facts import Facts
from rulelearn.data.locations import lives_elsewhere
from rulelearn.data.readers.sources import read_data
from rulelearn.data.reading import Reading
from rulelearn.data.table import Series, Table
from rulelearn.engine import evaluation
from rulelearn.engine.cover import deciding_rule
from rulelearn.errors import RulelearnError, listing
from rulelearn.language.conditions import Atom
from rulelearn.language.rules import Rule
from rulelearn.learners.methods import Learned
from rulelearn.output.files import replacing
from rulelearn.output.forms import chosen_form, export

if TYPE_CHECKING:
    import sympy

    from rulelearn.engine.datalog import Proof


class Rules(tuple[Rule, ...]):
    """A model's rules."""

    def to_frame(self, backend: str = "pandas") -> Any:
        """A row for each rule, in a data frame of `pandas`, `polars` or `pyarrow`."""
        from rulelearn.output.frames import rules_frame

        return rules_frame(self, backend)


class Model(Applier):
    """What `learn`, `load`, `parse` and `convert` return. `print` shows all of it.

    Methods that take `data` take what `learn` takes, with the same options for reading:
    `encoding`, `sheet`, `decimal`, `dates`, `memory` and `table`.
    """

    def __init__(self, learned: Learned, summary: Iterable[str] = ()) -> None:
        super().__init__(learned)
        self.summary = tuple(summary)
        """What the learner chose and left out, as the command prints it."""

    def __str__(self) -> str:
        return self.export("rules")

    def __repr__(self) -> str:
        return str(self)

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        from rulelearn.output.notebook import mime_bundle

        return mime_bundle(self.rule_set, self.tree)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Model) and self.rule_set == other.rule_set

    def __hash__(self) -> int:
        return hash(self.rule_set)

    @cached_property
    def rules(self) -> Rules:
        """The rules in order, without the ELSE."""
        return Rules(self.rule_set.rules)

    @property
    def default(self) -> Rule | None:
        """The ELSE."""
        return self.rule_set.default

    @property
    def formula(self) -> sympy.Expr | None:
        """For a quantity, the model as a SymPy expression: `Piecewise` for several regions."""
        from rulelearn.language.symbolic import rules_to_sympy

        return rules_to_sympy(self.rule_set) if self.rule_set.is_quantity else None

    @property
    def is_about_predicates(self) -> bool:
        return self._learned.rules is not None and self._learned.rules.target is None

    def predict(self, data: Any, **reading: Any) -> Any:
        """For each row, its class or number; None or NaN where no rule holds.

        For rules about predicates and data that are facts, the facts that follow. A DuckDB
        relation or a Spark data frame comes back as one, still lazy, with a column `prediction`.
        """
        if not self.is_about_predicates and lives_elsewhere(data, how := Reading(**reading)):
            from rulelearn import databases

            verdicts = partial(self.verdicts, why=False, decimal=how.decimal, dates=how.dates)
            return databases.predict(self.rule_set, verdicts, data, how)
        if not self.is_about_predicates:
            return evaluation.as_array(self.conclusions(self.table(data, **reading)))
        found = read_data(data, Reading(**reading))
        if not isinstance(found, Table):
            return np.array(self.derive(found), object)
        return evaluation.as_array(self.verdicts(found, why=False)[0])

    def predict_proba(self, data: Any, **reading: Any) -> NDArray[np.float64]:
        """For each row, the share of each of `classes` among its rule's counts."""
        return self.shares(self.table(data, **reading))

    def why(self, data: Any, **reading: Any) -> list[Rule | None] | list[Proof]:
        """For each row, the rule that decides it. For facts, a proof of each one derived."""
        if self.is_about_predicates:
            from rulelearn.engine.datalog import explain

            return [
                p for facts in self._worlds(data, reading) for p in explain(self.rule_set, facts)
            ]
        rules = (*self.rule_set.with_default, None)
        decided = deciding_rule(self.rule_set, self.table(data, **reading))
        return [rules[index] for index in decided.tolist()]

    def derive(self, data: Any, **reading: Any) -> list[Atom]:
        """The facts that follow from the rules. Rules about a column read facts as its rows."""
        if self.is_about_predicates:
            from rulelearn.engine.datalog import derive

            worlds = self._worlds(data, reading)
            return [atom for facts in worlds for atom in derive(self.rule_set, facts).atoms()]
        from rulelearn.data.bridge import to_table

        atoms = []
        for facts in self._worlds(data, reading):
            individuals = to_table(facts, needed=self.kinds)
            said = self.conclusions(self.table(individuals.table))
            pairs = zip(individuals.names, said.cells(), strict=True)
            atoms += [Atom(said.name, (name, value)) for name, value in pairs if value is not None]
        return atoms

    def evaluate(self, data: Any, **reading: Any) -> evaluation.Evaluation:
        """Accuracy, confusion, and each rule's cover and errors; for a quantity, its error."""
        if (target := self.rule_set.target) is not None:
            if lives_elsewhere(data, how := Reading(**reading)):
                from rulelearn import databases

                return databases.evaluate(self.rule_set, data, how)
            kinds = {target: evaluation.target_kind(self.rule_set)}
            return evaluation.evaluate_table(self.rule_set, self.table(data, kinds, **reading))
        found = read_data(data, Reading(**reading))
        if isinstance(found, Examples):
            return evaluation.evaluate_examples(self.rule_set, self._worlds(found, reading))
        return evaluation.evaluate_facts(self.rule_set, *self._worlds(found, reading))

    def report(self, data: Any, title: str | None = None, **reading: Any) -> str:
        """One self-contained HTML page on how the rules do on the data."""
        from rulelearn.output.report import facts_report, table_report

        if (target := self.rule_set.target) is None:
            heads = dict.fromkeys(cast(Atom, rule.conclusion).predicate for rule in self.rules)
            worlds = list(self._worlds(data, reading))
            return facts_report(self.rule_set, worlds, title or f"Rules for {listing(heads)}")
        kinds = {target: evaluation.target_kind(self.rule_set)}
        table = self.table(data, kinds, keeps_others=True, **reading)
        return table_report(self.rule_set, self.tree, table, title or f"Rules for {target}")

    def export(self, form: str, *, dialect: str | None = None, table: str | None = None) -> str:
        """The model as text in another form, such as `logic`, `tree`, `sql` or `python`."""
        return export(self, form, dialect, table)

    def save(self, path: str | os.PathLike[str], form: str | None = None, **options: Any) -> None:
        """Write the model in the form that the file's name implies, or in the one given."""
        text = self.export(chosen_form(form, Path(path)), **options)
        with replacing(Path(path)) as file:
            file.write(text + "\n")

    def verdicts(self, data: Any, why: bool, **reading: Any) -> list[Series]:
        """The columns that `rulelearn predict` adds to a table."""
        if self.is_about_predicates:
            if why:
                raise RulelearnError("--why proves facts. Give these rules facts, not a table.")
            from rulelearn.data.bridge import row_values

            rows = read_data(data, Reading(**reading))
            return [row_values(self.derive(rows), len(cast(Table, rows)))]
        table = self.table(data, **reading)
        said = replace(self.conclusions(table), name="prediction")
        return [self._reasons(table), said] if why else [said]

    def _worlds(self, data: Any, reading: dict[str, Any]) -> Iterable[Facts]:
        from rulelearn.data.bridge import to_facts, worlds

        found = read_data(data, Reading(**reading))
        if isinstance(found, Examples):
            return worlds(found)
        return [to_facts(found) if isinstance(found, Table) else found]
