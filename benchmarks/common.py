"""What the benchmarks share: the data folder, timing, folds and printing."""

from __future__ import annotations

import argparse
import importlib.util
import os
import resource
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np


def arguments(description):
    """A parser whose first argument is the folder of public benchmark data."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("bench", type=Path, help="the folder of public benchmark data")
    return parser


def load_script(path):
    """Import one of the data folder's scripts, such as big_tables.py."""
    spec = importlib.util.spec_from_file_location(path.stem, path)
    sys.modules[path.stem] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def cpu_seconds():
    """CPU time of this process and of the children that have ended."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def timed(job, repeats=1, clock=cpu_seconds):
    """The job's least time over some runs, and its result."""
    times = []
    for _ in range(repeats):
        start = clock()
        result = job()
        times.append(clock() - start)
    return min(times), result


class Usage(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: int


def usage_of(command, folder=None, **environment):
    """What a command takes, its peak memory included. It must succeed."""
    start = time.perf_counter()
    streams = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=folder, env=os.environ | environment, **streams) as job:
        said = job.stderr.read()
        _, status, used = os.wait4(job.pid, 0)
    assert status == 0, (command, said)
    return Usage(time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss // 1024)


def folds(table):
    """The five (train, test) pairs that the peers' results use."""
    fold = np.arange(len(table)) % 5
    return [(table.take(fold != k), table.take(fold == k)) for k in range(5)]


def geometric_mean(values):
    return float(np.exp(np.mean(np.log(list(values)))))


def print_table(header, rows):
    """Print a Markdown table, a row at a time."""
    print("| " + " | ".join(header) + " |\n|" + "---|" * len(header), flush=True)
    for row in rows:
        cells = (f"{cell:.4g}" if isinstance(cell, float) else str(cell) for cell in row)
        print("| " + " | ".join(cells) + " |", flush=True)
