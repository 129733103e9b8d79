"""Kernels: plain functions that Numba compiles once there is enough work to repay it.

Loading Numba and a cached kernel takes longer than a small job does in plain Python, so a kernel
runs uncompiled until the work asked of all kernels passes `PLAIN_STEPS`. It must give the same
result either way.

Code that makes no array can be marked `borrows`. Numba then counts no references in it, which is
most of the cost of a small helper that takes a tuple of arrays.

A kernel's helpers live in its own folder or in this one, where its disk cache watches them.
"""

from __future__ import annotations

import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from typing import Any, Generic, TypeVar, cast

PLAIN_STEPS: float = 400_000
"""Passes through an inner loop that take plain Python about a second: more than loading does,
and much less than a first compile."""

Function = TypeVar("Function", bound=Callable[..., Any])

sidelines: dict[Callable[..., Any], Callable[[], AbstractContextManager[None]]] = {}
"""For a kernel's function, what is to go on while it is compiled, should it have to be."""

_unregistered: list[Callable[..., Any]] = []
_borrowers: set[Callable[..., Any]] = set()
_steps_asked = 0.0
_lock = threading.Lock()


def helper(function: Function) -> Function:
    """Let kernels call this function."""
    _unregistered.append(function)
    return function


def borrows(function: Function) -> Function:
    """Under `@helper` or `@Kernel`: the function uses its callers' arrays, and makes none."""
    _borrowers.add(function)
    return function


def expect(steps: float) -> None:
    """Announce many small jobs, so that if they are to end compiled they start so."""
    global _steps_asked
    if _steps_asked + steps > PLAIN_STEPS:
        _steps_asked += steps


class Kernel(Generic[Function]):
    """Decorates a loop over arrays. Call it as `kernel.sized(steps)(arguments…)`.

    Compiled, it releases the interpreter lock, so threads can run it side by side.
    """

    def __init__(self, function: Function) -> None:
        self.plain = function
        self._compiled: Function | None = None

    def sized(self, steps: float) -> Function:
        """The function to call for a job of about this many passes through its inner loop."""
        global _steps_asked
        _steps_asked += steps
        return self.compiled if _steps_asked > PLAIN_STEPS else self.plain

    def keep_plain(self) -> None:
        self._compiled = self.plain

    @property
    def compiled(self) -> Function:
        with _lock:
            if self._compiled is None:
                self._compiled = cast(Function, _compile(self.plain))
        return self._compiled


def _compile(function: Callable[..., Any]) -> Any:
    from numba import njit
    from numba.extending import register_jitable

    import rulelearn.engine.lowering  # noqa: F401
    from rulelearn.engine.caching import KernelCache
    from rulelearn.engine.pipelines import HelperPipeline, KernelPipeline

    while _unregistered:
        callee = _unregistered.pop()
        register_jitable(pipeline_class=HelperPipeline, **_settings(callee))(callee)
    settings = {"nogil": True, "pipeline_class": KernelPipeline, **_settings(function)}
    kernel = njit(**settings)(function)
    with suppress(RuntimeError):  # No folder can hold the cache.
        kernel._cache = KernelCache(function)
    return kernel


def _settings(function: Callable[..., Any]) -> dict[str, Any]:
    settings = {"error_model": "numpy", "no_cfunc_wrapper": True}
    return settings | ({"_nrt": False} if function in _borrowers else {})
