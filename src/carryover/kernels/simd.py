"""The vector instructions that Numba would not choose by itself, written as LLVM code."""

from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from carryover.kernels.compiler import TARGET

HAS_AVX512 = "+avx512f" in TARGET[2].split(",")
LANES = 16 if HAS_AVX512 else 8
DOT_LANES = 16
"""The partial sums of a dot product. They decide its rounding, so every CPU has as many."""

_FLOAT, _INT = ir.FloatType(), ir.IntType(32)


class _Code:
    """Writes the instructions of one intrinsic, on vectors of `lanes` floats."""

    def __init__(self, builder: Any, lanes: int) -> None:
        self.builder, self.lanes, self.vector = builder, lanes, ir.VectorType(_FLOAT, lanes)
        self.zeros = self.vector([0.0] * lanes)

    def call(self, name: str, result: Any, *arguments: Any) -> Any:
        kind = ir.FunctionType(result, [argument.type for argument in arguments])
        function = cgutils.get_or_insert_function(self.builder.module, kind, f"llvm.{name}")
        return self.builder.call(function, arguments)

    def size(self, array: Any, axis: int) -> Any:
        return self.builder.extract_value(array.shape, axis)

    def plus(self, index: Any, offset: int) -> Any:
        return self.builder.add(index, index.type(offset))

    def address(self, array: Any, *indices: Any) -> Any:
        builder = self.builder
        place = builder.bitcast(array.data, ir.IntType(8).as_pointer())
        for index, stride in zip(
            indices, cgutils.unpack_tuple(builder, array.strides), strict=True
        ):
            place = builder.gep(place, [builder.mul(index, stride)])
        return builder.bitcast(place, _FLOAT.as_pointer())

    def shuffle(self, left: Any, right: Any, picks: Sequence[int]) -> Any:
        return self.builder.shuffle_vector(left, right, ir.VectorType(_INT, self.lanes)(picks))

    def broadcast(self, value: Any) -> Any:
        empty = ir.VectorType(value.type, self.lanes)(ir.Undefined)
        first = self.builder.insert_element(empty, value, _INT(0))
        return self.shuffle(first, empty, [0] * self.lanes)

    def mask(self, start: Any, end: Any) -> Any:
        """Which lanes of a vector that begins at `start` lie before `end`."""
        left = self.broadcast(self.builder.trunc(self.builder.sub(end, start), _INT))
        return self.builder.icmp_signed("<", left.type(list(range(self.lanes))), left)

    def load(self, address: Any, mask: Any = None) -> Any:
        place = self.builder.bitcast(address, self.vector.as_pointer())
        if mask is None:
            return self.builder.load(place, align=4)
        name = f"masked.load.v{self.lanes}f32.p0"
        return self.call(name, self.vector, place, _INT(4), mask, self.zeros)

    def store(self, value: Any, address: Any, mask: Any = None) -> None:
        place = self.builder.bitcast(address, self.vector.as_pointer())
        if mask is None:
            self.builder.store(value, place, align=4)
        else:
            name = f"masked.store.v{self.lanes}f32.p0"
            self.call(name, ir.VoidType(), value, place, _INT(4), mask)

    def add_product(self, total: Any, left: Any, right: Any) -> None:
        summed = self.call(
            f"fma.v{self.lanes}f32", self.vector, left, right, self.builder.load(total)
        )
        self.builder.store(summed, total)


def _instructions(write: Callable[..., Any], result: Any = types.void, lanes: int = LANES) -> Any:
    """A function for kernels to call, whose body `write(code, *arguments)` writes."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        arguments = [
            context.make_array(kind)(context, builder, value)
            if isinstance(kind, types.Array)
            else value
            for kind, value in zip(
                signature.args[0], cgutils.unpack_tuple(builder, values[0]), strict=True
            )
        ]
        return write(_Code(builder, lanes), *arguments)

    def typed(context: Any, *arguments: Any) -> Any:
        return result(types.StarArgTuple.from_types(arguments)), generate

    return intrinsic(typed)


def product_tile(rows: int, vectors: int) -> Any:
    """`tile(a, b, start, c, i, j)` sets a block of `c = start + a @ b`, whose corner is (i, j).

    Each element is summed in a register, over k from first to last. `a` may have any strides.
    Rows past the end repeat the last one, and a tile of one vector leaves out columns past the end.
    """

    def write(code: _Code, a: Any, b: Any, start: Any, c: Any, i: Any, j: Any) -> None:
        builder, last = code.builder, code.plus(code.size(a, 0), -1)
        mask = code.mask(j, code.size(b, 1)) if vectors == 1 else None
        lines = [code.call("smin.i64", i.type, code.plus(i, row), last) for row in range(rows)]

        def along(first: Any) -> list[Any]:
            return [builder.gep(first, [_INT(n * code.lanes)]) for n in range(vectors)]

        firsts = [code.load(place, mask) for place in along(code.address(start, j))]
        sums = [[cgutils.alloca_once_value(builder, first) for first in firsts] for _ in lines]
        with cgutils.for_range(builder, code.size(a, 1)) as loop:
            rights = [code.load(place, mask) for place in along(code.address(b, loop.index, j))]
            for line, totals in zip(lines, sums, strict=True):
                left = code.broadcast(builder.load(code.address(a, line, loop.index)))
                for total, right in zip(totals, rights, strict=True):
                    code.add_product(total, left, right)
        for line, totals in zip(lines, sums, strict=True):
            for total, place in zip(totals, along(code.address(c, line, j)), strict=True):
                code.store(builder.load(total), place, mask)

    return _instructions(write)


def _transpose_tile(code: _Code, a: Any, out: Any, i: Any, j: Any) -> None:
    """`out[j:, i:] = a[i:, j:].T` for a square of `LANES`, by interleaving its halves."""
    half = code.lanes // 2
    rows = [code.load(code.address(a, code.plus(i, n), j)) for n in range(code.lanes)]
    zips = [
        [first + n + side for n in range(half) for side in (0, 2 * half)] for first in (0, half)
    ]
    for _ in range(half.bit_length()):
        rows = [code.shuffle(rows[n], rows[n + half], z) for n in range(half) for z in zips]
    for n, row in enumerate(rows):
        code.store(row, code.address(out, code.plus(j, n), i))


def _dot(code: _Code, a: Any, b: Any) -> Any:
    """The dot product of two contiguous vectors."""
    builder, end = code.builder, code.size(a, 0)
    total = cgutils.alloca_once_value(builder, code.zeros)
    with cgutils.for_range_slice(builder, end.type(0), end, end.type(code.lanes)) as (start, _):
        mask = code.mask(start, end)
        code.add_product(total, *(code.load(code.address(each, start), mask) for each in (a, b)))
    name = f"vector.reduce.fadd.v{code.lanes}f32"  # It adds the lanes in order.
    return code.call(name, _FLOAT, _FLOAT(0), builder.load(total))


transpose_tile = _instructions(_transpose_tile)
dot = _instructions(_dot, types.float32, DOT_LANES)
fma = _instructions(lambda code, *abc: code.call("fma.f32", _FLOAT, *abc), types.float32)
"""a * b + c of three float32 numbers, rounded once."""
