"""Five-fold accuracy and size of the tree methods on the public tables, beside J48's."""

from __future__ import annotations

import csv

import numpy as np
from common import arguments, folds, geometric_mean, print_table

import rulelearn
from rulelearn.learners.options import TREE_METHODS


def score(table, method):
    """The mean accuracy in percent, and the mean number of conditions."""
    scores = []
    for train, test in folds(table):
        model = rulelearn.learn(train, method=method, threads=1)
        scores.append((100 * model.evaluate(test).accuracy, max(1, model.rule_set.size)))
    return np.mean(scores, axis=0)


def results(bench, methods):
    with (bench / "tables_peers.csv").open() as file:
        peers = {row["table"]: row for row in csv.DictReader(file) if row["system"] == "J48"}
    scores = []
    for name, peer in peers.items():
        table = rulelearn.read(bench / "tables" / f"{name}.csv")
        j48 = 100 * float(peer["accuracy"]), float(peer["n_conditions"])
        scores.append([j48, *(score(table, method) for method in methods)])
        yield name, *(float(accuracy) for accuracy, _ in scores[-1])
    accuracies, sizes = np.array(scores).T
    yield "mean accuracy", *accuracies.mean(axis=1).tolist()
    yield "conditions", *map(geometric_mean, sizes)


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--methods", nargs="+", default=TREE_METHODS)
    given = parser.parse_args()
    print_table(["table", "J48", *given.methods], results(given.bench, given.methods))
