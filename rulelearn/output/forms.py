"""The forms that a model can be written in."""

from __future__ import annotations

from pathlib import Path
from typing import Protocol

from rulelearn.errors import RulelearnError, suggestion
from rulelearn.language.printing import IF_THEN, LOGIC
from rulelearn.language.rules import RuleSet
from rulelearn.language.trees import Tree

FORMS = ("rules", "logic", "dnf", "tree", "prolog", "sql", "python", "json", "pmml", "dot", "svg")
TREE_FORMS = ("tree", "dot", "svg")
_BY_SUFFIX = {
    ".tree": "tree",
    ".pl": "prolog",
    ".sql": "sql",
    ".py": "python",
    ".json": "json",
    ".pmml": "pmml",
    ".dot": "dot",
    ".gv": "dot",
    ".svg": "svg",
}


class Exportable(Protocol):
    @property
    def rule_set(self) -> RuleSet: ...

    @property
    def tree(self) -> Tree | None: ...


def chosen_form(form: str | None, path: Path | None = None) -> str:
    """The form asked for, or else the one that the file's name implies."""
    if form is None:
        return _BY_SUFFIX.get(path.suffix.lower(), "rules") if path else "rules"
    if form.lower() not in FORMS:
        raise RulelearnError(f"there is no form {form!r}. {suggestion(form, FORMS)}")
    return form.lower()


def check_options(form: str, dialect: str | None, table: str | None) -> None:
    """Refuse an option that the form would not heed, or an unknown dialect."""
    for option, value in (("dialect", dialect), ("table", table)):
        if value is not None and form != "sql":
            raise RulelearnError(f"--{option} is for the form sql, not {form}. Add --as sql.")
    if dialect is not None:
        from rulelearn.output.sql.dialects import dialect_named

        dialect_named(dialect)


def export(
    model: Exportable, form: str, dialect: str | None = None, table: str | None = None
) -> str:
    """The model's text in one of `FORMS`, without a final line end."""
    form = chosen_form(form)
    check_options(form, dialect, table)
    if form not in TREE_FORMS:
        return _rules_text(model.rule_set, form, dialect, table).rstrip("\n")
    if model.tree is None:
        raise RulelearnError(
            f"the form {form} needs a tree, and this model is a list of rules. "
            "Learn with --method id3, c45 or cart, and save with -o NAME.tree."
        )
    return _tree_text(model.tree, form).rstrip("\n")


def _rules_text(rule_set: RuleSet, form: str, dialect: str | None, table: str | None) -> str:
    match form:
        case "logic":
            return LOGIC.rule_set(rule_set)
        case "dnf":
            from rulelearn.output.dnf import disjunctive

            return LOGIC.rule_set(disjunctive(rule_set))
        case "python" | "pmml" if rule_set.target is None:
            what = "these are about predicates" if rule_set.with_default else "there are none"
            raise RulelearnError(
                f"the form {form} holds rules about a column, and {what}. Use prolog, sql or json."
            )
        case "python":
            from rulelearn.output.python import to_python

            return to_python(rule_set)
        case "pmml":
            from rulelearn.output.pmml import to_pmml

            return to_pmml(rule_set)
        case "json":
            from rulelearn.output.json_form import to_json

            return to_json(rule_set)
        case "prolog" if rule_set.target is not None:
            from rulelearn.output.prolog_columns import column_prolog

            return column_prolog(rule_set)
        case "prolog":
            from rulelearn.output.prolog import to_prolog

            return to_prolog(rule_set)
        case "sql":
            from rulelearn.output.sql import to_sql

            return to_sql(rule_set, dialect, table)
    return IF_THEN.rule_set(rule_set)


def _tree_text(tree: Tree, form: str) -> str:
    match form:
        case "dot":
            from rulelearn.output.dot import to_dot

            return to_dot(tree)
        case "svg":
            from rulelearn.output.svg import to_svg

            return to_svg(tree)
    return IF_THEN.tree(tree)
