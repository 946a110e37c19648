"""exp, log and tanh in float32, within two or three units in the last place.

A C library's versions differ by CPU, and cannot be vectorised.
"""

import math

import numpy as np

from carryover.kernels.compiler import Single, helper
from carryover.kernels.simd import fma

F = np.float32
ZERO, HALF, ONE, TWO = F(0), F(0.5), F(1), F(2)
HALF_LOG_TAU = F(math.log(2 * math.pi) / 2)

_LN2 = F(math.log(2))
_LN2_REST = F(math.log(2) - float(_LN2))
_ROUNDER = F(1.5 * 2**23)
"""Adding this leaves a number's nearest integer in the last bits of the sum."""
_EXP_SERIES = tuple(F(1 / math.factorial(n)) for n in range(6, 0, -1))
_LOG_SERIES = tuple(F(2 / n) for n in (7, 5, 3, 1))
_SQRT_HALF_BITS = int(F(math.sqrt(0.5)).view(np.int32))


@helper
def clip(x: Single, low: Single, high: Single) -> Single:
    """Returns the value clipped to its bounds. NaN stays NaN."""
    x = low if x < low else x
    return high if x > high else x


@helper
def _split_exp(x: Single) -> tuple[Single, Single]:
    """2^k and e^r - 1, where x = k ln 2 + r and r is small."""
    rounded = fma(x, F(1 / math.log(2)), _ROUNDER)
    k = rounded - _ROUNDER
    r = fma(k, -_LN2_REST, fma(k, -_LN2, x))
    series = F(1 / 5040)
    for coefficient in _EXP_SERIES:
        series = fma(series, r, coefficient)
    return np.int32((F(rounded).view(np.int32) + 127) << 23).view(F), series * r


@helper
def exp(x: Single) -> Single:
    power, rest = _split_exp(clip(x, F(-87), F(88)))
    return fma(power, rest, power)


@helper
def tanh(x: Single) -> Single:
    power, rest = _split_exp(clip(TWO * x, F(-20), F(20)))
    expm1 = fma(power, rest, power - ONE)
    return expm1 / (expm1 + TWO)


@helper
def log(x: Single) -> Single:
    """Returns ln x, writing x = 2^k m with m near 1, and ln m = 2 artanh((m - 1) / (m + 1))."""
    bits = F(x).view(np.int32)
    k = np.int32(bits - _SQRT_HALF_BITS) >> 23
    m = np.int32(bits - (k << 23)).view(F)
    s, series = (m - ONE) / (m + ONE), F(2 / 9)
    for coefficient in _LOG_SERIES:
        series = fma(series, s * s, coefficient)
    return fma(F(np.int32(k)), _LN2, series * s)
