"""A SIMD vector type for numba, since its loop vectoriser cannot keep a tile of sums in registers.

`LANES` floats fill two hardware registers. LLVM lowers the same few operations for any processor.
numba's disk cache watches only the text of a kernel's own file: delete this folder's `__pycache__` after a change here.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic, models, register_model

_FEATURES = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
LANES = 32 if "+avx512f" in _FEATURES else 16 if "+avx" in _FEATURES else 8
_HAS_VNNI = ("+avx512vnni" if LANES == 32 else "+avxvnni") in _FEATURES
# How many dimensions `accumulate` multiplies in each lane: four bytes where the processor can, else a float.
DEPTH = 4 if _HAS_VNNI or ("+avx512bw" if LANES == 32 else "+avx2") in _FEATURES else 1
LARGEST_SIGNED_BYTE = 127 if _HAS_VNNI else 63  # without VNNI, two products must fit 16 bits
# The products of a lane's first two bytes must add up to no more than this, and so must those of its last two. Without
# VNNI each pair has its own sum of 16 bits, which halves the multiplications. On the way, sums may wrap around.
LARGEST_SUM = 2**30 - 1 if _HAS_VNNI else 2**15 - 1

_INT = ir.IntType(32)
_VECTOR, _INTEGERS = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(_INT, LANES)
_BYTES, _SHORTS = ir.VectorType(ir.IntType(8), 2 * LANES), ir.VectorType(ir.IntType(16), LANES)  # of one register


class _Lanes(types.Type):  # type: ignore[misc]
    """numba's name for a `_VECTOR`."""


_lanes = _Lanes("Lanes")
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))
_operation: Callable[[Callable[..., Any]], Callable[..., Any]] = intrinsic


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    return builder.gep(data, [values[1]])


def _spread(builder: Any, scalar: Any) -> Any:
    first = builder.insert_element(_VECTOR(ir.Undefined), scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))


@_operation
def load(_: Any, array: Any, offset: Any) -> Any:
    """`LANES` floats of a contiguous array, from a flat offset."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _address(context, builder, signature, values)
        return builder.load(builder.bitcast(address, _VECTOR.as_pointer()), align=4)

    return _lanes(array, types.intp), emit


@_operation
def store(_: Any, array: Any, offset: Any, vector: Any) -> Any:
    """The reverse of `load`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _address(context, builder, signature, values)
        # Without the fence, a choice between the old value and a new one becomes a masked store, which is slow on AMD.
        vector = _call(builder, f"llvm.arithmetic.fence.v{LANES}f32", _VECTOR, values[2:])
        builder.store(vector, builder.bitcast(address, _VECTOR.as_pointer()), align=4)

    return types.void(array, types.intp, _lanes), emit


