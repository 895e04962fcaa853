"""A numba type for LANES float32 values, on which each operator is one vector instruction.

Numba vectorises only innermost loops, and only where it can rule out aliasing. A kernel that computes with
this type needs neither. Numba's cache misses an edit to this file: delete the callers' __pycache__ after one.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numba.np.arrayobj import populate_array
from numpy.typing import NDArray

LANES = 32
VECTOR_BYTES = 4 * LANES
# A numba array whose elements are vectors. It exists only inside kernels.
type Vectors = Any
Singles = NDArray[np.float32]

# Untyped, because callers omit the typing context that is the first parameter of each.
_intrinsic: Any = intrinsic
_LLVM_VECTOR = ir.VectorType(ir.FloatType(), LANES)


class _VectorType(types.Type):
    pass


_VECTOR = _VectorType("float32_vector")
register_model(_VectorType)(
    lambda manager, numba_type: models.PrimitiveModel(manager, numba_type, _LLVM_VECTOR)
)


def _emit_broadcast(context: Any, builder: Any, value: Any, numba_type: Any) -> Any:
    if numba_type == _VECTOR:
        return value
    scalar = context.cast(builder, value, numba_type, types.float32)
    first = builder.insert_element(_LLVM_VECTOR(None), scalar, cgutils.int32_t(0))
    return builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, LANES)(None))


def _define_operator(function: Callable, generate: Callable[..., Any]) -> None:
    """Define a binary `function` for two vectors, or for a vector and a number."""

    def infer_type(left: Any, right: Any) -> Any:
        is_numeric = all(isinstance(numba_type, _VectorType | types.Number) for numba_type in (left, right))
        return _VECTOR if is_numeric and _VECTOR in (left, right) else None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values, signature.args, strict=True)
        return generate(builder, *(_emit_broadcast(context, builder, *pair) for pair in pairs))

    type_callable(function)(lambda context: infer_type)
    for numba_types in ((_VectorType, _VectorType), (_VectorType, types.Number), (types.Number, _VectorType)):
        lower_builtin(function, *numba_types)(lower)


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    for _prefix in ("", "i"):
        _define_operator(
            getattr(operator, _prefix + _name),
            lambda builder, *pair, name=_instruction: getattr(builder, name)(*pair, flags=["contract"]),
        )
_define_operator(max, lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))


@_intrinsic
def broadcast(_: Any, number: Any) -> Any:
    """Return a vector with `number` in every lane."""
    return _VECTOR(number), lambda context, builder, _, values: _emit_broadcast(
        context, builder, values[0], number
    )


@_intrinsic
def sqrt(_: Any, vector: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        function_type = ir.FunctionType(_LLVM_VECTOR, [_LLVM_VECTOR])
        return builder.call(
            cgutils.get_or_insert_function(builder.module, function_type, f"llvm.sqrt.v{LANES}f32"), values
        )

    return _VECTOR(_VECTOR), lower


@_intrinsic
def view_vectors(_: Any, array: Any) -> Any:
    """View a C-contiguous float32 `array`, whose last axis is a multiple of LANES long, as vectors."""
    if (array.dtype, array.layout) != (types.float32, "C"):
        return None
    viewed = types.Array(_VECTOR, array.ndim, "C", aligned=False)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        source, result = (
            context.make_array(array)(context, builder, *values),
            context.make_array(viewed)(context, builder),
        )
        *shape, length = cgutils.unpack_tuple(builder, source.shape)
        populate_array(
            result,
            builder.bitcast(source.data, result.data.type),
            [*shape, builder.udiv(length, length.type(LANES))],
            [*cgutils.unpack_tuple(builder, source.strides)[:-1], length.type(VECTOR_BYTES)],
            VECTOR_BYTES,
            source.meminfo,
        )
        context.nrt.incref(builder, array, *values)
        return result._getvalue()

    return viewed(array), lower


@njit(inline="always")
def allocate_vectors(row_count: int, column_count: int) -> Vectors:
    """Return a matrix of zero vectors, none of which straddles two cache lines."""
    size = row_count * column_count * LANES
    buffer = np.zeros(size + LANES, np.float32)
    start = -np.int64(buffer.ctypes.data) % VECTOR_BYTES // 4
    return view_vectors(buffer[start : start + size].reshape(row_count, column_count * LANES))
