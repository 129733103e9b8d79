"""Numba's disk cache for a kernel, made quicker to load and aware of the kernel's helpers."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from numba.core.caching import FunctionCache
from numba.core.runtime.nrt import rtsys


class KernelCache(FunctionCache):
    """Numba watches only the kernel's own file. This watches its folder and the engine's too."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)  # type: ignore[no-untyped-call]
        folders = Path(function.__code__.co_filename).parent, Path(__file__).parent
        self._cache_file._source_stamp = [_stamps(folder) for folder in folders]

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """Numba would first import all that it can compile, which is half of a short run."""
        rtsys.initialize(target_context)
        with suppress(OSError):
            return self._load_overload(sig, target_context)  # type: ignore[no-untyped-call]

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):  # On a full disk, the next run compiles again.
            self._save_overload(sig, data)  # type: ignore[no-untyped-call]


@cache
def _stamps(folder: Path) -> list[tuple[str, int]]:
    return sorted((path.name, path.stat().st_mtime_ns) for path in folder.glob("*.py"))
