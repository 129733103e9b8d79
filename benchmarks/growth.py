"""Each command, method, reader, export and estimator, at a usual size and at ten times that.

A command's seconds are the whole process's. In Python they are the last statement's alone, and the
peak memory includes the data frame. A size counts rows, unless the table's title says otherwise.
"""

from __future__ import annotations

import re
import subprocess
import sys
from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory

from common import arguments, print_table, usage_of

HERE = Path(__file__).parent.resolve()
RULELEARN = f"{sys.executable} -m rulelearn"

MODELS = {
    "m.rules": "learn t.parquet",
    "cart.tree": "learn t.parquet --method cart",
    "id3.tree": "learn t.parquet --method id3",
    "id3.rules": "convert id3.tree",
    "law.rules": "learn law.csv",
    "people.rules": "learn people.facts --target gets_postcards",
}
FORMS = ("rules", "logic", "dnf", "tree", "prolog", "sql", "python", "json", "pmml", "dot", "svg")
FRAMES = {
    "pandas": "pandas.read_parquet('t.parquet')",
    "pandas, objects": "pandas.read_parquet('t.parquet').astype(object)",
    "pandas, dates as text": "pandas.read_parquet('dates.parquet')",
    "pandas, amounts as text": "pandas.read_parquet('money.parquet')",
    "Polars": "polars.read_parquet('t.parquet')",
    "Arrow": "polars.read_parquet('t.parquet').to_arrow()",
    "dictionaries": "polars.read_parquet('t.parquet').to_dicts()",
}
CLASSIFIED = "X = pandas.read_parquet('t.parquet'); y = X.pop('class')"
MEASURED = "X = pandas.read_parquet('law.parquet'); y = X.pop('energy')"
ESTIMATORS = {
    "RuleClassifier": (CLASSIFIED, "predict", "predict_proba"),
    "TreeClassifier": (CLASSIFIED, "predict", "predict_proba"),
    "FormulaRegressor": (MEASURED, "predict"),
}
AS_ARRAY = "X, y = X.select_dtypes('number').to_numpy(), y.to_numpy()"


def commands(size, *lines):
    return [(f"`{line}`", size, line) for line in lines]


def estimator_calls():
    for name, (data, *methods) in ESTIMATORS.items():
        timed = ("m.fit(X, y)", *(f"m.{method}(X)" for method in methods))
        made = f"import pandas; from rulelearn.sklearn import {name}; m = {name}(); {data}"
        yield f"{name}, frame", 30_000, (made, *timed)
        yield f"{name}, array", 30_000, (f"{made}; {AS_ARRAY}", *timed)


def frame_calls():
    for name, frame in FRAMES.items():
        made = f"import {frame.partition('.')[0]}; from rulelearn import read; data = {frame}"
        yield name, 30_000, (made, "read(data)")
    made = f"import pandas; from rulelearn import learn, load; data = {FRAMES['pandas']}"
    uses = (f"m.{method}(data)" for method in ("predict", "predict_proba", "why", "evaluate"))
    yield "pandas", 30_000, (made, "m = learn(data)", *uses)
    yield "pandas", 30_000, (made, "m = load('id3.tree')", "m.predict(data)", "m.rules.to_frame()")


