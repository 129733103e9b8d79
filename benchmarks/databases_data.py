"""Write big_tables.py's mixed kind into FOLDER/train as Parquet, a million rows to a file."""

from __future__ import annotations

from pathlib import Path
from unittest.mock import patch

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from common import arguments, load_script

PART_ROWS = 1_000_000


def part(big_tables, number, seed=0):
    """A million rows of their own, under the rules that the seed plants."""
    streams = [np.random.default_rng([seed, 0]), np.random.default_rng([seed, 1, number])]
    with patch.object(np.random, "default_rng", side_effect=streams):
        columns = big_tables.make("mixed", PART_ROWS, seed)
    return pa.table({name: as_arrow(cells) for name, cells in columns.items()})


def as_arrow(cells):
    if cells.dtype.kind == "f":
        return pa.array(cells, from_pandas=True)
    # A word's last letter tells it from the others, and is far quicker to encode than the word.
    letters = cells.view(np.uint32).reshape(len(cells), -1)[:, -1]
    words = np.full(128, "", cells.dtype)
    words[letters[:1000]] = cells[:1000]
    return pa.array(words.tolist()).take(pa.array(letters, mask=letters == 0))


def write(big_tables, folder, numbers):
    """Write the parts that the folder lacks."""
    folder.mkdir(parents=True, exist_ok=True)
    for number in numbers:
        if not (path := folder / f"part-{number:04}.parquet").exists():
            rows = part(big_tables, number)
            words = [field.name for field in rows.schema if field.type == pa.string()]
            pq.write_table(rows, path, row_group_size=125_000, use_dictionary=words)


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("millions", type=int)
    given = parser.parse_args()
    write(load_script(given.bench / "big_tables.py"), given.folder / "train", range(given.millions))
