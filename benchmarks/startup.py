"""Each textbook command, whole, beside Python importing `sklearn.tree`. Best of five runs."""

from __future__ import annotations

import subprocess
import sys
import time
from pathlib import Path

from common import cpu_seconds, print_table, timed

EXAMPLES = Path(__file__).parent.parent / "examples"
COMMANDS = [
    "learn flush_ranks.facts",
    "learn face.facts --as dnf",
    "convert birds.tree",
    "learn weather.csv",
    "learn weather.csv --method id3",
    "learn weather.facts --target play --method id3",
    "learn plane.facts",
    "learn planets.csv",
]


def seconds(arguments):
    """By the clock, or in CPU time when the script is given --cpu."""
    return timed(
        lambda: subprocess.run(arguments, cwd=EXAMPLES, check=True, capture_output=True),
        repeats=5,
        clock=cpu_seconds if "--cpu" in sys.argv else time.perf_counter,
    )[0]


if __name__ == "__main__":
    peer = seconds([sys.executable, "-c", "import sklearn.tree"])
    times = (
        (line, seconds([sys.executable, "-m", "rulelearn", *line.split()])) for line in COMMANDS
    )
    print(f"`import sklearn.tree` takes {peer:.2f} s.\n")
    print_table(
        ["Command", "Seconds", "Share"],
        ((f"`{c}`", f"{t:.2f}", f"{t / peer:.2f}") for c, t in times),
    )
