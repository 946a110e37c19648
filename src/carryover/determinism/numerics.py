"""The same arithmetic on every x86-64 Linux machine with AVX2, and a probe that tells if it holds.

Libraries choose their kernels by CPU, and kernels round differently. One differing bit becomes
another learning curve, so carryover's processes make them all choose the AVX2 ones.
"""

import ctypes
import math
import os
import platform
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

from wrapt import register_post_import_hook

from carryover.determinism.torch_products import replace_products
from carryover.hashing import digest

_THREADS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
_KERNELS = {
    "OPENBLAS_CORETYPE": "Haswell",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4,AVX512_ICL,AVX512_SPR",
    "ATEN_CPU_CAPABILITY": "avx2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    # The only fixed code path that MKL honours on AMD.
    "MKL_CBWR": "COMPATIBLE",
}


def pin_numerics() -> None:
    """Makes NumPy and torch compute alike on every CPU. Call it before importing either."""
    os.environ.update(dict.fromkeys(_THREADS, "1"))
    if has_avx2():
        os.environ.pop("NPY_ENABLE_CPU_FEATURES", None)
        os.environ.update(_KERNELS)
        register_post_import_hook(_use_portable_kernels, "torch")
        register_post_import_hook(replace_products, "torch")
    else:
        # A cluster's node inherits the settings of the machine that submitted its job.
        for name in (name for name, value in _KERNELS.items() if os.environ.get(name) == value):
            del os.environ[name]
    # Once it has freed a block this large, glibc stops returning smaller ones to the system after
    # each use, which costs PPO's update a third of its time.
    bytes(2**24)


def unpinned_environment() -> dict[str, str]:
    """Returns variables for a one-thread child process whose libraries choose their kernels."""
    return {name: value for name, value in os.environ.items() if name not in _KERNELS}


def has_avx2() -> bool:
    if (sys.platform, platform.machine()) != ("linux", "x86_64"):
        return False
    # glibc 2.33 and later ask the CPU itself. Under an emulator, /proc describes the host.
    if leaf := getattr(ctypes.CDLL(None), "__x86_get_cpuid_feature_leaf", None):
        leaf.restype = ctypes.POINTER(ctypes.c_uint * 8)
        usable_in_ebx_of_leaf_7 = leaf(1).contents[5]
        return bool(usable_in_ebx_of_leaf_7 & 1 << 5)
    return "avx2" in Path("/proc/cpuinfo").read_text().split()


@cache
def _use_portable_kernels(torch: Any) -> object:
    """Replaces torch's functions whose results differ between CPU makers by NumPy's.

    Among them is the square root, which Adam calls.
    """
    import numpy as np

    def apply(function: Any, tensor: Any, *, out: Any = None) -> Any:
        kind = torch.result_type(tensor, 1.0)
        values = tensor.detach().to(torch.promote_types(kind, torch.float32)).resolve_conj()
        with np.errstate(all="ignore"):
            result = torch.from_numpy(np.asarray(function(values.numpy()))).to(kind)
        return result if out is None else out.resize_as_(result).copy_(result)

    def power(tensor: Any, exponent: float) -> Any:
        if exponent == 0.5:
            return apply(np.sqrt, tensor)
        out = torch.empty_like(tensor, dtype=torch.result_type(tensor, exponent))
        return torch.pow(tensor, exponent, out=out)

    library = torch.library.Library("aten", "IMPL")
    with warnings.catch_warnings(action="ignore"):
        library.impl("pow.Tensor_Scalar", power, "CPU")
        for name in ("sqrt", "log", "log2", "log10", "tan", "asin", "acos", "atan"):
            kernel = partial(apply, getattr(np, name))
            library.impl(name, kernel, "CPU")
            library.impl(f"{name}.out", kernel, "CPU")
            library.impl(f"{name}_", lambda tensor, run=kernel: run(tensor, out=tensor), "CPU")
    # The cache keeps the library alive, and with it these kernels.
    return library


def numerics_probe(libraries: Iterable[str]) -> str:
    """A hash of a fixed computation in each of `libraries`, as in "numpy:1a2b3c mujoco:4d5e6f"."""
    wanted = set(libraries)
    return " ".join(f"{name}:{_probe(name)}" for name in _PROBES if name in wanted)


