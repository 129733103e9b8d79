"""Accuracy and whole-command time on the public relational tasks, beside Popper if it is given.

    python benchmarks/relations.py BENCH [--popper COMMAND --bias FOLDER]

The bias folder has NAME.pl for each task, or NAME.noisy.pl if Popper is to run with --noisy.
"""

from __future__ import annotations

import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from common import arguments, cpu_seconds, geometric_mean, print_table

RULELEARN = str(Path(sys.executable).with_name("rulelearn"))


def accuracy(bench, task, program, scratch):
    """The balanced accuracy of a Prolog program on the task's held-out examples."""
    (scratch / "rules.pl").write_text(program + "\n")
    command = ["swipl", bench / "judge.pl", task, scratch / "rules.pl"]
    return float(subprocess.run(command, capture_output=True, check=True).stdout)


def clocks():
    return np.array([time.perf_counter(), cpu_seconds()])


def ours(task):
    """The median seconds and CPU seconds of three runs, and the program."""
    command, times = [RULELEARN, "learn", task, "--as", "prolog"], []
    for _ in range(3):
        start = clocks()
        program = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        times.append(clocks() - start)
    return *np.median(times, axis=0), program


def popper(command, task, biases, scratch):
    """Seconds, CPU seconds, the time at which its last rules were first shown, and those rules."""
    noisy = biases / f"{task.name}.noisy.pl"
    shutil.copy(noisy if noisy.exists() else biases / f"{task.name}.pl", scratch / "bias.pl")
    for name in ("bk.pl", "exs.pl"):
        shutil.copyfile(task / name, scratch / name)
    words = [*shlex.split(command), scratch, "--timeout", "60", *["--noisy"] * noisy.exists()]
    start, first_shown, clauses = clocks(), {}, []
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
                first_shown.setdefault(frozenset(clauses), time.perf_counter() - start[0])
    seconds, cpu = clocks() - start
    return seconds, cpu, first_shown.get(frozenset(clauses), seconds), "\n".join(clauses)


def measure(options, task):
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        *times, program = ours(task)
        row = [task.name, accuracy(options.bench, task, program, scratch), *times]
        if options.popper:
            *times, program = popper(options.popper, task, options.bias, scratch)
            row += [accuracy(options.bench, task, program, scratch), *times]
    return row


def rows(options):
    measured = []
    for task in sorted(p for p in (options.bench / "relational").iterdir() if p.is_dir()):
        measured.append(measure(options, task))
        yield measured[-1]
    means = [np.mean, *[geometric_mean] * 2, np.mean, *[geometric_mean] * 3]
    columns = list(zip(*measured, strict=True))[1:]
    yield ["mean", *(mean(column) for mean, column in zip(means, columns, strict=False))]


def main():
    parser = arguments(__doc__)
    parser.add_argument("--popper", help="the command that runs Popper")
    parser.add_argument("--bias", type=Path, help="the folder of Popper's bias files")
    options = parser.parse_args()
    header = ["Task", "Accuracy", "s", "CPU s", "Popper's accuracy", "s", "CPU s", "Final rules, s"]
    print_table(header if options.popper else header[:4], rows(options))


if __name__ == "__main__":
    main()
