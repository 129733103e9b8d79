"""The forms that a model can be written in."""

from __future__ import annotations

from pathlib import Path
from typing import Protocol

from rulelearn.errors import RulelearnError, suggestion
from rulelearn.language.printing import IF_THEN, LOGIC
from rulelearn.language.rules import RuleSet
from rulelearn.language.trees import Tree

FORMS = ("rules", "logic", "dnf", "tree", "prolog", "sql", "dot", "svg")
TREE_FORMS = ("tree", "dot", "svg")
_BY_SUFFIX = {
    ".tree": "tree",
    ".pl": "prolog",
    ".sql": "sql",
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


def export(
    model: Exportable, form: str, dialect: str | None = None, table: str | None = None
) -> str:
    """The model's text in one of `FORMS`, without a final line end."""
    form = chosen_form(form)
    for option, value in (("dialect", dialect), ("table", table)):
        if value is not None and form != "sql":
            raise RulelearnError(f"--{option} is for the form sql, not {form}. Add --as sql.")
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
