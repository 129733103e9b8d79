"""The compiled forms of `memory.py`'s functions. Importing this makes them known to Numba."""

from __future__ import annotations

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

from rulelearn.engine.memory import byte_at, number_at, prefetch

type_callable(prefetch)(lambda context: lambda array, index: types.none)
type_callable(number_at)(lambda context: lambda address, index: types.float64)
type_callable(byte_at)(lambda context: lambda address, index: types.int8)


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    index = context.cast(builder, args[1], signature.args[1], types.intp)
    if isinstance(signature.args[0], types.Integer):
        entry = ir.IntType(8) if signature.return_type == types.int8 else ir.DoubleType()
        return builder.gep(builder.inttoptr(args[0], entry.as_pointer()), [index])
    array = context.make_array(signature.args[0])(context, builder, args[0])
    offset = builder.mul(index, builder.extract_value(array.strides, 0))
    return builder.gep(builder.bitcast(array.data, cgutils.voidptr_t), [offset])


def _prefetch(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    address = builder.bitcast(_address(context, builder, signature, args), cgutils.voidptr_t)
    to_read, to_keep, is_data = map(cgutils.int32_t, (0, 3, 1))
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    builder.call(function, [address, to_read, to_keep, is_data])
    return context.get_dummy_value()


def _load(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.load(_address(context, builder, signature, args))


lower_builtin(prefetch, types.Any, types.Integer)(_prefetch)
lower_builtin(number_at, types.Integer, types.Integer)(_load)
lower_builtin(byte_at, types.Integer, types.Integer)(_load)
