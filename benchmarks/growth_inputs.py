"""Makes one input of growth.py in the current folder: `growth_inputs.py BENCH NAME SIZE`.

The size counts rows, facts or examples. Tables are the mixed one of the data folder's
big_tables.py, unless their name says otherwise.
"""

from __future__ import annotations

import random
import sys
from pathlib import Path

import numpy as np
import polars as pl
from common import load_script
from relations_million import facts


def mixed(size):
    columns = load_script(Path(sys.argv[1]) / "big_tables.py").make("mixed", size, 0)
    frame = pl.DataFrame(columns).fill_nan(None)
    return frame.with_columns(pl.col(pl.String).replace("", None))


def with_columns(size, **cells):
    """Three columns of the mixed table and its class, after the given ones."""
    return pl.DataFrame(cells).hstack(mixed(size).select("cat0", "cat4", "num0", "class"))


def money(size):
    amounts = np.random.default_rng(0).normal(3000, 5000, (3, size)).tolist()
    return with_columns(
        size,
        paid=[f"${n:,.2f}" if n > 0 else f"(${-n:,.2f})" for n in amounts[0]],
        share=[f"{n / 100:.3f}%" for n in amounts[1]],
        slips=[f"{n:.3f}" if row % 5000 else "unknown" for row, n in enumerate(amounts[2])],
    )


def dates(size):
    stamps = pl.from_epoch(np.random.default_rng(0).integers(15 * 10**8, 17 * 10**8, size))
    forms = {"stamp": "%Y-%m-%d %H:%M:%S", "day": "%d/%m/%Y", "named": "%b %d, %Y"}
    return with_columns(size, **{name: stamps.dt.strftime(form) for name, form in forms.items()})


def many_values(size):
    keys = np.random.default_rng(0).integers(0, 2**60, size).tolist()
    shops = [f"shop {key % (size // 20)}" for key in keys]
    return with_columns(size, user=[f"u{key:x}" for key in keys], shop=shops)


def long_text(size):
    notes = [f'Row {row} said, "{"this and that, " * 70}"\nand left.' for row in range(size)]
    return with_columns(size, note=notes)


def wide(size):
    """200 rows of `size` columns."""
    numbers = np.random.default_rng(0).normal(size=(size, 200)).round(3)
    words = np.array(["low", "high"])[(numbers > 0).astype(int)]
    return with_columns(200, **{f"g{n}": (words if n % 2 else numbers)[n] for n in range(size)})


def law(size):
    mass, speed, height = np.random.default_rng(0).uniform(1, 9, (3, size)).round(4)
    energy = mass * speed**2 / 2 + 9.81 * mass * height
    return pl.DataFrame({"mass": mass, "speed": speed, "height": height, "energy": energy})


def chinese(size):
    return mixed(size).with_columns(pl.col("cat1", "cat2").str.replace("v", "天气晴朗"))


def declared(frame):
    """Each column's name and its values, or None for numbers."""
    for column in frame:
        is_number = column.dtype.is_numeric()
        yield column.name, None if is_number else ",".join(column.drop_nulls().unique().sort())


def rows(frame, **options):
    return frame.write_csv(include_header=False, null_value="?", **options)


def arff(frame):
    kinds = ((name, f"{{{values}}}" if values else "numeric") for name, values in declared(frame))
    header = "".join(f"@attribute {name} {kind}\n" for name, kind in kinds)
    return f"@relation t\n{header}@data\n{rows(frame)}"


def c45(frame):
    *inputs, (_, classes) = declared(frame)
    lines = (f"{name}: {values or 'continuous'}.\n" for name, values in inputs)
    Path("t.names").write_text(f"{classes}.\n{''.join(lines)}")
    return rows(frame)


def workbook(frame, path):
    from openpyxl import Workbook

    sheet = (book := Workbook(write_only=True)).create_sheet()
    for row in (frame.columns, *frame.iter_rows()):
        sheet.append(row)
    book.save(path)


def examples(size):
    """Hands of three cards, of which those in one suit are flushes."""
    rng = random.Random(0)
    for _ in range(size):
        suits = [rng.choice(["clubs", "hearts", "spades"]) for _ in range(3)]
        cards = [f"c{card}" for card in rng.sample(range(52), 3)]
        known = " ∧ ".join(f"suit({c}, {suit})" for c, suit in zip(cards, suits, strict=True))
        yield f"{known} → {'¬' * (len(set(suits)) > 1)}flush({', '.join(cards)})\n"


SHAPES = {"money": money, "dates": dates, "many": many_values, "long": long_text}
SHAPES |= {"t": mixed, "wide": wide, "law": law}
TEXTS = {
    **{f"{name}.csv": lambda n, make=make: make(n).write_csv() for name, make in SHAPES.items()},
    "german.csv": lambda n: mixed(n).write_csv(separator=";", decimal_comma=True),
    "spaced.txt": lambda n: mixed(n).write_csv(separator=" ", null_value="?").replace(" ", "  "),
    "gbk.csv": lambda n: chinese(n).write_csv(),
    "utf-16.csv": lambda n: chinese(n).write_csv(line_terminator="\r\n"),
    "t.jsonl": lambda n: mixed(n).write_ndjson(),
    "t.arff": lambda n: arff(mixed(n)),
    "t.data": lambda n: c45(mixed(n)),
    "people.facts": lambda n: "".join(f"{fact}\n" for fact in facts(n)),
    "people.pl": lambda n: "".join(f"{fact}.\n" for fact in facts(n)),
    "hands.facts": lambda n: "".join(examples(n)),
}

if __name__ == "__main__":
    path, size = Path(sys.argv[2]), int(sys.argv[3])
    if path.suffix == ".parquet":
        SHAPES[path.stem](size).write_parquet(path)
    elif path.suffix == ".xlsx":
        workbook(mixed(size), path)
    else:
        encoding = path.stem if path.stem in ("gbk", "utf-16") else "utf-8"
        path.write_bytes(TEXTS[path.name](size).encode(encoding))
