"""A file's rows held in DuckDB, before their columns are typed."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from rulelearn.data.column_types import CODE, Typist
from rulelearn.data.reading import Reading
from rulelearn.data.spelling import MISSING_MARKS
from rulelearn.data.table import Categories, Kind, Numbers, Series, Table, find_name
from rulelearn.errors import RulelearnError
from rulelearn.language.words import NUMBER

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_NUMBER_TYPES = re.compile(r"U?(TINY|SMALL|BIG|HUGE)?INT(EGER)?|FLOAT|DOUBLE|DECIMAL\(.*\)")
_SAMPLE_ROWS = 100
_AT_ONCE = 50
"""Columns fetched by one query, which bounds the memory held twice."""


def connect() -> DuckDBPyConnection:
    """An empty database that neither downloads extensions nor writes beside the user's files."""
    import duckdb

    connection = duckdb.connect(
        config={"autoinstall_known_extensions": False, "temp_directory": ""}
    )
    connection.execute("SET enable_progress_bar = false")
    return connection


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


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
        named = self._named_columns()
        wanted = wanted_kinds(list(named), reading, self.source)
        kinds = {name: kind or self.declared.get(name) for name, kind in wanted.items()}
        columns: list[Series] = []
        for start in range(0, len(kinds), _AT_ONCE):
            batch = {name: named[name] for name in list(kinds)[start : start + _AT_ONCE]}
            columns += self._typed(batch, kinds, typist)
        if not columns:  # Rules that test nothing still need the number of rows.
            columns = [Numbers("", np.zeros(len(self)))]
        return Table(tuple(columns), self.source, self.weights, tuple(typist.notes))

    def _named_columns(self) -> dict[str, str]:
        """A column without a name is called by its place, or left out if it is empty."""
        named = {}
        for index, name in enumerate(self.names):
            query = f"SELECT 1 FROM cells WHERE trim(c{index}::VARCHAR) != '' LIMIT 1"
            if name or self.connection.execute(query).fetchall():
                named[name or f"unnamed {index + 1}"] = f"c{index}"
        return named

    def _typed(
        self, batch: Mapping[str, str], kinds: Mapping[str, Kind | None], typist: Typist
    ) -> Iterable[Series]:
        sample = self.connection.sql(f"SELECT {', '.join(batch.values())} FROM cells")
        types = dict(zip(batch, map(str, sample.types), strict=True))
        numbers = self._native(batch, types) | self._plain_numbers(
            {name: batch[name] for name in batch if types[name] == "VARCHAR"}, kinds, typist.decimal
        )
        words = self._words({name: batch[name] for name in batch if name not in numbers}, types)
        for name in batch:
            column = numbers[name] if name in numbers else words[name]
            if self.is_text or kinds[name]:
                yield typist.typed(column, kinds[name])
            else:
                yield typist.typed_already(column)

    def _fetch(self, expressions: Iterable[str]) -> list[NDArray[Any]]:
        listed = ", ".join(f"{text} AS e{index}" for index, text in enumerate(expressions))
        query = f"SELECT {listed} FROM cells"
        return list(self.connection.execute(query).fetchnumpy().values()) if listed else []

    def _native(self, batch: Mapping[str, str], types: Mapping[str, str]) -> dict[str, Numbers]:
        """The columns that the file holds as numbers or dates."""
        dates = {name for name in batch if re.fullmatch("DATE|TIMESTAMP[A-Z_ ]*", types[name])}
        casts = {
            name: f"{column}::TIMESTAMP::DATE - DATE '1970-01-01'" if name in dates else column
            for name, column in batch.items()
            if name in dates or _NUMBER_TYPES.fullmatch(types[name])
        }
        arrays = self._fetch(f"coalesce(({cast})::DOUBLE, 'NaN')" for cast in casts.values())
        return {n: Numbers.of(n, a, n in dates) for n, a in zip(casts, arrays, strict=True)}

    def _plain_numbers(
        self, batch: Mapping[str, str], kinds: Mapping[str, Kind | None], decimal: str | None
    ) -> dict[str, Numbers]:
        """A fast path: the columns of text in which DuckDB can read every cell as a number."""
        batch = {name: c for name, c in batch.items() if kinds[name] in (None, "number")}
        if not (batch and self.is_text):
            return {}
        rows = f"SELECT {', '.join(batch.values())} FROM cells LIMIT {_SAMPLE_ROWS}"
        samples = zip(*self.connection.execute(rows).fetchall(), strict=True)
        # Any other mark must fail, so that the column is looked at more closely.
        marks = {".": ("", ""), ",": (",.", ".x"), None: (".", "x")}[decimal]
        likely = [n for n, cells in zip(batch, samples, strict=False) if _are_plain(cells, marks)]
        missing = ", ".join(map(literal, ["", *sorted(MISSING_MARKS)]))

        def number(column: str) -> str:
            text = f"translate({column}, '{marks[0]}', '{marks[1]}')" if marks[0] else column
            failed = f"CASE WHEN {column} IS NULL OR trim({column}) IN ({missing}) THEN 'NaN'"
            return f"coalesce(TRY_CAST({text} AS DOUBLE), ({failed} ELSE 'Infinity' END)::DOUBLE)"

        arrays = zip(likely, self._fetch(number(batch[name]) for name in likely), strict=True)
        return {name: Numbers(name, array) for name, array in arrays if not np.isinf(array).any()}

    def _words(self, batch: Mapping[str, str], types: Mapping[str, str]) -> dict[str, Categories]:
        texts = {name: _as_text(column, types[name]) for name, column in batch.items()}
        values = {}
        for name, text in texts.items():
            distinct = f"SELECT DISTINCT {text} AS word FROM cells WHERE word IS NOT NULL"
            self.connection.execute(f"CREATE OR REPLACE TYPE {batch[name]}s AS ENUM ({distinct})")
            listed = self.connection.execute(f"SELECT enum_range(NULL::{batch[name]}s)")
            words = listed.fetchall()[0][0]
            values[name] = [word.strip() for word in words] if self.is_text else words
        codes = self._fetch(
            f"coalesce(enum_code({text}::{batch[name]}s)::{_code_type(len(values[name]))}, -1)"
            for name, text in texts.items()
        )
        return {n: Categories.of(n, c, values[n]) for n, c in zip(texts, codes, strict=True)}


def _are_plain(cells: Iterable[str | None], marks: tuple[str, str]) -> bool:
    words = {cell.strip() for cell in cells if cell} - MISSING_MARKS - {""}
    spelt = (word.translate(str.maketrans(*marks)) for word in words)
    return bool(words) and all(re.fullmatch(NUMBER, w) and not CODE.fullmatch(w) for w in spelt)


def _as_text(column: str, sql_type: str) -> str:
    if sql_type == "BOOLEAN":
        return f"(CASE {column} WHEN true THEN 'True' WHEN false THEN 'False' END)"
    return f"{column}::VARCHAR"


def _code_type(values: int) -> str:
    return "TINYINT" if values < 128 else "INTEGER"
