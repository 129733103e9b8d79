"""Accuracy and whole-command time on the public relational tasks, beside Popper if it is given.

    python benchmarks/relations.py BENCH [--popper COMMAND --bias FOLDER]

The bias folder has NAME.pl for each task, or NAME.noisy.pl if Popper is to run with --noisy.
"""

from __future__ import annotations

import os
import re
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from common import arguments, geometric_mean, print_table, timed

RULELEARN = str(Path(sys.executable).with_name("rulelearn"))


def accuracy(bench, task, program, scratch):
    """The balanced accuracy of a Prolog program on the task's held-out examples."""
    (scratch / "rules.pl").write_text(program + "\n")
    command = ["swipl", bench / "judge.pl", task, scratch / "rules.pl"]
    return float(subprocess.run(command, capture_output=True, check=True).stdout)


def ours(task):
    """The median time of three runs, and the program."""
    command = [RULELEARN, "learn", task, "--as", "prolog"]

    def learn():
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    runs = [timed(learn, clock=time.perf_counter) for _ in range(3)]
    return statistics.median(seconds for seconds, _ in runs), runs[0][1]


def popper(command, task, biases, scratch):
    """The time to exit, the time at which its last hypothesis was first shown, and the program."""
    noisy = biases / f"{task.name}.noisy.pl"
    shutil.copy(noisy if noisy.exists() else biases / f"{task.name}.pl", scratch / "bias.pl")
    for name in ("bk.pl", "exs.pl"):
        shutil.copyfile(task / name, scratch / name)
    words = [*shlex.split(command), scratch, "--timeout", "60", *["--noisy"] * noisy.exists()]
    start, first_shown, clauses = time.perf_counter(), {}, []
    unbuffered = os.environ | {"PYTHONUNBUFFERED": "1"}
    with subprocess.Popen(
        words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, env=unbuffered
    ) as process:
        for line in process.stdout:
            if "New best" in line or "SOLUTION" in line:
                clauses = []
            elif clause := re.search(r"\w+\(V0\S*\):- .*\.$", line):
                clauses.append(clause[0])
            elif "*****" in line and clauses:
                first_shown.setdefault(frozenset(clauses), time.perf_counter() - start)
    seconds = time.perf_counter() - start
    return seconds, first_shown.get(frozenset(clauses), seconds), "\n".join(clauses)


def measure(options, task):
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        seconds, program = ours(task)
        row = [task.name, accuracy(options.bench, task, program, scratch), seconds]
        if options.popper:
            seconds, found, program = popper(options.popper, task, options.bias, scratch)
            row += [accuracy(options.bench, task, program, scratch), seconds, found]
    return row


def rows(options):
    measured = []
    for task in sorted(p for p in (options.bench / "relational").iterdir() if p.is_dir()):
        measured.append(measure(options, task))
        yield measured[-1]
    means = [statistics.mean, geometric_mean, statistics.mean, geometric_mean, geometric_mean]
    columns = list(zip(*measured, strict=True))[1:]
    yield ["mean", *(mean(column) for mean, column in zip(means, columns, strict=False))]


def main():
    parser = arguments(__doc__)
    parser.add_argument("--popper", help="the command that runs Popper")
    parser.add_argument("--bias", type=Path, help="the folder of Popper's bias files")
    options = parser.parse_args()
    header = ["Task", "Accuracy", "Seconds", "Popper's accuracy", "Seconds", "Final rules after"]
    print_table(header if options.popper else header[:3], rows(options))


if __name__ == "__main__":
    main()
