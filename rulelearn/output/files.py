"""Writes a file whole, or leaves the old one as it is."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from rulelearn.errors import RulelearnError


def check_destination(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse, before any work is done, a path that cannot or must not be written."""
    if path.is_dir():
        raise RulelearnError("this is a folder. Give the name of a file.", str(path))
    if not path.resolve().parent.is_dir():
        raise RulelearnError("its folder does not exist. Create that first.", str(path))
    if path.is_file() and any(other.exists() and path.samefile(other) for other in inputs):
        raise RulelearnError("this is an input, and would be lost. Use another name.", str(path))


@contextmanager
def replacing(path: Path) -> Iterator[TextIO]:
    """A new file that takes the path's place only when the block ends without an error."""
    check_destination(path)
    final = path.resolve()
    is_device = path.exists() and not path.is_file()
    draft = path if is_device else final.with_name(f".{os.urandom(6).hex()}.part")
    try:
        with draft.open("w" if is_device else "x", encoding="utf-8", newline="") as file:
            if final.is_file():
                shutil.copymode(final, draft)
            yield file
            if not is_device:
                file.flush()
                os.fsync(file.fileno())
        if not is_device:
            draft.replace(final)
    except OSError as error:
        message = f"cannot be written: {error.strerror}. Nothing was replaced."
        raise RulelearnError(message, str(path)) from None
    finally:
        if not is_device and draft.exists():
            draft.unlink()
