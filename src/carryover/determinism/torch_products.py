"""torch's large matrix products, done by our kernel.

MKL gives the same bytes on every CPU only on its slowest code path, at a fifth of this speed.
"""

import warnings
from functools import cache
from typing import Any

LEAST_PRODUCTS = 200_000
"""With fewer multiplications, the call into Python would cost more than it saves."""


@cache
def replace_products(torch: Any) -> object:
    def is_worth_it(left: Any, right: Any) -> bool:
        return bool(
            left.dtype == right.dtype == torch.float32
            and left.ndim == right.ndim == 2
            and left.shape[1] == right.shape[0]
            and left.numel() * right.shape[1] >= LEAST_PRODUCTS
        )

    # The variants that take `out` are still torch's own.
    def mm(left: Any, right: Any) -> Any:
        if is_worth_it(left, right):
            return torch.from_numpy(_product(left, right, right.new_zeros(right.shape[1])))
        return torch.mm(left, right, out=left.new_empty(0))

    def addmm(bias: Any, left: Any, right: Any, **scales: Any) -> Any:
        is_plain = bias.shape == right.shape[1:] and bias.dtype == right.dtype and not scales
        if is_plain and is_worth_it(left, right):
            return torch.from_numpy(_product(left, right, bias))
        return torch.addmm(bias, left, right, **scales, out=left.new_empty(0))

    library = torch.library.Library("aten", "IMPL")
    with warnings.catch_warnings(action="ignore"):
        library.impl("mm", mm, "CPU")
        library.impl("addmm", addmm, "CPU")
    # The cache keeps the library alive, and with it these kernels.
    return library


def _product(left: Any, right: Any, bias: Any) -> Any:
    import numpy as np

    from carryover.kernels.layers import linear, transposed

    def stack(tensor: Any) -> Any:
        matrix = tensor.numpy(force=True)
        if matrix.flags.f_contiguous and not matrix.flags.c_contiguous:
            return transposed(matrix.T)
        return np.ascontiguousarray(matrix)[None]

    return linear(stack(left), stack(right), np.array(bias.numpy(force=True), ndmin=3))[0]
