"""How much data the process may hold, given `--memory`."""

from __future__ import annotations

import os
import re
from pathlib import Path

from rulelearn.errors import RulelearnError

BYTES_PER_CELL = 40
"""What a cell costs at the peak of reading and learning."""

OVERHEAD = 500 * 10**6
"""What Python, the libraries and the compiler take before any data is read."""

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def room(memory: str | int | None) -> int:
    """The bytes that are left for data. The default limit is half of the machine's memory."""
    limit = _machine_bytes() // 2 if memory is None else as_bytes(memory)
    return max(limit - OVERHEAD, limit // 5)


def as_bytes(memory: str | int) -> int:
    """`2GB` is 2,000,000,000 bytes, and `2GiB` is 2 × 1024³."""
    found = re.fullmatch(r"(\d{1,15}(?:\.\d+)?) ?(?:([kmgt])(i)?)?b?", str(memory).strip().lower())
    if found:
        power = " kmgt".index(found[2] or " ")
        if (size := int(float(found[1]) * (1024 if found[3] else 1000) ** power)) >= 10**6:
            return size
    raise RulelearnError(f"--memory is a size such as 2GB or 800MB, not {memory!r}.")


def _machine_bytes() -> int:
    if not hasattr(os, "sysconf"):
        return 8 * 10**9
    limits = (path.read_text().strip() for path in map(Path, _CONTAINER_LIMITS) if path.exists())
    installed = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return min([installed, *(int(limit) for limit in limits if limit.isdigit())])
