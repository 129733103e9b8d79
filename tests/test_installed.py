"""The built wheel does its job outside the checkout, with or without a compile cache."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parent.parent
KERNEL = """
from rulelearn.engine.compiling import Kernel, helper

@helper
def double(number):
    return 2 * number

@Kernel
def job(number):
    return double(number)

print(job.compiled(3))
"""


def test_the_wheel_holds_every_file_and_learns(tmp_path, examples):
    source, site = tmp_path / "source", tmp_path / "site"
    for folder in ("rulelearn", "grammars"):
        shutil.copytree(
            ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__")
        )
    wanted = {str(path.relative_to(source)) for path in source.rglob("*") if path.is_file()}
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    build = "from setuptools.build_meta import build_wheel; build_wheel('dist')"
    subprocess.run([sys.executable, "-c", build], cwd=source, check=True, capture_output=True)
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as wheel:
        held = {name.replace("rulelearn/grammars", "grammars") for name in wheel.namelist()}
        wheel.extractall(site)
    assert wanted - held == set()
    script = "import rulelearn, sys; print(rulelearn.__file__, rulelearn.learn(sys.argv[1]))"
    done = subprocess.run(
        [sys.executable, "-c", script, examples / "face.facts"],
        cwd=site,
        env={**os.environ, "PYTHONPATH": str(site)},
        capture_output=True,
        text=True,
    )
    assert (
        done.stdout == f"{site}/rulelearn/__init__.py IF rank(?c1) IN {{J, Q, K}} THEN face(?c1)\n"
    )


def test_two_processes_fill_one_cold_cache_and_none_is_needed(tmp_path):
    (tmp_path / "job.py").write_text(KERNEL)

    def started(**environment):
        return subprocess.Popen(
            [sys.executable, "job.py"],
            cwd=tmp_path,
            env=os.environ | environment,
            stdout=subprocess.PIPE,
        )

    jobs = [started(NUMBA_CACHE_DIR=str(tmp_path / "cache")) for _ in range(2)]
    assert [job.communicate()[0] for job in jobs] == [b"6\n", b"6\n"]
    assert list(tmp_path.glob("cache/*/*.nbi"))
    # A file where each folder would be stops root too, unlike permissions.
    (tmp_path / "__pycache__").touch()
    nowhere = str(tmp_path / "job.py")
    assert started(NUMBA_CACHE_DIR=nowhere, XDG_CACHE_HOME=nowhere).communicate()[0] == b"6\n"
