"""Whole commands, start-up and reading included.

`script`: from a large CSV to a saved tree, beside a pandas and scikit-learn script.
`first-run`: the default method and two trees on public tables, with an empty compile cache.
"""

from __future__ import annotations

import os
import subprocess
import sys
from pathlib import Path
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
    def row(name, method):
        command = [*RULELEARN, "learn", bench / f"tables/{name}.csv", "--method", method]
        cache = {"NUMBA_CACHE_DIR": str(Path(f"cache-{name}-{method}").resolve())}
        return name, method, *(usage_of(command, **cache).seconds for _ in range(2))

    cases = [(name, "rules") for name in ("iris", "soybean", "spambase", "nursery", "letter")]
    cases += [("letter", method) for method in ("id3", "c45", "cart")]
    print_table(["Table", "Method", "First run, s", "Second, s"], (row(*case) for case in cases))


if __name__ == "__main__":
    parts = {"script": script, "first-run": first_run}
    parser = arguments(__doc__)
    parser.add_argument("part", choices=parts)
    given = parser.parse_args()
    bench = given.bench.resolve()
    with TemporaryDirectory() as folder:
        os.chdir(folder)
        parts[given.part](bench)
