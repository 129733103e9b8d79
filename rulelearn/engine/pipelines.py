"""Numba pipelines that take less than half the usual time to compile a kernel.

Numba optimises and assembles every function, and then again inside each of its callers. A helper
only ever runs as part of a kernel, so here both steps are left to the kernel. Passes for features
that kernels do without are left out too.
"""

from __future__ import annotations

import gc
from contextlib import nullcontext
from types import SimpleNamespace
from typing import Any

from llvmlite import binding
from numba.core import typed_passes, untyped_passes
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

from rulelearn.engine.compiling import sidelines

_NEEDLESS = {
    untyped_passes.WithLifting,
    untyped_passes.InlineClosureLikes,
    untyped_passes.RewriteSemanticConstants,
    untyped_passes.DeadBranchPrune,
    untyped_passes.RewriteDynamicRaises,
    untyped_passes.MakeFunctionToJitFunction,
    untyped_passes.InlineInlinables,
    untyped_passes.FindLiterallyCalls,
    untyped_passes.LiteralUnroll,
    untyped_passes.LiteralPropagationSubPipelinePass,
    typed_passes.InlineOverloads,
    typed_passes.AnnotateTypes,
}
"""A kernel has no `with`, inner function, comprehension, `raise` or loop over a mixed tuple."""


_signatures: dict[Any, Any] = {}


class _Remembering:
    """Numba's typing context, but each kind of call, such as `int + float`, is worked out once."""

    def __init__(self, context: Any, counts_references: bool) -> None:
        self.context, self.counts_references = context, counts_references

    def __getattr__(self, name: str) -> Any:
        return getattr(self.context, name)

    def resolve_function_type(self, function: Any, args: Any, kws: Any) -> Any:
        call = (self.counts_references, function, tuple(args), tuple(dict(kws).items()))
        if call not in _signatures:
            _signatures[call] = self.context.resolve_function_type(function, args, kws)
        return _signatures[call]


class _Library(JITCodeLibrary):
    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout
        for function in module.functions:
            if not function.is_declaration:
                manager, builder = self._codegen._function_pass_manager()
                manager.run(function, builder)


class _HelperLibrary(_Library):
    """Code that can be linked into other code, but not called."""

    codegen = SimpleNamespace(set_env=lambda name, environment: None)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        return 0


class _KernelLibrary(_Library):
    def _optimize_final_module(self) -> None:
        """Most loops are short, so copies of their bodies would only be more to compile."""
        options = binding.create_pipeline_tuning_options(speed_level=3)
        options.loop_vectorization, options.slp_vectorization = True, False
        options.loop_interleaving = options.loop_unrolling = False
        builder = binding.create_pass_builder(self._codegen._tm, options)
        manager = builder.getModulePassManager()
        manager.add_refprune_pass()
        manager.run(self._final_module, builder)


class _Lean(Compiler):
    library: type[_Library]

    def define_pipelines(self) -> Any:
        (manager,) = super().define_pipelines()  # type: ignore[no-untyped-call]
        manager.passes = [entry for entry in manager.passes if entry[0] not in _NEEDLESS]
        state = self.state
        state.typingctx = _Remembering(state.typingctx, state.flags.nrt)
        state.library = self.library(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        return [manager]


class HelperPipeline(_Lean):
    library = _HelperLibrary


class KernelPipeline(_Lean):
    library = _KernelLibrary

    def compile_extra(self, func: Any) -> Any:
        """Compiling makes millions of objects that all stay in use, so none are collected."""
        was_collecting = gc.isenabled()
        gc.disable()
        try:
            with sidelines.get(func, nullcontext)():
                return super().compile_extra(func)  # type: ignore[no-untyped-call]
        finally:
            if was_collecting:
                gc.enable()

    # Python maps and unmaps a piece of its frame stack whenever calls cross that piece's end, which
    # deep in the compiler is a sixth of the time. So large a frame gets a piece with room for all.
    compile_extra.__code__ = compile_extra.__code__.replace(co_stacksize=2**16 + 1)
