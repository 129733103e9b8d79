"""A file's rows held in DuckDB, before their columns are typed."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from rulelearn.data.column_types import Typist
from rulelearn.data.readers.duck import literal
from rulelearn.data.readers.fetching import Fetcher, Wanted
from rulelearn.data.reading import Reading
from rulelearn.data.table import Kind, Numbers, Table, find_name
from rulelearn.errors import RulelearnError

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection


def check_names(names: Sequence[str], source: str, line: int | None = None) -> None:
    for name, count in Counter(names).items():
        if name and count > 1:
            raise RulelearnError(f"two columns are called {name!r}. Rename one.", source, line)


def wanted_kinds(names: Sequence[str], reading: Reading, source: str) -> dict[str, Kind | None]:
    """The columns to read, in their own order, each with its kind where that is known."""
    kinds = {find_name(name, names, source): kind for name, kind in reading.kinds.items()}
    kinds |= dict.fromkeys((find_name(name, names, source) for name in reading.ignore), "text")
    return {name: kinds.get(name) for name in names if name in kinds or not reading.only_kinds}


@dataclass
class Cells:
    """The table `cells` of a connection, whose columns `c0`, `c1`… go by `names`.

    From text files every column is text. `declared` holds the kinds that the file states.
    """

    connection: DuckDBPyConnection
    names: list[str]
    source: str
    decimal: str | None = "."
    is_text: bool = True
    declared: Mapping[str, Kind] = field(default_factory=dict)
    weights: NDArray[np.float64] | None = None

    def __len__(self) -> int:
        return int(self.connection.execute("SELECT count(*) FROM cells").fetchall()[0][0])

    def append(self, other: Cells) -> None:
        """Add another file's rows, which has the same names in any order."""
        weights = [np.ones(len(c)) if c.weights is None else c.weights for c in (self, other)]
        is_weighted = self.weights is not None or other.weights is not None
        self.weights = np.concatenate(weights) if is_weighted else None
        places = {name: index for index, name in enumerate(other.names)}
        columns = (
            f"c{index if self.names == other.names else places[name]} AS c{index}"
            for index, name in enumerate(self.names)
            if name in places
        )
        with TemporaryDirectory() as folder:
            path = literal(f"{folder}/rows.parquet")
            other.connection.execute(f"COPY (SELECT {', '.join(columns)} FROM cells) TO {path}")
            self.connection.execute(
                f"CREATE OR REPLACE TABLE cells AS FROM cells UNION ALL BY NAME FROM {path}"
            )
        self.source += f", {other.source}"
        self.is_text |= other.is_text

    def table(self, reading: Reading) -> Table:
        """The wanted columns, typed."""
        typist = Typist(self.source, reading.decimal or self.decimal, reading.dates)
        named, rows = self._named_columns(), len(self)
        wanted = wanted_kinds(list(named), reading, self.source)
        fetcher = Fetcher(self.connection, rows, self.is_text, typist)
        columns = fetcher.columns(
            [Wanted(n, named[n], kind or self.declared.get(n)) for n, kind in wanted.items()]
        )
        if not columns:  # Rules that test nothing still need the number of rows.
            columns = [Numbers("", np.zeros(rows))]
        return Table(tuple(columns), self.source, self.weights, tuple(typist.notes))

    def _named_columns(self) -> dict[str, str]:
        """A column without a name is called by its place, or left out if it is empty."""
        named = {}
        for index, name in enumerate(self.names):
            query = f"SELECT 1 FROM cells WHERE trim(c{index}::VARCHAR) != '' LIMIT 1"
            if name or self.connection.execute(query).fetchall():
                named[name or f"unnamed {index + 1}"] = f"c{index}"
        return named
