"""Kernels run plain or compiled by the work asked of them, and their cache follows their source."""

import os
import subprocess
import sys

import numpy as np
import pytest

from rulelearn.engine import compiling
from rulelearn.engine.memory import number_at, prefetch

KERNEL = """
from parts import factor
from rulelearn.engine.compiling import Kernel, borrows

@Kernel
@borrows
def scaled(x):
    return factor() * x

print(scaled.compiled(2), sum(scaled.compiled.stats.cache_hits.values()))
"""
HELPER = """
from rulelearn.engine.compiling import helper

@helper
def factor():
    return {}
"""


@compiling.Kernel
@compiling.borrows
def read_by_address(address, array, index):
    prefetch(address, index)
    prefetch(array, index)
    return number_at(address, index)


@pytest.mark.parametrize("form", ["plain", "compiled"])
def test_a_number_is_read_by_its_arrays_address(form):
    numbers = np.array([1.5, -2.0, 7.25])
    read = getattr(read_by_address, form)
    assert [read(numbers.ctypes.data, numbers, at) for at in range(3)] == numbers.tolist()


def test_announced_work_counts_only_if_it_would_end_compiled(monkeypatch):
    monkeypatch.setattr(compiling, "_steps_asked", 0.0)
    monkeypatch.setattr(compiling, "PLAIN_STEPS", 100)
    compiling.expect(90)
    assert read_by_address.sized(90) is read_by_address.plain
    compiling.expect(20)
    assert read_by_address.sized(1) is read_by_address.compiled


def test_the_cache_is_used_until_a_helper_in_another_file_changes(tmp_path):
    def run():
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        command = [sys.executable, "-B", tmp_path / "kernel.py"]
        return subprocess.check_output(command, env=environment, text=True).split()

    (tmp_path / "kernel.py").write_text(KERNEL)
    (tmp_path / "parts.py").write_text(HELPER.format(3))
    assert [run(), run()] == [["6", "0"], ["6", "1"]]
    (tmp_path / "parts.py").write_text(HELPER.format(5))
    assert run() == ["10", "0"]
