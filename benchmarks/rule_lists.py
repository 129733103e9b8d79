"""Five-fold accuracy and size of `--method rules` and of `c45 --simplify`, beside the peers'."""

from __future__ import annotations

import csv
from collections import defaultdict
from pathlib import Path

import numpy as np
from common import arguments, folds, geometric_mean, print_table

import rulelearn

OURS = {
    "rules": {"method": "rules"},
    "c45 --simplify": {"method": "c45", "simplify": True},
    "c45": {"method": "c45"},
}
PEERS = ("C5.0-rules", "JRip", "PART", "C5.0-tree", "J48", "sklearn-tree")


def score(table, options):
    """The mean accuracy in percent, and the mean number of conditions."""
    scores = []
    for train, test in folds(table):
        model = rulelearn.learn(train, threads=1, **options)
        scores.append((100 * model.evaluate(test).accuracy, model.rule_set.size))
    return np.mean(scores, axis=0).tolist()


def peers_scores(bench):
    scores = defaultdict(dict)
    with (bench / "tables_peers.csv").open() as file:
        for row in csv.DictReader(file):
            if row["system"] in PEERS:
                found = 100 * float(row["accuracy"]), float(row["n_conditions"])
                scores[row["system"]][row["table"]] = found
    return scores


def summary(by_table):
    accuracies, sizes = zip(*by_table.values(), strict=True)
    return float(np.mean(accuracies)), geometric_mean(np.maximum(sizes, 1))


def plot(points, path):
    import matplotlib.pyplot as plt

    with plt.rc_context({"svg.fonttype": "none", "svg.hashsalt": "", "font.size": 10}):
        figure, axes = plt.subplots(figsize=(7, 4), layout="constrained")
        for name, (accuracy, size) in points.items():
            colour, label = ("#c2410c", f"rulelearn {name}") if name in OURS else ("#475569", name)
            axes.plot(size, accuracy, "o", color=colour)
            offset = (7, 5) if name in OURS else (7, -4)
            axes.annotate(label, (size, accuracy), offset, textcoords="offset points", color=colour)
        axes.set(xscale="log", xlim=(10, 1000), ylabel="mean accuracy, %")
        axes.set_xlabel("conditions, geometric mean over 22 tables")
        axes.set_xticks(ticks := [10, 20, 50, 100, 200, 500], map(str, ticks))
        axes.spines[["top", "right"]].set_visible(False)
        axes.margins(y=0.1)
        axes.grid(alpha=0.25)
        figure.savefig(path, metadata={"Date": None} if path.suffix == ".svg" else None)


def compare(bench, scores):
    """A line for each table, while `scores` fills with ours."""
    for name, peer in scores["C5.0-rules"].items():
        table = rulelearn.read(bench / "tables" / f"{name}.csv")
        for system, options in OURS.items():
            scores[system][name] = score(table, options)
        yield name, *scores["rules"][name], *peer


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--plot", type=Path, help="where to draw accuracy against size")
    given = parser.parse_args()
    scores = peers_scores(given.bench)
    header = ["table", "rules, %", "conditions", "C5.0 rules, %", "conditions"]
    print_table(header, compare(given.bench, scores))
    points = {system: summary(scores[system]) for system in (*OURS, *PEERS)}
    print_table(["system", "%", "conditions"], ((name, *point) for name, point in points.items()))
    if given.plot:
        plot(points, given.plot)
