"""Time `--method rules` beside JRip on the public tables, and beside C5.0's rules on large ones."""

from __future__ import annotations

from c50 import c50
from common import arguments, folds, print_table, timed
from trees_speed import KINDS, train_and_test
from weka import jrip

import rulelearn


def fit(table):
    return timed(lambda: rulelearn.learn(table, method="rules", threads=1))


def beside_jrip(pairs):
    ours = sum(fit(train)[0] for train, _ in pairs)
    theirs = sum(result.seconds for result in jrip(pairs))
    yield ours, theirs, theirs / ours


def beside_c50(bench, rows, rscript):
    for kind in KINDS:
        train, test = train_and_test(bench, kind, rows)
        seconds, model = fit(train)
        peer = c50(train, test, rules=True, rscript=rscript)
        yield kind, "rules", seconds, 100 * model.evaluate(test).accuracy, model.rule_set.size
        yield kind, "C5.0 rules", peer.seconds, 100 * peer.accuracy, peer.conditions


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--rows", type=int, default=200_000)
    parser.add_argument("--rscript", default="Rscript", help="an R that has the C50 package")
    given = parser.parse_args()
    paths = sorted((given.bench / "tables").glob("*.csv"))
    first_folds = [folds(rulelearn.read(path))[0] for path in paths]
    for train, _ in first_folds[:6]:
        fit(train)  # Kernels load off the clock, as Java warms up off it.
    print_table(["rules, CPU s", "JRip, CPU s", "ratio"], beside_jrip(first_folds))
    header = ["table", "system", "CPU s", "test accuracy, %", "conditions"]
    print_table(header, beside_c50(given.bench, given.rows, given.rscript))
