"""The compiled forms of `memory.py`'s functions. Importing this makes them known to Numba."""

from __future__ import annotations

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

from rulelearn.engine.memory import number_at, prefetch

type_callable(prefetch)(lambda context: lambda array, index: types.none)
type_callable(number_at)(lambda context: lambda address, index: types.float64)


def _prefetch(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, args[0])
    index = context.cast(builder, args[1], signature.args[1], types.intp)
    offset = builder.mul(index, builder.extract_value(array.strides, 0))
    address = builder.gep(builder.bitcast(array.data, cgutils.voidptr_t), [offset])
    to_read, to_keep, is_data = map(cgutils.int32_t, (0, 3, 1))
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    builder.call(function, [address, to_read, to_keep, is_data])
    return context.get_dummy_value()


def _number_at(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    numbers = builder.inttoptr(args[0], ir.DoubleType().as_pointer())
    index = context.cast(builder, args[1], signature.args[1], types.intp)
    return builder.load(builder.gep(numbers, [index]))


lower_builtin(prefetch, types.Array, types.Integer)(_prefetch)
lower_builtin(number_at, types.Integer, types.Integer)(_number_at)
