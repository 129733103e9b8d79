"""How hard a pass searches, and the meter that ends it."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple


class Effort(NamedTuple):
    beam: int
    patience: int
    """How many steps in a row may fail to improve on the best rule."""
    examples: int
    """The most positives, and negatives, on which a rule's refinements are scored."""
    rows: int
    """The most bindings on which one link is scored."""
    words: int
    """About how many words of test bits all of a rule's links may take."""
    pairs: int
    """The most pairs of attributes compared."""
    branch_bytes: int
    path_rows: int
    far_links: int
    """The most chains of links through which the first step of a search looks ahead."""
    is_wide: bool = False
    """Whether to look for chains that lead back to where they began."""
    is_loose: bool = False
    """Whether to try unlikely types."""
    weighs_classes: bool = True


EFFORTS = (
    Effort(2, 2, 250, 4000, 1_000_000, 20, 128, 30_000, 24),
    Effort(6, 3, 300, 4000, 2_000_000, 32, 256, 200_000, 100, is_wide=True),
    Effort(4, 2, 800, 12_000, 20_000_000, 96, 1024, 600_000, 300, is_wide=True, is_loose=True),
)


LAST_RESORT = Effort(2, 2, 5000, 12_000, 4_000_000, 20, 128, 30_000, 0, weighs_classes=False)
"""Looks at every example: where most positives are wrong labels, a sample holds too few others."""


class OutOfTime(Exception):
    """The user's time limit has passed."""


class _Spent(Exception):
    """An allowance of work is used up."""


@dataclass
class Meter:
    """Counts work in nominal seconds. It reads no clock for that, so a result never varies."""

    deadline: float
    spent: float = 0.0
    limit: float = math.inf
    cuts_short: bool = False

    @property
    def is_spent(self) -> bool:
        """Whether the allowance is used up. A search then ends with what it has."""
        return self.spent > self.limit

    def charge(self, seconds: float) -> None:
        self.spent += seconds
        if time.monotonic() > self.deadline:
            raise OutOfTime
        if self.cuts_short and self.is_spent:
            raise _Spent

    def rows(self, count: int) -> None:
        """Charge for one step of a join."""
        self.charge(1e-4 + 2.5e-8 * count)

    def extend(self, seconds: float) -> None:
        self.limit = max(self.limit, self.spent + seconds)

    @contextmanager
    def allowing(self, seconds: float, cuts_short: bool = False) -> Iterator[None]:
        """Set an allowance for a block. With `cuts_short` the block is left when it is spent."""
        self.limit, self.cuts_short = self.spent + seconds, cuts_short
        try:
            yield
        except _Spent:
            pass
        finally:
            self.limit = math.inf