@_operation
def broadcast(_: Any, array: Any, offset: Any) -> Any:
    """The float at a flat offset, in every lane."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _spread(builder, builder.load(_address(context, builder, signature, values)))

    return _lanes(array, types.intp), emit


@_operation
def fill(_: Any, number: Any) -> Any:
    """A number, in every lane."""
    return _lanes(types.float32), lambda _c, builder, _s, values: _spread(builder, values[0])


def _call(builder: Any, name: str, result: Any, values: Any) -> Any:
    kind = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)


def _multiply_add(_c: Any, builder: Any, _s: Any, values: Any) -> Any:
    return _call(builder, f"llvm.fmuladd.v{LANES}f32", _VECTOR, values)


def _pick(builder: Any, first: Any, second: Any, places: range) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(_INT, len(places))(list(places)))


def _add_byte_products(builder: Any, unsigned: Any, signed: Any, sums: Any) -> Any:
    if _HAS_VNNI:
        return _call(builder, f"llvm.x86.avx512.vpdpbusd.{16 * LANES}", sums.type, [sums, unsigned, signed])
    name = "llvm.x86.avx512.pmaddubs.w.512" if LANES == 32 else "llvm.x86.avx2.pmadd.ub.sw"
    pairs = _call(builder, name, _SHORTS, [builder.bitcast(one, _BYTES) for one in (unsigned, signed)])
    return builder.bitcast(builder.add(builder.bitcast(sums, _SHORTS), pairs), sums.type)


def _add_pairs(builder: Any, sums: Any) -> Any:
    name = "llvm.x86.avx512.pmaddw.d.512" if LANES == 32 else "llvm.x86.avx2.pmadd.wd"
    return _call(builder, name, sums.type, [builder.bitcast(sums, _SHORTS), _SHORTS([1] * LANES)])


def _by_register(operation: Callable[..., Any], builder: Any, values: Any) -> Any:
    """An operation on the bits of single registers, for both of them."""
    integers = [builder.bitcast(value, _INTEGERS) for value in values]
    first, second = (
        operation(builder, *(_pick(builder, value, value, places) for value in integers))
        for places in (range(LANES // 2), range(LANES // 2, LANES))
    )
    return builder.bitcast(_pick(builder, first, second, range(LANES)), _VECTOR)


@_operation
def multiply_add(_: Any, a: Any, b: Any, c: Any) -> Any:
    """`a * b + c`."""
    return _lanes(_lanes, _lanes, _lanes), _multiply_add


@_operation
def accumulate(_: Any, a: Any, b: Any, sums: Any) -> Any:
    """As `multiply_add`. At a `DEPTH` of 4, lanes hold unsigned bytes in `a`, signed in `b`, ints in `sums`."""

    def emit(_c: Any, builder: Any, _s: Any, values: Any) -> Any:
        return _by_register(_add_byte_products, builder, values)

    return _lanes(_lanes, _lanes, _lanes), _multiply_add if DEPTH == 1 else emit


@_operation
def accumulated(_: Any, sums: Any) -> Any:
    """The sums of `accumulate`, as floats."""

    def emit(_c: Any, builder: Any, _s: Any, values: Any) -> Any:
        if DEPTH == 1:
            return values[0]
        whole = values[0] if _HAS_VNNI else _by_register(_add_pairs, builder, values)
        return builder.sitofp(builder.bitcast(whole, _INTEGERS), _VECTOR)

    return _lanes(_lanes), emit


@_operation
def multiply(_: Any, a: Any, b: Any) -> Any:
    return _lanes(_lanes, _lanes), lambda _c, builder, _s, values: builder.fmul(*values)


@_operation
def add(_: Any, a: Any, b: Any) -> Any:
    return _lanes(_lanes, _lanes), lambda _c, builder, _s, values: builder.fadd(*values)


@_operation
def subtract(_: Any, a: Any, b: Any) -> Any:
    return _lanes(_lanes, _lanes), lambda _c, builder, _s, values: builder.fsub(*values)


@_operation
def divide(_: Any, a: Any, b: Any) -> Any:
    return _lanes(_lanes, _lanes), lambda _c, builder, _s, values: builder.fdiv(*values)


@_operation
def root(_: Any, a: Any) -> Any:
    return _lanes(_lanes), lambda _c, builder, _s, values: _call(builder, f"llvm.sqrt.v{LANES}f32", _VECTOR, values)


@_operation
def shift_in_byte(_: Any, cells: Any, source: Any) -> Any:
    """On the bits of each lane: `cells >> 8 | source << 24`."""

    def emit(_c: Any, builder: Any, _s: Any, values: Any) -> Any:
        old, new = (builder.bitcast(value, _INTEGERS) for value in values)
        moved = builder.lshr(old, _INTEGERS([8] * LANES)), builder.shl(new, _INTEGERS([24] * LANES))
        return builder.bitcast(builder.or_(*moved), _VECTOR)

    return _lanes(_lanes, _lanes), emit


@_operation
def total(_: Any, vector: Any) -> Any:
    """The sum of the lanes."""

    def emit(_c: Any, builder: Any, _s: Any, values: Any) -> Any:
        sums, count = values[0], LANES
        while (count := count // 2) > 0:
            sums = builder.fadd(*(_pick(builder, sums, sums, range(at, at + count)) for at in (0, count)))
        return builder.extract_element(sums, _INT(0))

    return types.float32(_lanes), emit


@_operation
def where_less(_: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """`np.where(a < b, then, otherwise)`."""

    def emit(_c: Any, builder: Any, _s: Any, values: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", *values[:2]), *values[2:])

    return _lanes(_lanes, _lanes, _lanes, _lanes), emit


@_operation
def lanes_at_most(_: Any, a: Any, b: Any) -> Any:
    """A bit for each lane in which `a <= b`."""

    def emit(_c: Any, builder: Any, _s: Any, values: Any) -> Any:
        return builder.zext(builder.bitcast(builder.fcmp_ordered("<=", *values), ir.IntType(LANES)), ir.IntType(64))

    return types.int64(_lanes, _lanes), emit


@_operation
def lowest_bit(_: Any, bits: Any) -> Any:
    return types.int64(types.int64), lambda _c, builder, _s, values: builder.cttz(values[0], ir.IntType(1)(1))
