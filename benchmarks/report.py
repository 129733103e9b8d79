"""Time `rulelearn report` beside `rulelearn evaluate` on large generated inputs.

Run it as `python benchmarks/report.py`. It prints CPU seconds, reading and start-up included.
"""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from common import print_table, timed

import rulelearn

ROWS = 1_000_000


def many_rules(folder):
    """A tree of thousands of leaves for 100 classes, over 10 columns."""
    random = np.random.default_rng(0)
    frame = pl.DataFrame({f"x{n}": random.random(ROWS).round(4) for n in range(10)})
    noisy = (frame["x0"] * 50 + frame["x1"] * 30 + frame["x2"] * 20).to_numpy()
    frame = frame.with_columns(y=np.char.add("c", noisy.astype(int).astype(str)))
    frame.write_csv(folder / "data.csv")
    model = rulelearn.learn(frame[:6000], method="cart", prune=False, min_leaf=1)
    return model.export("tree"), "data.csv"


def deep_tree(folder):
    x = np.arange(ROWS) % 1500
    pl.DataFrame({"x": x, "class": x % 2}).write_csv(folder / "data.csv")
    lines = [f"{'|' * n}x {test}" for n in range(1500) for test in (f"<= {n}: {n % 2}", f"> {n}")]
    return "\n".join(lines) + ": 0", "data.csv"


def formula(folder):
    x, z, noise = np.random.default_rng(0).random((3, ROWS))
    pl.DataFrame({"x": x, "z": z, "y": x * x + z + noise - 0.5}).write_csv(folder / "data.csv")
    return "y = x^2 + z", "data.csv"


def facts(folder):
    people = range(4, ROWS // 2)
    lines = (f"parent(p{n // 2}, p{n})\ngrandparent(p{n // 4}, p{n})\n" for n in people)
    (folder / "data.facts").write_text("".join(lines))
    return "IF parent(?a, ?b) AND parent(?b, ?c) THEN grandparent(?a, ?c)", "data.facts"


def measured(make):
    with TemporaryDirectory() as name:
        folder = Path(name)
        text, data = make(folder)
        (folder / "model").write_text(text)

        def seconds(*arguments):
            command = [sys.executable, "-m", "rulelearn", *arguments]
            options = {"cwd": folder, "check": True, "stdout": subprocess.DEVNULL}
            return round(timed(lambda: subprocess.run(command, **options))[0], 1)

        evaluating = seconds("evaluate", "model", data)
        reporting = seconds("report", "model", data, "-o", "page.html")
        size = round((folder / "page.html").stat().st_size / 1e6, 2)
        return make.__name__, len(rulelearn.parse(text).rules), evaluating, reporting, size


if __name__ == "__main__":
    header = ["input", "rules", "evaluate, s", "report, s", "page, MB"]
    print_table(header, map(measured, [many_rules, deep_tree, formula, facts]))
