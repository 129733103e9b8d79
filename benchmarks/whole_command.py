"""Whole commands, start-up and reading included.

`script`: from a large CSV to a saved tree, beside a pandas and scikit-learn script.
`first-run`: with an empty compile cache, the default method on each public table, and the trees on
the three largest.
"""

from __future__ import annotations

import os
import subprocess
import sys
from tempfile import TemporaryDirectory

from common import arguments, print_table, usage_of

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


def generate(bench, kind, rows):
    subprocess.run([sys.executable, bench / "big_tables.py", kind, str(rows), "t.csv"], check=True)


def script(bench):
    def row(kind):
        generate(bench, kind, 1_000_000)
        ours, *_ = usage_of([*RULELEARN, "learn", "t.csv", "--method", "cart", "-o", "m.tree"])
        theirs, *_ = usage_of([sys.executable, "-c", PEER, "t.csv"])
        return kind, ours, theirs, theirs / ours

    usage_of([*RULELEARN, "learn", bench / "tables/letter.csv", "--method", "cart"])
    header = ["Table", "rulelearn, s", "pandas and scikit-learn, s", "Ratio"]
    print_table(header, map(row, ["categorical", "numeric", "mixed"]))


def first_run(bench):
    def both_runs(path, options):
        with TemporaryDirectory() as cache:
            command = [*RULELEARN, "learn", path, "--method", *options.split()]
            return [usage_of(command, NUMBA_CACHE_DIR=cache).seconds for _ in range(2)]

    def row(options, paths):
        times = {path.stem: both_runs(path, options) for path in paths}
        firsts, seconds = (sorted(run) for run in zip(*times.values(), strict=True))
        spans = (f"{run[0]:.1f} to {run[-1]:.1f}" for run in (firsts, seconds))
        return f"`{options}`", len(paths), *spans, max(times, key=times.get)

    tables = sorted((bench / "tables").glob("*.csv"), key=lambda path: -path.stat().st_size)
    others = ("id3", "c45", "cart", "cls", "ible", "c45 --simplify")
    cases = [("rules", tables), *((options, tables[:3]) for options in others)]
    header = ["Method", "Tables", "First run, s", "Second, s", "Slowest"]
    print_table(header, (row(*case) for case in cases))


if __name__ == "__main__":
    parts = {"script": script, "first-run": first_run}
    parser = arguments(__doc__)
    parser.add_argument("part", choices=parts)
    given = parser.parse_args()
    bench = given.bench.resolve()
    with TemporaryDirectory() as folder:
        os.chdir(folder)
        parts[given.part](bench)
