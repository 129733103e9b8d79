"""The options of `learn`: each is a keyword in Python and a flag on the command line."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Options:
    """None leaves the choice to the method."""

    target: str | None = None
    method: str | None = None
    ignore: Sequence[str] = ()
    categorical: Sequence[str] = ()
    weights: str | Any | None = None
    balanced: bool = False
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

    @property
    def cores(self) -> int:
        """How many threads a learner may run."""
        return self.threads or os.cpu_count() or 1
