"""A file, or standard input, as text."""

from __future__ import annotations

import gzip
import sys
import zlib
from pathlib import Path

from rulelearn.errors import RulelearnError

STDIN = Path("-")

ENCODINGS = ["utf_16", "gb18030", "big5", "cp1252"]
"""Those told apart unasked, besides UTF-8. Among all, short GBK text passes for Korean."""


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
    data, source = read_bytes(path), source_name(path)
    try:
        text = data.decode(encoding or "utf-8")
    except LookupError:
        raise RulelearnError(f"{encoding!r} is not an encoding. Try utf-8 or cp1252.") from None
    except UnicodeError:
        # Asked about UTF-8 too, the library takes short text with → or ¬ in it for cp1252.
        from charset_normalizer import from_bytes

        text = str((not encoding and from_bytes(data, cp_isolation=ENCODINGS).best()) or "\0")
    if "\0" in text:
        cause = f"not {encoding}" if encoding else "in an encoding that cannot be told"
        cure = "Save it as text in UTF-8, or give its --encoding."
        raise RulelearnError(f"this is a binary file, or {cause}. {cure}", source)
    text = text.removeprefix("\ufeff").removesuffix("\x1a")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
