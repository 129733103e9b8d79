"""C4.5's and C5.0's pair of files: `.names` for the columns, `.data` or `.test` for the rows."""

from __future__ import annotations

import re
from dataclasses import replace
from pathlib import Path

from rulelearn.data.readers.cells import Cells
from rulelearn.data.readers.delimited import csv_line, read_lines
from rulelearn.data.readers.text import read_text
from rulelearn.data.table import Kind
from rulelearn.errors import RulelearnError

_COMMENT = re.compile(r"(?<!\\)\|.*")
_COMMA = re.compile(r"(?<!\\),")
_ENTRY_END = re.compile(r"(?<!\\)\.(?=\s|$)|\n(?=[^\n:]*(?<!\\):)")
_KINDS: dict[str, Kind] = {"continuous": "number", "date": "date", "timestamp": "date"}


def read_c45(path: Path, encoding: str | None) -> Cells:
    """The rows of `path`, or of the `.data` file beside a `.names` file, with the class last."""
    names_path = path.with_suffix(".names")
    target, types = _declarations(read_text(names_path, encoding), str(names_path))
    if target not in types:
        target = "class" if "class" not in types else "the class"
        types[target] = ""
    rows_path = path.with_suffix(".data") if path == names_path else path
    used = [name for name in types if types[name] not in ("ignore", "label") and name != target]
    places = [list(types).index(name) for name in (*used, target)]
    rows = []
    for number, line in enumerate(read_text(rows_path, encoding).split("\n"), 1):
        if cells := _cells(line):
            if len(cells) != len(types):
                message = (
                    f"this row has {len(cells)} values, but {names_path.name} declares "
                    f"{len(types)} with the class. Write ? for a missing value."
                )
                raise RulelearnError(message, str(rows_path), number)
            rows.append(csv_line([cells[place] for place in places]))
    declared = {name: _KINDS.get(types[name], "value") for name in (*used, target)}
    return replace(read_lines([*used, target], rows, str(rows_path)), declared=declared)


def _cells(line: str) -> list[str]:
    """A row's values, without its comment and its final stop."""
    if "\\" not in line:
        line = line.partition("|")[0].strip().removesuffix(".")
        return list(map(str.strip, line.split(","))) if line else []
    line = re.sub(r"(?<!\\)\.$", "", _COMMENT.sub("", line).strip())
    return list(map(_unescaped, _COMMA.split(line))) if line else []


def _declarations(text: str, source: str) -> tuple[str, dict[str, str]]:
    """The first entry, which lists the classes or names the target, and each column's type."""
    first, *entries = [e for e in _ENTRY_END.split(_COMMENT.sub("", text)) if e.strip()] or [""]
    types = {}
    for entry in entries or [first]:
        name, *kind = re.split(r"(?<!\\):", entry, maxsplit=1)
        if not kind or kind[0].startswith("="):
            cure = "Write `name: continuous.` or `name: its, values.`"
            raise RulelearnError(
                f"{entry.strip()[:40]!r} does not declare a column. {cure}", source
            )
        types[_unescaped(name)] = kind[0].strip().lower()
    return _unescaped(first), types


def _unescaped(text: str) -> str:
    return re.sub(r"\\(.)", r"\1", text.strip())
