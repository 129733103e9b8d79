"""Tells data that is read into memory from data that an engine must scan where it lies."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from rulelearn.data.memory import BYTES_PER_CELL, room
from rulelearn.data.reading import Reading
from rulelearn.errors import RulelearnError

PARQUET_SUFFIXES = (".parquet", ".pq")
PROLOG_SUFFIXES = (".pl", ".pro", ".b", ".f", ".n")
DELIMITED_SUFFIXES = (".csv", ".tsv", ".tab", ".psv")

_TEXT_COPIES = 4
"""While a file is read, its text is held about this many times."""

_GZIP_RATIO = 10


def lives_elsewhere(data: Any, reading: Reading) -> bool:
    """Whether this is a database, a set of Parquet files, or a table too large for memory."""
    if url_of(data):
        return True
    if reading.table is not None:
        raise RulelearnError("--table names a table in a database. Give the database's URL.")
    if engine_of(data):
        return True
    paths = files_of(data)
    if not (paths and all(path.is_file() for path in paths)):
        return False
    if all(map(is_parquet, paths)):
        return len(paths) > 1 or _parquet_cells(paths[0]) * BYTES_PER_CELL > room(reading.memory)
    if all(map(is_delimited, paths)):
        return _is_too_large(paths, room(reading.memory))
    if reading.memory and sum(path.stat().st_size for path in paths) > room(reading.memory):
        cure = "Give .csv files or .parquet files, which are read in parts, or raise the limit."
        raise RulelearnError(
            f"this does not fit in --memory {reading.memory}. {cure}", str(paths[0])
        )
    return False


def _names(data: Any) -> list[str]:
    listed = data if isinstance(data, list | tuple) else [data]
    are_names = all(isinstance(item, str | os.PathLike) for item in listed)
    return list(map(os.fspath, listed)) if are_names else []


def url_of(data: Any) -> str | None:
    names = _names(data)
    urls = [name for name in names if re.match(r"[A-Za-z][\w+.:-]+://", name)]
    if urls and len(names) > 1:
        raise RulelearnError("a database comes alone. Give one URL, and name its --table.")
    return urls[0] if urls else None


def engine_of(data: Any) -> str | None:
    """`duckdb` for a relation and `spark` for a data frame, without importing either."""
    kind = type(data)
    if kind.__name__ == "DuckDBPyRelation":
        return "duckdb"
    return (
        "spark" if kind.__module__.startswith("pyspark.sql") and hasattr(kind, "schema") else None
    )


def files_of(data: Any) -> list[Path]:
    """The files that some paths stand for; none if the data is anything else."""
    return [] if url_of(data) else expanded(map(Path, _names(data)))


def expanded(paths: Iterable[Path]) -> list[Path]:
    """The paths, with each pattern and each folder of Parquet files replaced by its files."""
    found: list[Path] = []
    for path in paths:
        matches = [path]
        if re.search(r"[*?\[]", str(path)) and not path.exists():
            matches = sorted(map(Path, glob.glob(os.path.expanduser(path), recursive=True)))
        if not matches:
            raise RulelearnError("no file matches this pattern. Check the path.", str(path))
        is_pattern = matches != [path]
        for match in matches:
            if is_pattern and (
                match.name.startswith("_") or (match.is_dir() and "**" in path.parts)
            ):
                continue
            found += (match.is_dir() and sorted(_parquet_files(match))) or [match]
    return found


def _parquet_files(folder: Path) -> Iterator[Path]:
    """Spark and Hive keep markers and unfinished work under names that start with `_` or `.`."""
    for parent, folders, names in os.walk(folder):
        if "_delta_log" in folders:
            cause = "this is a Delta table, whose files may hold deleted rows"
            raise RulelearnError(f"{cause}. Give it as a Spark or DuckDB table.", parent)
        folders[:] = [name for name in folders if name[0] not in "_."]
        paths = (Path(parent, name) for name in names if name[0] not in "_.")
        yield from filter(is_parquet, paths)


def is_parquet(path: Path) -> bool:
    return path.suffix.lower() in PARQUET_SUFFIXES


def is_delimited(path: Path) -> bool:
    return path.name.lower().removesuffix(".gz").endswith(DELIMITED_SUFFIXES)


def _parquet_cells(path: Path) -> int:
    """From the footer, since a small file may hold very many rows."""
    import duckdb

    from rulelearn.data.readers.duck import connect, literal

    query = f"SELECT sum(num_values) FROM parquet_metadata({literal(glob.escape(str(path)))})"
    try:
        return int(connect().execute(query).fetchall()[0][0] or 0)
    except duckdb.Error:  # The reader will say what is wrong with it.
        return 0


def _is_too_large(paths: list[Path], limit: int) -> bool:
    zipped = [path.suffix.lower() == ".gz" for path in paths]
    size = sum(p.stat().st_size * _GZIP_RATIO**z for p, z in zip(paths, zipped, strict=True))
    cells_per_byte = 0.5
    if size * (_TEXT_COPIES + BYTES_PER_CELL * cells_per_byte) > limit and not zipped[0]:
        with paths[0].open("rb") as file:
            start = file.read(2**20)
        cells_per_byte = sum(map(start.count, b",;\t|\n")) / max(len(start), 1)
    return bool(size * (_TEXT_COPIES + BYTES_PER_CELL * cells_per_byte) > limit)
