"""CSV, TSV and the like, read by DuckDB with every cell as text."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from rulelearn.data.readers.cells import Cells, check_names
from rulelearn.data.readers.duck import connect, literal
from rulelearn.data.readers.layout import LONGEST_LINE, Layout, find_layout
from rulelearn.data.readers.spaced import single_spaced
from rulelearn.errors import RulelearnError


def read_delimited(text: str, source: str, layout: Layout | None = None, before: int = 0) -> Cells:
    """The rows under the header. Empty rows are dropped, and a ragged row is an error.

    `before` counts the lines of the file that come before this text.
    """
    import duckdb

    layout = layout or find_layout(text, source)
    check_names(layout.names, source, layout.header_lines)
    text, start = single_spaced(text) if layout.separator == " " else text, 0
    for _ in range(layout.header_lines):
        start = text.find("\n", start) + 1 or len(text)
    cells = Cells(connect(), layout.names, source, layout.decimal)
    with TemporaryDirectory() as folder:
        path = Path(folder, "rows.csv")
        with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
            file.writelines(text[at : at + 2**20] for at in range(start, len(text), 2**20))
        try:
            cells.connection.execute(f"CREATE TABLE cells AS {_rows_query(path, layout)}")
        except duckdb.InvalidInputException as error:
            raise RulelearnError(f"this is not a table: {_first_line(error)}", source) from None
    _check_rejects(cells, layout, before + layout.header_lines)
    return cells


def read_rows(names: Sequence[str], rows: Iterable[Sequence[str]], source: str) -> Cells:
    """Rows of text from a format that states its own columns."""
    return read_lines(names, map(csv_line, rows), source)


def read_lines(names: Sequence[str], lines: Iterable[str], source: str) -> Cells:
    """Rows that are already lines of CSV."""
    return read_delimited("\n".join(lines), source, Layout(",", list(names), 0, ".", False))


def csv_line(cells: Sequence[str]) -> str:
    """Each cell in quotes."""
    if '"' in "".join(cells):
        cells = [cell.replace('"', '""') for cell in cells]
    return '"' + '","'.join(cells) + '"'


def _rows_query(path: Path, layout: Layout) -> str:
    columns = [f"c{index}" for index in range(len(layout.names))]
    types = ", ".join(f"{column}: 'VARCHAR'" for column in columns)
    query = f"""
        FROM read_csv(
            {literal(str(path))}, columns = {{{types}}}, delim = {literal(layout.separator)},
            auto_detect = false, header = false, quote = '"', escape = '"', comment = '',
            new_line = '\\n', strict_mode = true, max_line_size = {LONGEST_LINE},
            store_rejects = true
        )
        WHERE (ascii({columns[-1]}) BETWEEN 33 AND 126 OR trim(concat({", ".join(columns)})) != '')
    """
    if layout.repeats_header:
        pairs = zip(columns[:8], layout.names, strict=False)
        differs = (f"coalesce({column}, '') != {literal(name)}" for column, name in pairs)
        query += f" AND ({' OR '.join(differs)})"
    return query


def _check_rejects(cells: Cells, layout: Layout, before: int) -> None:
    blank = literal(" \t\n\u00a0" + layout.separator)
    query = f"""
        SELECT line, error_type, csv_line FROM reject_errors
        WHERE trim(csv_line, {blank}) != '' ORDER BY line LIMIT 1
    """
    for line, fault, row in cells.connection.execute(query).fetchall():
        width = len(layout.names)
        message = {
            "MISSING COLUMNS": f"this row has fewer cells than the header's {width}. "
            "Complete it or remove it",
            "TOO MANY COLUMNS": f"this row has more cells than the header's {width}. "
            f'Put "quotes" around a cell that holds {layout.separator!r}',
            "LINE SIZE OVER MAXIMUM": f"this line is over the limit of {LONGEST_LINE:,} bytes. "
            "Check for a quote that is never closed",
        }.get(fault, 'a quote in this row is never closed. Close it, or write "" for a quote')
        shown = row.strip().partition("\n")[0][:80]
        raise RulelearnError(f"{message}.\n    {shown}", cells.source, before + line)


def _first_line(error: Exception) -> str:
    return str(error).partition("\n")[0]
