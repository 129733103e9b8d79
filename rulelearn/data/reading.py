"""The options of reading: what a file cannot tell about itself."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from rulelearn.data.memory import as_bytes
from rulelearn.data.table import Kind
from rulelearn.errors import RulelearnError


@dataclass(frozen=True)
class Reading:
    """`decimal` is the decimal mark, and `dates` the order of day, month and year.

    `kinds` says how some columns will be used; `only_kinds` leaves the other columns unread.
    `memory` bounds the process, and `table` names the table in a database.
    """

    encoding: str | None = None
    sheet: str | None = None
    decimal: str | None = None
    dates: str | None = None
    ignore: Sequence[str] = ()
    kinds: Mapping[str, Kind] = field(default_factory=dict)
    only_kinds: bool = False
    memory: str | int | None = None
    table: str | None = None

    def __post_init__(self) -> None:
        if self.memory is not None:
            as_bytes(self.memory)
        if self.decimal not in (None, ".", ","):
            raise RulelearnError(f"--decimal is '.' or ',', not {self.decimal!r}.")
        if self.dates not in (None, "dmy", "mdy"):
            raise RulelearnError(f"--dates is dmy or mdy, not {self.dates!r}.")
