"""Learn from a large Parquet folder, beside one DuckDB scan and an in-memory fit on 2 million rows.

The files that the folder lacks are generated: about 65 MB for each million rows.
"""

from __future__ import annotations

import resource
import subprocess
import sys
import time
from pathlib import Path

import duckdb
from common import arguments, cpu_seconds, load_script, print_table
from databases_data import write

import rulelearn

HELD_OUT = range(1000, 1005)

RARE = "num1 > 90 AND num2 <= 2.5 AND num3 > 99.124"
"""Holds for 1 row in 50,000, since 3% of each column's cells are missing."""


def measured(job):
    """Wall and CPU seconds, and the result."""
    wall, cpu = time.perf_counter(), cpu_seconds()
    result = job()
    return time.perf_counter() - wall, cpu_seconds() - cpu, result


def compare(folder, threads):
    pattern, saved = str(folder / "train" / "*.parquet"), folder / "windows.rules"
    command = [sys.executable, "-m", "rulelearn", "learn", pattern, "--memory=2GB", "-o", saved]
    *seconds, _ = measured(lambda: subprocess.run([*command, f"--threads={threads}"], check=True))
    megabytes = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 // 10**6
    model = rulelearn.load(saved)
    yield "rulelearn learn --memory 2GB", *seconds, megabytes, *judged(model, folder)
    query = f"SELECT {model.export('sql')}, count(*) FROM read_parquet(?) GROUP BY ALL"
    engine = duckdb.connect(config={"threads": threads})
    yield "one DuckDB scan", *measured(lambda: engine.execute(query, [pattern]).fetchall())[:2]
    first = sorted((folder / "train").iterdir())[:2]
    *seconds, model = measured(lambda: rulelearn.learn(first, threads=threads, memory="8GB"))
    yield "in memory, 2 million rows", *seconds, "", *judged(model, folder)


def judged(model, folder):
    return model.rule_set.size, f"{model.evaluate(folder / 'test').accuracy:.3%}"


def find_rare(folder):
    rows = duckdb.sql(
        f"SELECT * REPLACE (CASE WHEN {RARE} THEN 'rare' ELSE class END AS class) "
        f"FROM read_parquet('{folder}/train/part-000*.parquet')"
    )
    print(f"\nPlanted in up to 10 million rows: {RARE}. Found:")
    for rule in rulelearn.learn(rows, memory="2GB").rules:
        if rule.conclusion.value == "rare":
            print(rule, dict(rule.counts))


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--millions", type=int, default=100)
    parser.add_argument("--threads", type=int, default=2)
    given = parser.parse_args()
    big_tables = load_script(given.bench / "big_tables.py")
    write(big_tables, given.folder / "train", range(given.millions))
    write(big_tables, given.folder / "test", HELD_OUT)
    header = ["", "wall s", "CPU s", "peak MB", "conditions", "test accuracy"]
    print_table(header, compare(given.folder, given.threads))
    find_rare(given.folder)
