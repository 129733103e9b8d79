"""Time the tree learners beside scikit-learn, YDF and C5.0, on the large generated tables."""

from __future__ import annotations

import subprocess
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np
from c50 import c50
from common import arguments, load_script, print_table, timed

import rulelearn
from rulelearn.data.table import Categories, Numbers, Table

KINDS = ("categorical", "numeric", "mixed")
TEST_ROWS = 100_000
OURS = {
    "id3": {"method": "id3"},
    "cart, unpruned": {"method": "cart", "prune": False},
    "cart": {"method": "cart"},
    "c45": {"method": "c45"},
}

# YDF has dependencies of its own, so it runs under another Python.
YDF_SCRIPT = """
import sys, time, numpy, ydf
train, test = (dict(numpy.load(path)) for path in sys.argv[1:])
learner = ydf.CartLearner(label="class", num_threads=1)
train = ydf.create_vertical_dataset(train, include_all_columns=True, min_vocab_frequency=1)
times = []
for _ in range(3):
    start = time.process_time()
    model = learner.train(train, verbose=0)
    times.append(time.process_time() - start)
print(min(times), model.evaluate(test).accuracy)
"""


def as_table(arrays):
    def column(name, cells):
        if cells.dtype.kind == "f":
            return Numbers(name, cells)
        values, codes = np.unique(cells, return_inverse=True)
        return Categories.of(name, codes, [value or None for value in values.tolist()])

    return Table(tuple(column(*item) for item in arrays.items()))


def train_and_test(bench, kind, rows):
    table = as_table(load_script(bench / "big_tables.py").make(kind, rows + TEST_ROWS, 0))
    return table.take(slice(rows)), table.take(slice(rows, None))


def one_hot(table):
    def columns(column):
        if isinstance(column, Numbers):
            return [column.numbers]
        return [column.codes == code for code in range(len(column.values))]

    cells = [part for column in table.columns[:-1] for part in columns(column)]
    return np.ascontiguousarray(np.array(cells, np.float32).T), table.columns[-1].codes


def fit(table, name, threads=1, clock=time.process_time, repeats=5):
    return timed(lambda: rulelearn.learn(table, threads=threads, **OURS[name]), repeats, clock)


def ydf(train, test, python):
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, "train.npz"), Path(folder, "test.npz")]
        for path, table in zip(paths, (train, test), strict=True):
            np.savez(path, **{column.name: _array(column) for column in table.columns})
        command = [python, "-c", YDF_SCRIPT, *paths]
        output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    return map(float, output.split()[-2:])


def _array(column):
    if isinstance(column, Numbers):
        return column.numbers
    return np.array([*column.values, ""])[column.codes]


def peers(given):
    from sklearn.tree import DecisionTreeClassifier

    yield "table", "system", "fit, CPU s", "accuracy %", "predict 1M rows, CPU s"
    for kind in given.kinds:
        train, test = train_and_test(given.bench, kind, 200_000)
        many = test.take(np.arange(1_000_000) % TEST_ROWS)
        for name in given.methods:
            seconds, model = fit(train, name)
            predicting, said = timed(lambda model=model, many=many: model.predict(many), 3)
            yield kind, name, seconds, 100 * np.mean(said == _array(many.columns[-1])), predicting
        tree, matrices, (cells, truth) = DecisionTreeClassifier(), one_hot(train), one_hot(many)
        seconds, _ = timed(lambda tree=tree, matrices=matrices: tree.fit(*matrices))
        predicting, said = timed(lambda tree=tree, cells=cells: tree.predict(cells), 3)
        yield kind, "scikit-learn", seconds, 100 * np.mean(said == truth), predicting
        seconds, accuracy = ydf(train, test, given.ydf_python)
        yield kind, "YDF CART", seconds, 100 * accuracy, ""
        result = c50(train, test, rscript=given.rscript)
        yield kind, "C5.0 core", result.seconds, 100 * result.accuracy, ""


def threads(given):
    yield "table", "method", "1 thread, s", "2 threads, s", "speed-up", "same tree"
    for kind in given.kinds:
        train, _ = train_and_test(given.bench, kind, 200_000)
        for name in given.methods:
            # By turns, since the machine's speed drifts.
            runs = [fit(train, name, n, time.perf_counter, repeats=1) for n in (1, 2) * 9]
            one, two = (min(seconds for seconds, _ in runs[turn::2]) for turn in (0, 1))
            yield kind, name, one, two, one / two, runs[0][1].tree == runs[1][1].tree


def both_sizes(large, name):
    """The mean time for a tenth of the rows, and then the time for all."""
    tenths = [large.take(slice(start, start + 200_000)) for start in range(0, len(large), 200_000)]
    small = np.mean([fit(tenth, name, repeats=1)[0] for tenth in tenths])
    return small, fit(large, name, repeats=1)[0]


def scaling(given):
    yield "table", "method", "200,000 rows, s", "2,000,000 rows, s", "ratio", "memory / table's"
    for kind in given.kinds:
        large, _ = train_and_test(given.bench, kind, 2_000_000)
        size = sum(
            getattr(c, "codes" if hasattr(c, "codes") else "numbers").nbytes for c in large.columns
        )
        for name in given.methods:
            small, seconds = np.min([both_sizes(large, name) for _ in range(3)], axis=0).tolist()
            tracemalloc.start()
            fit(large, name, repeats=1)
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            yield kind, name, small, seconds, seconds / small, peak / size


def odd_tables():
    """Noisy tables, each large in one way."""
    random = np.random.default_rng(0)

    def table(columns, signal, classes):
        is_noise = random.random(len(signal)) < 0.05
        labels = np.where(is_noise, random.integers(0, classes, len(signal)), signal % classes)
        named = {f"x{index}": column for index, column in enumerate(columns)}
        return as_table(named | {"class": np.char.add("c", labels.astype(str))})

    x = random.random((2000, 10_000))
    yield "10,000 × 2,000 numbers", table(x, (x[0] + x[1] > 1) + 2 * (x[2] > 0.7), 3)
    x = random.integers(0, 4, (2000, 10_000))
    yield "10,000 × 2,000 categories", table(x.astype("U1"), (x[0] > x[1]) + 2 * (x[2] > 2), 3)
    x, words = random.random((10, 100_000)), random.integers(0, 10, (10, 100_000))
    signal = 10 * (10 * x[0]).astype(int) + words[0]
    yield "100,000 × 20, 100 classes", table([*x, *words.astype("U1")], signal, 100)
    words = random.integers(0, 10_000, (5, 100_000))
    signal = words[0] % 2 + (x[0] > 0.5)
    yield "100,000 × 10, 10,000 values", table([*x[:5], *words.astype("U4")], signal, 3)


def shapes(given):
    yield "table", *(f"{name}, CPU s" for name in given.methods)
    for description, table in odd_tables():
        yield description, *(fit(table, name, repeats=2)[0] for name in given.methods)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (peers, threads, scaling, shapes)}
    parser = arguments(__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--kinds", nargs="+", default=KINDS)
    parser.add_argument("--rscript", default="Rscript", help="of an R that has C50")
    parser.add_argument("--ydf-python", default="python", help="a Python that has ydf")
    parser.add_argument("--methods", nargs="+", default=list(OURS), choices=OURS)
    given = parser.parse_args()
    lines = parts[given.part](given)
    print_table(next(lines), lines)
