"""A file, or standard input, as text."""

from __future__ import annotations

import gzip
import sys
import zlib
from pathlib import Path

from rulelearn.errors import RulelearnError

STDIN = Path("-")

ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "gb18030", "big5", "cp1252"]
"""Those that are told apart unasked. Among all encodings, short GBK text passes for Korean."""


def source_name(path: Path) -> str:
    return "standard input" if path == STDIN else str(path)


def read_bytes(path: Path) -> bytes:
    try:
        data = sys.stdin.buffer.read() if path == STDIN else path.read_bytes()
        return gzip.decompress(data) if path.suffix.lower() == ".gz" else data
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise RulelearnError(f"cannot be read: {cause}. Check the path.", str(path)) from None


def read_text(path: Path, encoding: str | None = None) -> str:
    """The text, with `\\n` for every line end."""
    from charset_normalizer import from_bytes

    data, source = read_bytes(path), source_name(path)
    try:
        if encoding:
            text = data.decode(encoding)
        else:
            text = str(from_bytes(data, cp_isolation=ENCODINGS).best() or "\0" * len(data[:1]))
    except LookupError:
        raise RulelearnError(f"{encoding!r} is not an encoding. Try utf-8 or cp1252.") from None
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise RulelearnError(
            f"this is not {encoding}. Try another --encoding.", source, line
        ) from None
    if "\0" in text:
        cure = "Save it as CSV in UTF-8 or, if it is text, give its --encoding."
        raise RulelearnError(
            f"this is a binary file, or its encoding cannot be told. {cure}", source
        )
    text = text.removeprefix("\ufeff").removesuffix("\x1a")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
