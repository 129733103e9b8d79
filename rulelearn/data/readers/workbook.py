"""A sheet of an Excel or OpenDocument workbook."""

from __future__ import annotations

import io
from collections.abc import Sequence
from pathlib import Path

from rulelearn.data.readers.cells import Cells
from rulelearn.data.readers.delimited import csv_line, read_delimited
from rulelearn.data.readers.text import read_bytes
from rulelearn.errors import RulelearnError, listing, suggestion
from rulelearn.language.numbers import plain


def read_workbook(path: Path, sheet: str | None) -> Cells:
    """The sheet asked for, or else the only one that holds a table."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    source = str(path)
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(read_bytes(path)))
        if sheet is not None and sheet not in book.sheet_names:
            cure = suggestion(sheet, book.sheet_names)
            raise RulelearnError(f"there is no sheet {sheet!r}. {cure}", source)
        shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        sheets = [
            book.get_sheet_by_name(name, load_merged_cells=True)
            for name in ([sheet] if sheet else shown)
        ]
    except CalamineError as error:
        message = f"this cannot be read as a workbook ({error}). Save it as .xlsx or CSV."
        raise RulelearnError(message, source) from None
    tables = [found for found in sheets if found.width > 1 and found.height > 1] or sheets[:1]
    if len(tables) != 1:
        names = listing(repr(table.name) for table in tables)
        raise RulelearnError(f"several sheets hold a table: {names}. Give --sheet NAME.", source)
    rows = tables[0].to_python(skip_empty_area=False)
    for (top, column), (bottom, _) in tables[0].merged_cell_ranges or ():
        for row in rows[top + 1 : bottom + 1]:  # A value merged down a column is each row's.
            row[column : column + 1] = rows[top][column : column + 1]
    return read_delimited("\n".join(map(_line, rows)).replace("\r", ""), source)


def _line(row: Sequence[object]) -> str:
    return csv_line([str(plain(c) if type(c) is float and c.is_integer() else c) for c in row])
