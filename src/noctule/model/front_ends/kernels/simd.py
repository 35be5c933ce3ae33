"""A SIMD vector type for Numba, so that kernels need not hope to be vectorised.

A vector holds `LANES` float32 values and takes the usual operators, with vectors or scalars.
Comparisons give 1 or 0 in each lane. A complex vector is twice as long: real parts, then imaginary.
LLVM splits both to suit the processor, be it AVX-512, AVX2, SSE or NEON.
"""

import operator
from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from noctule.model.front_ends.kernels.constants import LANES

Vector = Any
"""For annotations: vectors exist only in compiled code."""

intrinsic: Callable[[Any], Callable[..., Any]] = numba.extending.intrinsic

_FLOAT, _INT = ir.FloatType(), ir.IntType(32)


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile for other kernels to call: no reference counts, no exception on division by zero."""
    options: Any = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
    return numba.njit(function, error_model="numpy", **options)


class _VectorType(types.Type):
    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(f"Vector{width}")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: _VectorType) -> None:
        super().__init__(manager, vector, ir.VectorType(_FLOAT, vector.width))


_REAL, _COMPLEX = _VectorType(LANES), _VectorType(2 * LANES)


def call(builder: Any, name: str, returns: Any, *arguments: Any) -> Any:
    """Emit a call to a function of LLVM's, or of the running process."""
    signature = ir.FunctionType(returns, [each.type for each in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def _shuffle(builder: Any, first: Any, second: Any, lanes: Any) -> Any:
    mask = ir.Constant(ir.VectorType(_INT, len(lanes)), list(lanes))
    return builder.shuffle_vector(first, second, mask)


def _constant(value: float, element: Any = _FLOAT) -> Any:
    return ir.Constant(ir.VectorType(element, LANES), [value] * LANES)


def _lanewise(
    function: Callable[..., Any], emit: Callable[..., Any], arity: int = 2, result: Any = None
) -> Callable[..., Any]:
    """Let kernels call ``function`` on vectors. Scalars among its arguments fill every lane."""

    def typer(*given: Any) -> Any:
        vector = next((each for each in given if isinstance(each, _VectorType)), None)
        return vector and (result or vector)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        width = max(getattr(each, "width", 0) for each in signature.args)
        vectors = []
        for value, kind in zip(values, signature.args, strict=True):
            if not isinstance(kind, _VectorType):
                scalar = context.cast(builder, value, kind, types.float32)
                value = builder.insert_element(_constant(0.0), scalar, _INT(0))
                value = _shuffle(builder, value, value, [0] * width)
            vectors.append(value)
        return emit(builder, *vectors)

    typers = (lambda a: typer(a), lambda a, b: typer(a, b), lambda a, b, c: typer(a, b, c))
    type_callable(function)(lambda _: typers[arity - 1])
    for place in range(arity):
        before, after = [types.Number] * place, [types.Any] * (arity - place - 1)
        lower_builtin(function, *before, _VectorType, *after)(lower)
    return function


def _operation(arity: int, result: Any = None) -> Callable[..., Callable[..., Any]]:
    """Turn a function that emits LLVM for its vector arguments into one that kernels call."""
    return lambda emit: _lanewise(emit, emit, arity, result)


def _arithmetic(name: str) -> Callable[..., Any]:
    # "contract" lets a product and a sum fuse into one instruction.
    return lambda builder, a, b: getattr(builder, name)(a, b, flags=("contract",))


def _comparison(sign: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.uitofp(builder.fcmp_ordered(sign, a, b), a.type)


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _lanewise(getattr(operator, _name), _arithmetic(_instruction))
    _lanewise(getattr(operator, f"i{_name}"), _arithmetic(_instruction))
_lanewise(operator.neg, lambda builder, a: builder.fneg(a), 1)
_lanewise(operator.lt, _comparison("<"))
_lanewise(operator.gt, _comparison(">"))


@_operation(3)
def where(builder: Any, condition: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered("!=", condition, _constant(0.0)), a, b)


def _greater(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


maximum = _operation(2)(_greater)


@_operation(2)
def minimum(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), a, b)


@_operation(1)
def sqrt(builder: Any, a: Any) -> Any:
    return call(builder, f"llvm.sqrt.v{LANES}f32", a.type, a)


def _fold(builder: Any, combine: Callable[..., Any], a: Any) -> Any:
    while half := a.type.count // 2:
        low, high = (_shuffle(builder, a, a, range(at, at + half)) for at in (0, half))
        a = combine(builder, low, high)
    return builder.extract_element(a, _INT(0))


@_operation(1, types.float32)
def lane_sum(builder: Any, a: Any) -> Any:
    return _fold(builder, _arithmetic("fadd"), a)


@_operation(1, types.float32)
def lane_max(builder: Any, a: Any) -> Any:
    return _fold(builder, _greater, a)


@_operation(1, _REAL)
def real(builder: Any, z: Any) -> Any:
    return _shuffle(builder, z, z, range(LANES))


@_operation(1, _REAL)
def imag(builder: Any, z: Any) -> Any:
    return _shuffle(builder, z, z, range(LANES, 2 * LANES))


@_operation(2, _COMPLEX)
def as_complex(builder: Any, real_part: Any, imaginary_part: Any) -> Any:
    return _shuffle(builder, real_part, imaginary_part, range(2 * LANES))


@_operation(1, types.UniTuple(_REAL, 2))
def _split_exponent(builder: Any, a: Any) -> Any:
    """m and e, where a = m * 2**e and m lies between the square roots of a half and of two."""
    bits, shift = builder.bitcast(a, ir.VectorType(_INT, LANES)), _constant(23, _INT)
    exponent = builder.ashr(builder.sub(bits, _constant(0x3F3504F3, _INT)), shift)
    mantissa = builder.bitcast(builder.sub(bits, builder.shl(exponent, shift)), a.type)
    return cgutils.pack_array(builder, [mantissa, builder.sitofp(exponent, a.type)])


@kernel
def log(a: Vector) -> Vector:
    """The natural logarithm of positive numbers, from the series for atanh."""
    mantissa, exponent = _split_exponent(a)
    s = (mantissa - 1) / (mantissa + 1)
    t = s * s
    return s * (2 + t * (2 / 3 + t * (2 / 5 + t * (2 / 7)))) + exponent * 0.6931471805599453


def _pointer(context: Any, builder: Any, kind: Any, array: Any, at: Any, width: int) -> Any:
    first = builder.gep(context.make_array(kind)(context, builder, array).data, [at])
    vector = ir.VectorType(context.get_data_type(kind.dtype), width)
    return builder.bitcast(first, vector.as_pointer())


def _loader(vector: _VectorType) -> Callable[..., Any]:
    def typer(_: Any, array: Any, at: Any) -> Any:
        def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
            return builder.load(_pointer(context, builder, array, *values, vector.width), align=4)  # type: ignore[call-arg]

        return vector(array, types.int64), emit

    return intrinsic(typer)


load, load_complex = _loader(_REAL), _loader(_COMPLEX)
"""``load(array, at)`` is the vector that begins at ``array.flat[at]``."""


@intrinsic
def store(_: Any, array: Any, at: Any, vector: Any) -> Any:
    """Write a vector from ``array.flat[at]`` on."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        pointer = _pointer(context, builder, array, values[0], values[1], vector.width)
        builder.store(values[2], pointer, align=4)

    return types.void(array, types.int64, vector), emit


@intrinsic
def prefetch(_: Any, array: Any, at: Any) -> Any:
    """Start fetching ``array.flat[at]`` into the processor's cache. Any ``at`` is harmless."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        address = builder.bitcast(_pointer(context, builder, array, *values, 1), cgutils.voidptr_t)  # type: ignore[call-arg]
        call(builder, "llvm.prefetch.p0", ir.VoidType(), address, _INT(0), _INT(2), _INT(1))

    return types.void(array, types.int64), emit


@intrinsic
def full(_: Any, value: Any) -> Any:
    """A vector with one value in every lane."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        first = builder.insert_element(_constant(0.0), values[0], _INT(0))
        return _shuffle(builder, first, first, [0] * LANES)

    return _REAL(types.float32), emit


@intrinsic
def transpose(
    _: Any, source: Any, starts: Any, offset: Any, gain: Any, target: Any, at: Any, stride: Any
) -> Any:
    """Copy a square tile of int16 or float32, turning its rows into columns.

    Row i begins at ``source.flat[starts[i] + offset]`` and is multiplied by the vector ``gain``.
    Column j is written from ``target.flat[at + j * stride]`` on.
    """

    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        given, firsts, offset, gain, result, at, stride = values
        firsts = context.make_array(starts)(context, builder, firsts).data
        rows = []
        for lane in range(LANES):
            first = builder.add(builder.load(builder.gep(firsts, [_INT(lane)])), offset)
            row = builder.load(_pointer(context, builder, source, given, first, LANES), align=1)
            row = row if source.dtype == types.float32 else builder.sitofp(row, gain.type)
            rows.append(builder.fmul(row, gain))
        # Swap the off-diagonal blocks of the tile, then of its quarters, and so on.
        for side in (LANES >> step for step in range(1, LANES.bit_length())):
            upper = [j + LANES - side if j & side else j for j in range(LANES)]
            for i in (i for i in range(LANES) if not i & side):
                pair = rows[i], rows[i + side]
                rows[i] = _shuffle(builder, *pair, upper)
                rows[i + side] = _shuffle(builder, *pair, [j + side for j in upper])
        for column in rows:
            builder.store(column, _pointer(context, builder, target, result, at, LANES), align=4)
            at = builder.add(at, stride)

    index = types.int64
    return types.void(source, starts, index, gain, target, index, index), emit
