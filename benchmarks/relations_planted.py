"""How many planted targets are learned to 0.98 balanced accuracy on unseen individuals.

python benchmarks/relations_planted.py [--first SEED] [--count N]
"""

from __future__ import annotations

import argparse
import statistics
from itertools import tee

from common import print_table, timed
from relations_generator import plant

from rulelearn.engine.datalog import judge
from rulelearn.learners.options import Options
from rulelearn.learners.relational import learn_relational
from rulelearn.operators.log import Log

ENOUGH = 0.98


def measure(seed):
    task = plant(seed)
    seconds, rules = timed(lambda: learn_relational(task.train, Options(), Log()))
    return seed, task.kind, task.hardship, judge(rules, task.test).balanced_accuracy, seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=1000, help="the first seed")
    parser.add_argument("--count", type=int, default=100)
    options = parser.parse_args()
    shown, kept = tee(map(measure, range(options.first, options.first + options.count)))
    print_table(["Seed", "Kind", "Hardship", "Accuracy", "CPU seconds"], shown)
    results = list(kept)
    learned = sum(accuracy >= ENOUGH for *_, accuracy, _ in results)
    seconds = [result[-1] for result in results]
    print(
        f"\n{learned} of {len(results)} reach {ENOUGH}; "
        f"median {statistics.median(seconds):.1f} s, longest {max(seconds):.1f} s"
    )


if __name__ == "__main__":
    main()
