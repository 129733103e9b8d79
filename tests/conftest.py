"""Fixtures and settings that all tests share."""

import contextlib
import io
import os
import warnings
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

from rulelearn.cli import app
from rulelearn.errors import RulelearnError

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# scikit-learn skips its array API check without this.
os.environ.setdefault("SCIPY_ARRAY_API", "1")

ROOT = Path(__file__).parent.parent


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """Where every judge is meant to be installed, a skip is a failure."""
    report = yield
    if report.skipped and os.environ.get("RULELEARN_NO_SKIPS"):
        report.outcome = "failed"
    return report


class Result(NamedTuple):
    status: int
    stdout: str
    stderr: str


@pytest.fixture
def run():
    """Run the command in this process. Any error but our own fails the test."""

    def command(*arguments, as_one=False):
        out, status = io.StringIO(), 0
        err = out if as_one else io.StringIO()
        with (
            contextlib.redirect_stdout(out),
            contextlib.redirect_stderr(err),
            warnings.catch_warnings(record=True) as warned,
        ):
            warnings.simplefilter("always", UserWarning)
            try:
                app([str(argument) for argument in arguments], prog_name="rulelearn")
            except SystemExit as stop:
                status = stop.code
            except RulelearnError as error:
                status = 2
                print(f"error: {error}", file=err)
        err.writelines(f"{warning.message}\n" for warning in warned)
        return Result(status, out.getvalue(), err.getvalue())

    return command


@pytest.fixture
def examples():
    return ROOT / "examples"


@pytest.fixture
def write(tmp_path):
    """Make a file from text or bytes, and return its path."""

    def written(name, content, encoding="utf-8"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return written
