"""Chooses the reader for each source, and joins what several files hold."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeAlias

from rulelearn.data.examples import Examples
from rulelearn.data.facts import Facts, merge
from rulelearn.data.locations import PARQUET_SUFFIXES, PROLOG_SUFFIXES, expanded
from rulelearn.data.readers.cells import Cells
from rulelearn.data.readers.text import read_text, source_name
from rulelearn.data.reading import Reading
from rulelearn.data.table import Table
from rulelearn.errors import RulelearnError, listing

Data: TypeAlias = Table | Facts | Examples

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")

_SUFFIX_BY_FIRST_LINE = {
    ".arff": r"(?i)@relation\b",
    ".jsonl": r'[\[\s]*\{\s*"',
    ".facts": r"[(（]|.*(?:→|->| THEN )|[¬~]?[^\s,;]+[(（].*[)）][.。]?\s*(?:[#%].*)?$",
}


def read_data(source: Any, reading: Reading) -> Data:
    """What a path, some paths, a data frame or data already read holds."""
    if isinstance(source, Table | Facts | Examples):
        return source
    if isinstance(source, Cells):
        return source.table(reading)
    if (paths := as_paths(source)) is None:
        from rulelearn.data.readers.frames import read_frame

        return read_frame(source, reading)
    return joined(open_files(paths, reading), reading)


def as_paths(source: Any) -> list[Path] | None:
    listed = source if isinstance(source, list | tuple) else [source]
    are_paths = listed and all(isinstance(item, str | os.PathLike) for item in listed)
    return [Path(item) for item in listed] if are_paths else None


def open_files(paths: Sequence[Path], reading: Reading) -> list[Cells | Data]:
    """What each file holds. Tables stay untyped; Prolog files are read as one program."""
    paths = expanded(paths)
    prolog = [path for path in paths if path.is_dir() or path.suffix.lower() in PROLOG_SUFFIXES]
    others = [p for p in paths if p not in prolog]
    others = [p for p in others if p.suffix != ".names" or len(others) == 1]
    parts = [_open_file(path, reading) for path in others]
    if prolog:
        from rulelearn.data.readers.prolog import read_prolog

        parts.insert(0, read_prolog(prolog, reading.ignore, reading.encoding))
    return parts


def _open_file(path: Path, reading: Reading) -> Cells | Data:
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    source = source_name(path)
    if suffix in WORKBOOK_SUFFIXES:
        from rulelearn.data.readers.workbook import read_workbook

        return read_workbook(path, reading.sheet)
    if suffix in PARQUET_SUFFIXES:
        from rulelearn.data.readers.columnar import read_parquet

        return read_parquet(path)
    if suffix in (".names", ".data", ".test") and path.with_suffix(".names").is_file():
        from rulelearn.data.readers.c45 import read_c45

        return read_c45(path, reading.encoding)
    if suffix in (".rules", ".tree"):
        cure = "Give examples here; `predict` and `convert` take the model first."
        raise RulelearnError(f"this is a model, not data. {cure}", source)
    if suffix in (".jsonl", ".ndjson", ".json") and path.is_file() and not reading.encoding:
        from rulelearn.data.readers.columnar import read_uniform_json

        if (cells := read_uniform_json(path)) is not None:
            return cells
    return _open_text(read_text(path, reading.encoding), suffix, source, reading)


def _open_text(text: str, suffix: str, source: str, reading: Reading) -> Cells | Data:
    match suffix if suffix in (".csv", ".tsv", *_SUFFIX_BY_FIRST_LINE) else _likely_suffix(text):
        case ".facts":
            from rulelearn.data.readers.logic import read_logic

            return read_logic(text, source)
        case ".arff":
            from rulelearn.data.readers.arff import read_arff

            return read_arff(text, source)
        case ".jsonl":
            from rulelearn.data.readers.columnar import read_json

            return read_json(text, source)
    from rulelearn.data.readers.delimited import read_delimited
    from rulelearn.data.readers.layout import find_layout

    return read_delimited(text, source, find_layout(text, source, reading.kinds))


def _likely_suffix(text: str) -> str:
    """For standard input and for names such as `.txt`, by how the text begins."""
    start = re.sub(r"\A(?:\s|[#%].*)*+", "", text[:100_000])[:2000]
    found = (s for s, pattern in _SUFFIX_BY_FIRST_LINE.items() if re.match(pattern, start, re.M))
    return next(found, ".csv")


def joined(parts: Sequence[Cells | Data], reading: Reading) -> Data:
    """One table, or one set of facts or of examples, from what the files hold."""
    if all(isinstance(part, Facts) for part in parts):
        return merge([part for part in parts if isinstance(part, Facts)])
    source = ", ".join(part.source for part in parts)
    if all(isinstance(part, Examples) for part in parts):
        rules = (rule for part in parts if isinstance(part, Examples) for rule in part.rules)
        return Examples(tuple(rules), source)
    if any(isinstance(part, Facts | Examples) for part in parts):
        message = "these files mix tables, facts and examples with →. Give files of one kind."
        raise RulelearnError(message, source)
    if all(isinstance(part, Cells) for part in parts):
        return stacked([part for part in parts if isinstance(part, Cells)]).table(reading)
    tables = [part.table(reading) if isinstance(part, Cells) else part for part in parts]
    return _concatenated([table for table in tables if isinstance(table, Table)], source)


def stacked(parts: Sequence[Cells]) -> Cells:
    """The rows of several files as one, matched by column name, so that they are typed alike."""
    first = parts[0]
    for part in parts[1:]:
        check_same_columns(first.names, part.names, first.source, part.source)
        first.append(part)
    return first


def check_same_columns(names: list[str], others: list[str], first: str, source: str) -> None:
    if odd := sorted((set(names) ^ set(others)) - {""}):
        message = f"its columns are not those of {first}: only one has {listing(odd)}."
        raise RulelearnError(f"{message} Give tables with the same columns.", source)


def _concatenated(tables: list[Table], source: str) -> Table:
    from rulelearn.data.readers.frames import as_column

    first, *others = tables
    for table in others:
        check_same_columns(first.names, table.names, first.source, table.source)
    if not others:
        return first
    cells = ([cell for table in tables for cell in table[name].cells()] for name in first.names)
    return type(first)(tuple(map(as_column, first.names, cells)), source)
