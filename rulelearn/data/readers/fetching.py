"""Brings columns out of DuckDB's table `cells`, typed."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulelearn.data.column_types import Typist
from rulelearn.data.readers.casts import Cast, number_cast
from rulelearn.data.spelling import decimal_mark
from rulelearn.data.table import MISSING, Categories, Kind, Numbers, Series
from rulelearn.errors import RulelearnError

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_NUMBER_TYPES = re.compile(r"U?(TINY|SMALL|BIG|HUGE)?INT(EGER)?|FLOAT|DOUBLE|DECIMAL\(.*\)")
_DATE_TYPES = re.compile("DATE|TIMESTAMP[A-Z_ ]*")

SAMPLE_ROWS = 100
ENUM_ROWS = 20_000
"""From here on, the queries that make DuckDB number a column's few words repay themselves."""

_COLUMNS_AT_ONCE, _CELLS_AT_ONCE, _WORDS_AT_ONCE = 1000, 50_000_000, 1_000_000
"""What one query fetches, which bounds the memory held twice."""


class Wanted(NamedTuple):
    """A column, the SQL for its cells, and its kind where that is known."""

    name: str
    sql: str
    kind: Kind | None


Samples = dict[Wanted, list[str]]


@dataclass(frozen=True)
class Fetcher:
    """`is_text` says that the cells come from a file without types."""

    connection: DuckDBPyConnection
    rows: int
    is_text: bool
    typist: Typist

    def columns(self, wanted: Sequence[Wanted]) -> list[Series]:
        # Its search takes time that grows as the square of the number of columns.
        self.connection.execute("SET disabled_optimizers = 'common_subexpressions'")
        batches = self._batches(wanted, _CELLS_AT_ONCE)
        return [column for batch in batches for column in self._typed(batch)]

    def _batches(self, wanted: Sequence[Wanted], cells: int) -> Iterator[Sequence[Wanted]]:
        size = min(_COLUMNS_AT_ONCE, 1 + cells // (self.rows + 1))
        return (wanted[start : start + size] for start in range(0, len(wanted), size))

    def _typed(self, batch: Sequence[Wanted]) -> Iterator[Series]:
        relation = self.connection.sql(f"SELECT {', '.join(w.sql for w in batch)} FROM cells")
        types = dict(zip(batch, map(str, relation.types), strict=True))
        native = self._native(types)
        texts = {w: w._replace(sql=_as_text(w.sql, types[w])) for w in batch if w not in native}
        samples = self._samples(list(texts.values()))
        spelt = self._spelt({w: samples[w] for w in texts if types[w] == "VARCHAR"})
        words = self._words({w: sample for w, sample in samples.items() if w not in spelt})
        for wanted in batch:
            if wanted in spelt:
                column, notes = spelt[wanted]
                self.typist.notes.extend(notes)
                yield column
            else:
                found = native[wanted] if wanted in native else words[texts[wanted]]
                yield self._judged(found, wanted.kind, self.typist)

    def _judged(self, column: Series, kind: Kind | None, typist: Typist) -> Series:
        return typist.typed(column, kind) if self.is_text or kind else typist.typed_already(column)

    def _fetch(self, expressions: Iterable[str], which: str = "") -> list[NDArray[Any]]:
        listed = ", ".join(f"{text} AS e{index}" for index, text in enumerate(expressions))
        query = f"SELECT {listed} FROM cells {which}"
        return list(self.connection.execute(query).fetchnumpy().values()) if listed else []

    def _samples(self, batch: Sequence[Wanted]) -> Samples:
        arrays = self._fetch((f"coalesce({w.sql}, '')" for w in batch), f"LIMIT {SAMPLE_ROWS}")
        return dict(zip(batch, map(self._stripped, arrays), strict=True))

    def _stripped(self, cells: Iterable[Any]) -> list[Any]:
        return [cell and cell.strip() for cell in cells] if self.is_text else list(cells)

    def _native(self, types: dict[Wanted, str]) -> dict[Wanted, Numbers]:
        """The columns that the file holds as numbers or dates."""
        dates = {wanted for wanted in types if _DATE_TYPES.fullmatch(types[wanted])}
        casts = {
            w: f"{w.sql}::TIMESTAMP::DATE - DATE '1970-01-01'" if w in dates else w.sql
            for w in types
            if w in dates or _NUMBER_TYPES.fullmatch(types[w])
        }
        arrays = self._fetch(f"coalesce(({cast})::DOUBLE, 'NaN')" for cast in casts.values())
        pairs = zip(casts, arrays, strict=True)
        return {w: Numbers.of(w.name, a, w in dates, self.typist.source) for w, a in pairs}

    def _spelt(self, samples: Samples) -> dict[Wanted, tuple[Numbers, list[str]]]:
        """A fast path: the columns of text that DuckDB can read as numbers, each with its notes."""
        casts = {
            wanted: cast
            for wanted, sample in samples.items()
            if wanted.kind in (None, "number")
            and (cast := number_cast(wanted.sql, set(sample), self.typist.decimal))
        }
        found = {}
        for wanted, array in zip(casts, self._fetch(c.sql for c in casts.values()), strict=True):
            cast, trial = casts[wanted], replace(self.typist, notes=[])
            is_sure = self.is_text and cast.is_plain and not np.isinf(array).any()
            if is_sure or self._completed(array, wanted, cast, samples[wanted], trial):
                found[wanted] = Numbers(wanted.name, array), trial.notes
        return found

    def _completed(
        self, numbers: NDArray[Any], wanted: Wanted, cast: Cast, sample: list[str], typist: Typist
    ) -> bool:
        """Have the typist read the sample and the cells that the cast left, and fill these in.

        False unless it takes them for numbers, and the sample for the same ones as the cast does.
        """
        is_left, first = np.isinf(numbers), slice(len(sample))
        is_cast, left = np.isfinite(numbers[first]), []
        if is_left.any():
            left = self._stripped(self._fetch([wanted.sql], f"WHERE isinf({cast.sql})")[0])
        if not is_cast.any() or decimal_mark(left[:5000]) not in (None, cast.decimal):
            return False
        # One cell stands in for all that were cast, since the share of stray words matters.
        codes = np.where(np.isnan(numbers), MISSING, is_cast.argmax())
        codes[first] = np.arange(len(sample))
        codes[is_left] = len(sample) + np.arange(len(left))
        column = Categories.of(wanted.name, codes, sample + left)
        try:
            typed = self._judged(column, wanted.kind, typist)
        except RulelearnError:  # The whole column will show whether it is one.
            return False
        if not isinstance(typed, Numbers) or typed.are_dates:
            return False
        numbers[is_left] = typed.numbers[is_left]
        return np.array_equal(numbers[first], typed.numbers[first], equal_nan=True)

    def _words(self, samples: Samples) -> dict[Wanted, Categories]:
        are_long = self.rows >= ENUM_ROWS
        few = [w for w in samples if are_long and len(set(samples[w])) <= 0.8 * SAMPLE_ROWS]
        found = self._enumerated(few)
        for batch in self._batches([w for w in samples if w not in found], _WORDS_AT_ONCE):
            for wanted, cells in zip(batch, self._fetch(w.sql for w in batch), strict=True):
                words = self._stripped(cells.tolist())
                found[wanted] = Categories.of(wanted.name, np.arange(len(words)), words)
        return found

    def _enumerated(self, batch: Sequence[Wanted]) -> dict[Wanted, Categories]:
        """A fast path: DuckDB numbers each column's words, so that only the numbers are fetched."""
        words, coded = [], []
        for index, wanted in enumerate(batch):
            distinct = f"SELECT DISTINCT {wanted.sql} AS word FROM cells WHERE word IS NOT NULL"
            self.connection.execute(f"CREATE OR REPLACE TYPE words{index} AS ENUM ({distinct})")
            listed = self.connection.execute(f"SELECT enum_range(NULL::words{index})").fetchall()
            words.append(self._stripped(listed[0][0]))
            code = "TINYINT" if len(words[-1]) < 128 else "INTEGER"
            coded.append(f"coalesce(enum_code({wanted.sql}::words{index})::{code}, {MISSING})")
        columns = zip(batch, self._fetch(coded), words, strict=True)
        return {w: Categories.of(w.name, codes, values) for w, codes, values in columns}


def _as_text(column: str, sql_type: str) -> str:
    if sql_type == "BOOLEAN":
        return f"(CASE {column} WHEN true THEN 'True' WHEN false THEN 'False' END)"
    return column if sql_type == "VARCHAR" else f"{column}::VARCHAR"