TABLES = {
    "Methods": [
        *commands(100_000, "learn t.csv", "learn t.csv --method cart -o m.tree"),
        *commands(
            30_000,
            *(f"learn t.csv --method {m} -o m.tree" for m in ("id3", "c45", "cls", "ible")),
            "learn t.csv --method c45 --window 1000",
            "learn t.csv --method cart --folds 5",
        ),
        *commands(
            10_000,
            "learn t.csv --method c45 --simplify",
            "learn t.csv --target num0",
            "learn law.csv",
        ),
    ],
    "Applying a model": [
        *commands(100_000, "predict m.rules t.csv", "evaluate m.rules t.csv"),
        *commands(
            30_000,
            "predict m.rules t.csv --why",
            "report m.rules t.csv",
            "predict cart.tree t.csv",
            "predict id3.tree t.csv",
            "predict id3.rules t.csv",
            "evaluate id3.tree t.csv",
            "predict law.rules law.csv",
        ),
    ],
    "Readers": [
        *commands(100_000, *(f"evaluate m.rules t.{suffix}" for suffix in ("parquet", "jsonl"))),
        *commands(
            30_000,
            *(f"evaluate m.rules {name}.csv" for name in ("german", "gbk", "utf-16")),
            *(f"evaluate m.rules {name}" for name in ("spaced.txt", "t.arff", "t.data")),
            "evaluate m.rules - < t.csv",
        ),
        *commands(3000, "evaluate m.rules t.xlsx"),
    ],
    "Other shapes; for wide.csv, the size is the columns of 200 rows": [
        *commands(30_000, *(f"learn {n}.csv --method cart" for n in ("money", "dates", "many"))),
        *commands(10_000, "learn long.csv --method cart"),
        *commands(500, "learn wide.csv --method cart"),
    ],
    "Facts and examples": [
        *commands(
            30_000,
            *(f"learn people.{suffix} --target gets_postcards" for suffix in ("facts", "pl")),
            *(f"{command} people.rules people.facts" for command in ("predict", "evaluate")),
        ),
        *commands(300, "learn hands.facts"),
    ],
    "Exports of an ID3 tree, which has a leaf for about every five rows": commands(
        3000, *(f"convert id3.tree --as {form}" for form in FORMS)
    ),
    "Python": list(frame_calls()),
    "Estimators": list(estimator_calls()),
}

TIMED = """
import resource, sys, time, warnings
warnings.simplefilter("ignore")
exec(sys.argv[2])
clock = getattr(time, sys.argv[1])
for statement in sys.argv[3:]:
    start = clock()
    exec(statement)
    print(clock() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024)
"""


class Bench:
    """Runs cases in a folder for each size, and makes their inputs when first needed."""

    def __init__(self, data, root, by_cpu):
        self.data, self.root, self.by_cpu = data, root, by_cpu

    def rows(self, label, size, job):
        names = [label] if isinstance(job, str) else [f"{label}: `{s}`" for s in job[1:]]
        for name, usual, large in zip(names, self.run(job, size), self.run(job, 10 * size)):  # noqa: B905
            yield name, f"{size:,}", f"{usual[0]:.2f}", usual[1], f"{large[0]:.2f}", large[1]

    def run(self, job, size):
        """The seconds and peak megabytes of a command, or of each statement but the first."""
        folder = self.root / str(size)
        folder.mkdir(exist_ok=True, parents=True)
        self.provide(str(job), size, folder)
        if isinstance(job, str):
            found = usage_of(["sh", "-c", f"exec {RULELEARN} {job}"], folder)
            return [(found.cpu_seconds if self.by_cpu else found.seconds, found.megabytes)]
        clock = "process_time" if self.by_cpu else "perf_counter"
        lines = subprocess.check_output([sys.executable, "-c", TIMED, clock, *job], cwd=folder)
        return [(float(s), int(mb)) for s, mb in map(bytes.split, lines.splitlines())]

    def provide(self, job, size, folder):
        for name in re.findall(r"(?<!-o )(?<=[ '])[\w-]+\.[a-z]+(?= |'|$)", job):
            if (folder / name).exists() or name.startswith("rulelearn."):
                continue
            if name in MODELS:
                self.run(f"{MODELS[name]} -o {name}", size)
            else:  # In a process of its own, since a child's peak memory starts from its parent's.
                command = [sys.executable, HERE / "growth_inputs.py", self.data, name, str(size)]
                subprocess.run(command, cwd=folder, check=True)


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("only", nargs="?", default="", help="a pattern in a case or its title")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the inputs between runs")
    parser.add_argument("--cpu", action="store_true", help="CPU seconds, for a busy machine")
    given = parser.parse_args()
    header = ["Case", "Size", "s", "MB", "Ten times, s", "MB"]
    with nullcontext(given.keep) if given.keep else TemporaryDirectory() as root:
        bench = Bench(given.bench.resolve(), Path(root), given.cpu)
        if not given.only:  # Kernels are compiled before anything is timed.
            for _, _, line in TABLES["Methods"]:
                bench.run(line, 10_000)
        for title, cases in TABLES.items():
            if chosen := [case for case in cases if re.search(given.only, f"{title} {case[0]}")]:
                print(f"\n{title}\n")
                print_table(header, (row for case in chosen for row in bench.rows(*case)))
