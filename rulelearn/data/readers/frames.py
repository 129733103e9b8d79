"""Data frames (pandas, Polars, Arrow), dictionaries of columns, arrays and lists of rows."""

from __future__ import annotations

import numbers
from collections.abc import Hashable, Mapping, Sequence, Sized
from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal
from itertools import chain
from types import NoneType
from typing import Any

import numpy as np

from rulelearn.data.column_types import Typist
from rulelearn.data.readers.cells import check_names, wanted_kinds
from rulelearn.data.reading import Reading
from rulelearn.data.table import (
    Categories,
    Numbers,
    Series,
    Table,
    Tuples,
    as_number,
    tuple_names,
)
from rulelearn.errors import RulelearnError
from rulelearn.language.numbers import LARGEST_WHOLE, plain
from rulelearn.language.terms import Value


def read_frame(data: Any, reading: Reading) -> Table:
    """A table from columns or rows that are already in memory."""
    columns = _columns(data)
    typist = Typist("", reading.decimal or ".", reading.dates)
    typed = []
    for name, kind in wanted_kinds(list(columns), reading, "").items():
        column = as_column(name, columns[name])
        typed.append(typist.typed(column, kind) if kind else typist.typed_already(column))
    if len({len(column) for column in columns.values()}) > 1:
        raise RulelearnError("the columns differ in length. Give each one value for each row.")
    rows = len(next(iter(columns.values()), ()))
    are_tuples = isinstance(data, list) and all(isinstance(row, tuple) for row in data)
    made = Tuples if are_tuples else Table
    return made(tuple(typed) or (Numbers("", np.zeros(rows)),), notes=tuple(typist.notes))


def _columns(data: Any) -> dict[str, Any]:
    if isinstance(data, Mapping):
        is_one_row = all(isinstance(c, str) or not isinstance(c, Sized) for c in data.values())
        return {str(name): [cells] if is_one_row else cells for name, cells in data.items()}
    if isinstance(data, Sequence) and data and all(isinstance(row, Mapping) for row in data):
        return _columns_of_rows(data)
    if isinstance(data, Sequence | np.ndarray):
        array = data if isinstance(data, np.ndarray) else np.array(data, object)
        if array.ndim != 2:
            raise RulelearnError("give rows of one length, such as [(0, 2, 7), (6, -1, 10)].")
        return dict(zip(tuple_names(array.shape[1]), array.T, strict=False))
    return frame_columns(data)


def _columns_of_rows(rows: Sequence[Mapping[Any, Any]]) -> dict[str, Any]:
    """Read row by row, as they lie in memory."""
    names = list(dict.fromkeys(chain.from_iterable(rows)))
    cells = list(chain.from_iterable(map(row.get, names) for row in rows))
    return {str(name): cells[index :: len(names)] for index, name in enumerate(names)}


def frame_columns(data: Any) -> dict[str, Any]:
    """A data frame's columns by name, as `as_column` takes them."""
    import narwhals as nw

    if nw.dependencies.is_pandas_like_dataframe(data):
        check_names([str(name) for name in data.columns], "")
    frame = nw.from_native(data, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        frame = frame.collect()
    if not isinstance(frame, nw.DataFrame):
        raise RulelearnError(f"a {type(data).__name__} is not data. Give a path or a data frame.")
    return {str(series.name): series for series in frame.iter_columns()}


def as_column(name: str, cells: Any) -> Series:
    """A column from a narwhals series, an array or any sequence of cells."""
    if type(cells).__module__.startswith("narwhals"):
        return _from_series(name, cells)
    if isinstance(cells, list):
        return _from_objects(name, cells)
    array = np.asarray(cells, None if hasattr(cells, "dtype") else object)
    if array.dtype.kind == "M":
        days = array.astype("datetime64[D]")
        return Numbers(name, np.where(np.isnat(days), np.nan, days.astype(np.int64)), True)
    if array.dtype.kind == "f" or (array.dtype.kind in "iu" and _fit_floats(array)):
        return Numbers.of(name, array)
    return _from_objects(name, array.tolist())


def _fit_floats(whole: Any) -> bool:
    return not len(whole) or max(int(whole.max()), -int(whole.min())) <= LARGEST_WHOLE


def _from_series(name: str, series: Any) -> Series:
    import narwhals as nw

    dtype = series.dtype
    if dtype == nw.Date and not series.implementation.is_pandas_like():
        return as_column(name, series.to_numpy())
    if dtype == nw.Datetime:
        return as_column(name, series.dt.replace_time_zone(None).to_numpy())
    if dtype.is_float() or (dtype.is_integer() and _fit_floats(series.drop_nulls())):
        return Numbers.of(name, series.cast(nw.Float64).to_numpy())
    if dtype == nw.String and not series.implementation.is_pandas_like():
        words = series.drop_nulls().unique().to_list()
        if words:
            codes = series.fill_null(words[0]).replace_strict(
                words, range(len(words)), return_dtype=nw.Int32
            )
            return Categories.of(name, np.where(series.is_null(), -1, codes), words)
    if series.implementation.is_pandas_like():
        return _from_pandas(name, series.to_native(), dtype in (nw.Categorical, nw.Enum))
    return _from_objects(name, series.to_list())


def _from_pandas(name: str, series: Any, is_categorical: bool) -> Series:
    if series.dtype == object and not isinstance(next(iter(series), ""), str):
        return _from_objects(name, series.tolist())  # Likely numbers, which seldom recur.
    try:
        codes, distinct = series.factorize()
    except TypeError:
        return _from_objects(name, series.tolist())
    column = _from_objects(name, [*distinct.tolist(), None]).take(codes)
    return column.as_categories() if is_categorical else column


def _from_objects(name: str, cells: list[Any]) -> Series:
    kinds = set(map(type, cells))
    if kinds <= {int, float, np.float64, NoneType}:
        with suppress(OverflowError):
            array = np.array(cells, float)
            if int not in kinds or not (np.abs(array) >= LARGEST_WHOLE).any():
                return Numbers.of(name, array)
    if any(kind.__hash__ is None for kind in kinds):  # Lists and the like.
        cells = [cell if isinstance(cell, Hashable) else str(cell) for cell in cells]
    if kinds - {NoneType} == {str}:
        return Categories.of(name, np.arange(len(cells)), cells)
    distinct = {cell: code for code, cell in enumerate(dict.fromkeys(cells))}
    codes = np.fromiter(map(distinct.__getitem__, cells), np.intp, len(cells))
    values = [cell if type(cell) is str else _value(cell) for cell in distinct]
    for kind in (int | float, date):
        if all(value is None or isinstance(value, kind) for value in values):
            held = [np.nan if value is None else as_number(value) for value in values]  # type: ignore[arg-type]
            return Numbers.of(name, np.array(held)[codes], kind is date)
    return Categories.of(name, codes, [None if value is None else str(value) for value in values])


def _value(cell: Any) -> Value | None:
    if cell is None or (str(cell) in ("<NA>", "NaT") and not isinstance(cell, str)) or cell != cell:
        return None
    if isinstance(cell, bool | np.bool_):
        return str(bool(cell))
    if isinstance(cell, numbers.Integral):
        return int(cell) if abs(int(cell)) <= LARGEST_WHOLE else str(cell)
    if isinstance(cell, numbers.Real | Decimal):
        return plain(float(cell))
    if isinstance(cell, datetime):
        return cell.date()
    return cell if isinstance(cell, date) else str(cell)
