"""Whole commands, start-up and reading included.

`script`: from a large CSV to a saved tree, beside a pandas and scikit-learn script.
`first-run`: the default method and two trees on public tables, with an empty compile cache.
`growth`: each command, reader and export at 100,000 rows and at ten times that.
"""

from __future__ import annotations

import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from common import arguments, print_table

RULELEARN = [sys.executable, "-m", "rulelearn"]
PEER = """
import pickle, sys
import pandas
from sklearn.tree import DecisionTreeClassifier
frame = pandas.read_csv(sys.argv[1])
classes = frame.pop("class")
tree = DecisionTreeClassifier(random_state=0).fit(pandas.get_dummies(frame), classes)
with open("tree.pickle", "wb") as file:
    pickle.dump(tree, file)
"""
# In a process of its own, since a child's peak memory starts from its parent's.
RESAVE = """
import duckdb
duckdb.execute("COPY (FROM 't.csv') TO 't.parquet'; COPY (FROM 't.csv') TO 't.jsonl'")
with open("t.csv", "rb") as plain, open("german.csv", "wb") as german:
    german.write(plain.read().translate(bytes.maketrans(b",.", b";,")))
"""
GROWTH = [
    "learn t.csv -o m.rules",
    *(f"learn t.csv --method {method} -o {method}.tree" for method in ("id3", "c45", "cart")),
    "learn t.csv --method c45 --simplify",
    "learn t.csv --target num0",
    "predict m.rules t.csv",
    "predict cart.tree t.csv",
    *(f"evaluate m.rules {name}" for name in ("t.csv", "german.csv", "t.parquet", "t.jsonl")),
    "report m.rules t.csv",
    *(f"convert cart.tree --as {form}" for form in ("dnf", "sql", "python", "pmml", "svg")),
]


def measured(command, **environment):
    """Seconds by the clock, and peak megabytes."""
    start = time.perf_counter()
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, stdout=quiet, stderr=quiet, env=os.environ | environment) as job:
        _, status, usage = os.wait4(job.pid, 0)
    assert status == 0, command
    return time.perf_counter() - start, usage.ru_maxrss // 1024


def generate(bench, kind, rows):
    subprocess.run([sys.executable, bench / "big_tables.py", kind, str(rows), "t.csv"], check=True)


def script(bench):
    def row(kind):
        generate(bench, kind, 1_000_000)
        ours, _ = measured([*RULELEARN, "learn", "t.csv", "--method", "cart", "-o", "m.tree"])
        theirs, _ = measured([sys.executable, "-c", PEER, "t.csv"])
        return kind, ours, theirs, theirs / ours

    measured([*RULELEARN, "learn", bench / "tables/letter.csv", "--method", "cart"])
    header = ["Table", "rulelearn, s", "pandas and scikit-learn, s", "Ratio"]
    print_table(header, map(row, ["categorical", "numeric", "mixed"]))


def first_run(bench):
    def row(name, method):
        command = [*RULELEARN, "learn", bench / f"tables/{name}.csv", "--method", method]
        cache = {"NUMBA_CACHE_DIR": str(Path(f"cache-{name}-{method}").resolve())}
        return name, method, measured(command, **cache)[0], measured(command, **cache)[0]

    cases = [(name, "rules") for name in ("iris", "soybean", "spambase", "nursery", "letter")]
    cases += [("letter", method) for method in ("id3", "c45", "cart")]
    print_table(["Table", "Method", "First run, s", "Second, s"], (row(*case) for case in cases))


def growth(bench):
    def column(rows):
        generate(bench, "mixed", rows)
        subprocess.run([sys.executable, "-c", RESAVE], check=True)
        return [measured([*RULELEARN, *line.split()]) for line in GROWTH]

    pairs = zip(GROWTH, column(100_000), column(1_000_000), strict=True)
    header = ["Command", "100,000 rows, s", "MB", "1,000,000 rows, s", "MB"]
    print_table(header, ((f"`{c}`", f"{a[0]:.1f}", a[1], f"{b[0]:.1f}", b[1]) for c, a, b in pairs))


if __name__ == "__main__":
    parts = {"script": script, "first-run": first_run, "growth": growth}
    parser = arguments(__doc__)
    parser.add_argument("part", choices=parts)
    given = parser.parse_args()
    bench = given.bench.resolve()
    with TemporaryDirectory() as folder:
        os.chdir(folder)
        parts[given.part](bench)
