"""The options of `learn`: keywords in Python, and all but `class_weight` flags of the command."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

from rulelearn.errors import RulelearnError, suggestion

TREE_METHODS = ("id3", "c45", "cart", "cls", "ible")
METHODS = ("rules", *TREE_METHODS, "formula", "relational", "generalize")
OPERATORS = ("constant-to-variable", "drop-condition", "add-disjunct", "fit-curve")

_LEAST = {"folds": 2, "threads": 1, "max_depth": 0, "min_leaf": 1, "window": 1}
_LEAST |= {"max_rules": 0, "max_conditions": 0, "min_gain": 0, "timeout": 0}

_SUITED = dict.fromkeys(
    ("min_gain", "max_depth", "min_leaf", "window", "simplify"), TREE_METHODS
) | {
    "weights": ("rules", *TREE_METHODS, "formula"),
    "balanced": ("rules", *TREE_METHODS),
    "class_weight": ("rules", *TREE_METHODS),
    "max_rules": ("rules", "formula", "relational", "simplify"),
    "max_conditions": ("rules", "formula", "relational", "simplify"),
    "operator": ("generalize", "formula"),
    "form": ("formula",),
}
"""The methods that heed each option. With another it would be lost in silence."""


@dataclass(frozen=True)
class Options:
    """None leaves the choice to the method."""

    target: str | None = None
    method: str | None = None
    ignore: Sequence[str] = ()
    categorical: Sequence[str] = ()
    weights: str | Any | None = None
    balanced: bool = False
    class_weight: Mapping[Any, float] | None = None
    steps: bool = False
    folds: int | None = None
    timeout: float | None = None
    threads: int | None = None
    operator: str | None = None
    min_gain: float | None = None
    max_depth: int | None = None
    min_leaf: int | None = None
    prune: bool = True
    window: int | None = None
    simplify: bool = False
    max_rules: int | None = None
    max_conditions: int | None = None
    form: str | None = None

    def __post_init__(self) -> None:
        for name in ("ignore", "categorical"):
            given = getattr(self, name) or ()
            object.__setattr__(self, name, (given,) if isinstance(given, str) else tuple(given))
        for name, known in (("method", METHODS), ("operator", OPERATORS)):
            if (given := getattr(self, name)) is not None:
                spelt = re.sub("[ _]", "-", given.lower().replace(".", ""))
                if spelt not in known:
                    raise RulelearnError(
                        f"there is no {name} {given!r}. {suggestion(spelt, known)}"
                    )
                object.__setattr__(self, name, spelt)
        for name, least in _LEAST.items():
            kind = Real if name in ("min_gain", "timeout") else Integral
            given = getattr(self, name)
            if given is not None and not (isinstance(given, kind) and float(given) >= least):
                what = "a number" if kind is Real else "a whole number"
                raise RulelearnError(f"{_flag(name)} is {what} of {least} or more, not {given!r}.")

    def check_suit(self, method: str) -> None:
        """Refuse an option that the method would not heed."""
        for name, methods in _SUITED.items():
            given = getattr(self, name)
            is_heeded = method in methods or (self.simplify and "simplify" in methods)
            if given is not None and given is not False and not is_heeded:
                others = ", ".join(m for m in methods if m != "simplify")
                tree = ", or a tree with --simplify" * ("simplify" in methods)
                message = f"{_flag(name)} does not apply to method {method}."
                raise RulelearnError(f"{message} Use it with --method {others}{tree}.")
        if method == "formula" and self.operator not in (None, "fit-curve"):
            raise RulelearnError("only --operator fit-curve applies to a quantity.")

    @property
    def cores(self) -> int:
        """How many threads a learner may run."""
        return self.threads or os.cpu_count() or 1


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")
