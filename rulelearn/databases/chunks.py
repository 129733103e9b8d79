"""Reads a large CSV file a chunk at a time, with the reader of small ones."""

from __future__ import annotations

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

from rulelearn.data.readers.cells import Cells
from rulelearn.data.readers.delimited import read_delimited
from rulelearn.data.readers.layout import LONGEST_LINE, find_layout
from rulelearn.data.readers.text import ENCODINGS
from rulelearn.errors import RulelearnError


def read_chunks(path: Path, encoding: str | None, size: int) -> Iterator[Cells]:
    """The rows in chunks of about `size` bytes, under the layout of the first."""
    source, blocks = str(path), _text_blocks(path, encoding, size)
    text = next(blocks).removeprefix("\ufeff")
    layout, lines = find_layout(text, source), 0
    for block in blocks:
        if end := _end_of_rows(text, layout.separator):
            yield read_delimited(text[:end], source, layout, lines)
            layout, lines = replace(layout, header_lines=0), lines + text.count("\n", 0, end)
        text = text[end:] + block
    yield read_delimited(text.removesuffix("\x1a"), source, layout, lines)


def _end_of_rows(text: str, separator: str) -> int:
    """Where the last whole row ends. A line end inside quotes ends none."""
    end = text.rfind("\n") + 1
    if '"' in text:
        mark = re.escape(separator)
        cell = rf'(?: ?"(?:[^"]*+"")*+[^"]*+"|(?! ?"))[^{mark}\n]*+'
        rows = re.match(rf"(?:{cell}(?:{mark}{cell})*+\n)*+", text)
        end = rows.end() if rows else 0
    # No row is that long, so the reader may have it all and say what is wrong.
    return len(text) if len(text) - end > LONGEST_LINE else end


def _text_blocks(path: Path, encoding: str | None, size: int) -> Iterator[str]:
    """At least one. The encoding is settled by the first block that is not ASCII."""
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    decoder, lines = None, 1
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            for data in chain(iter(lambda: file.read(size), b""), [b""]):
                if decoder is None and (encoding or not data.isascii()):
                    encoding = encoding or _likely_encoding(data)
                    decoder = codecs.getincrementaldecoder(encoding)()
                text = decoder.decode(data, not data) if decoder else data.decode()
                if "\0" in text:
                    raise UnicodeError
                yield (text := newlines.decode(text, not data))
                lines += text.count("\n")
    except LookupError:
        raise RulelearnError(f"{encoding!r} is not an encoding. Try utf-8 or cp1252.") from None
    except UnicodeError as error:
        lines += data.count(b"\n", 0, getattr(error, "start", 0))
        cure = "Save it as text in UTF-8, or give its --encoding."
        message = f"this is a binary file, or not {encoding or 'utf-8'}. {cure}"
        raise RulelearnError(message, str(path), lines) from None
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise RulelearnError(f"cannot be read: {cause}. Check the path.", str(path)) from None


def _likely_encoding(data: bytes) -> str:
    """The block may end in the middle of a character."""
    try:
        codecs.getincrementaldecoder("utf-8")().decode(data)
    except UnicodeError:
        from charset_normalizer import from_bytes

        whole = data if b"\0" in data else data[: data.rfind(b"\n") + 1] or data
        if found := from_bytes(whole, cp_isolation=ENCODINGS).best():
            return found.encoding
    return "utf-8"
