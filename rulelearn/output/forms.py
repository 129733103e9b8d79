"""The forms that a model can be written in."""

from __future__ import annotations

from pathlib import Path
from typing import Protocol

from rulelearn.errors import RulelearnError, suggestion
from rulelearn.language.printing import IF_THEN, LOGIC
from rulelearn.language.rules import RuleSet
from rulelearn.language.trees import Tree

FORMS = ("rules", "logic", "dnf", "tree", "prolog")
TREE_FORMS = ("tree",)
_BY_SUFFIX = {".tree": "tree", ".pl": "prolog"}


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
    match chosen_form(form):
        case "rules":
            return IF_THEN.rule_set(model.rule_set)
        case "logic":
            return LOGIC.rule_set(model.rule_set)
        case "dnf":
            from rulelearn.output.dnf import disjunctive

            return LOGIC.rule_set(disjunctive(model.rule_set))
        case "prolog":
            from rulelearn.output.prolog import to_prolog

            return to_prolog(model.rule_set).rstrip("\n")
    if model.tree is None:
        raise RulelearnError(
            f"the form {form} needs a tree, and this model is a list of rules. "
            "Learn with --method id3, c45 or cart, and save with -o NAME.tree."
        )
    return IF_THEN.tree(model.tree)