def probed_libraries(probe: str) -> list[str]:
    return [piece.partition(":")[0] for piece in probe.split()]


def probe_differences(probe: str) -> list[str]:
    """The libraries that compute otherwise here than where `probe` was taken."""
    here = numerics_probe(probed_libraries(probe)).split()
    return probed_libraries(" ".join(piece for piece in probe.split() if piece not in here))


@cache
def _probe(library: str) -> str:
    import numpy as np

    values = _PROBES[library](np.random.default_rng(0))
    return digest(b"".join(np.asarray(value).tobytes() for value in values))[:6]


def _numpy(rng: Any) -> Iterator[Any]:
    import numpy as np

    yield from (rng.gamma(0.7, size=999), rng.standard_normal(999, np.float32), rng.permutation(99))
    yield [f(x) for f in (math.exp, math.log, math.sin, math.cos) for x in rng.uniform(0, 9, 999)]
    for kind in (np.float32, np.float64):
        tall, square = (rng.normal(size=shape).astype(kind) for shape in ((300, 40), (40, 40)))
        yield from (tall @ square, tall.T @ tall, tall @ square[0], tall[:, 0] @ tall[:, 1])
        yield from (f(abs(tall)) for f in (np.tanh, np.exp, np.expm1, np.log, np.log1p, np.var))
        yield from (abs(tall) ** 0.3, np.einsum("ij,ij->i", tall, tall), np.linalg.qr(tall)[0])
        yield from (np.linalg.inv(square), np.linalg.eigvalsh(square), np.linalg.pinv(square))


def _mujoco(rng: Any) -> Iterator[Any]:
    """A second of a chain that tumbles on a floor, with each integrator that the robots use."""
    import mujoco

    link = '<joint axis="0 1 0" range="-60 60" damping=".1"/><geom type="capsule" size=".05 .1"/>'
    for integrator in ("Euler", "RK4"):
        model = mujoco.MjModel.from_xml_string(
            f'<mujoco><option timestep=".005" integrator="{integrator}"/><worldbody>'
            '<geom type="plane" size="9 9 1"/><body pos="0 0 .4"><freejoint/><geom size=".1"/>'
            f'<body pos=".2 0 0">{link}<body pos=".2 0 0">{link}</body></body>'
            "</body></worldbody></mujoco>"
        )
        data = mujoco.MjData(model)
        data.qvel = rng.uniform(-3, 3, model.nv)
        mujoco.mj_step(model, data, nstep=200)
        yield data.qpos


def _scipy(rng: Any) -> Iterator[Any]:
    from scipy.linalg import svd

    yield from svd(rng.normal(size=(300, 30)), full_matrices=False)


def _torch(rng: Any) -> Iterator[Any]:
    import torch

    noise = torch.randn(300, 40, generator=torch.Generator().manual_seed(0))
    product = torch.mm(noise.T, noise, out=torch.empty(0))  # With `out` it is MKL's, not ours.
    yield from (noise, product, noise.softmax(1), noise.sum(0), noise.std())
    yield from (f(noise.abs()) for f in (torch.tanh, torch.exp, torch.log, torch.sqrt))


def _onnxruntime(rng: Any) -> Iterator[Any]:
    """Returns a probe of onnxruntime's arithmetic, whose kernels cannot be pinned."""
    import onnxruntime
    from onnx.parser import parse_model

    model = parse_model(
        '<ir_version: 7, opset_import: ["": 13]> probe (float[300, 300] x) => (float[300, 300] y) '
        "{ a = MatMul(x, x) b = Elu(a) c = Sigmoid(b) d = Erf(c) y = Tanh(d) }"
    )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    yield from session.run(None, {"x": rng.normal(0, 0.2, (300, 300)).astype("float32")})


_PROBES: dict[str, Callable[[Any], Iterator[Any]]] = {
    "numpy": _numpy,
    "mujoco": _mujoco,
    "scipy": _scipy,
    "torch": _torch,
    "onnxruntime": _onnxruntime,
}
LIBRARIES = ("numpy", "mujoco", "scipy", "torch")
"""Those that the ledger's tiny runs compute with."""
