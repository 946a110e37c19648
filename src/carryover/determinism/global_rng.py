"""The global generators of `random`, `numpy.random` and torch, which only users' code draws on."""

import random
import sys
from typing import Any

import numpy as np
from wrapt import register_post_import_hook


def seed_globals(seed: int) -> None:
    """Seeds `random` and NumPy now, and torch when it is imported, which takes seconds."""
    random.seed(seed)
    np.random.seed(seed)
    register_post_import_hook(lambda torch: torch.manual_seed(seed), "torch")


def global_state() -> dict[str, Any]:
    kind, words, *rest = np.random.get_state()
    state = {"random": random.getstate(), "numpy": (kind, np.array(words).tobytes().hex(), *rest)}
    if torch := sys.modules.get("torch"):
        state["torch"] = torch.get_rng_state().numpy().tobytes().hex()
    return state


def set_global_state(state: dict[str, Any]) -> None:
    version, words, spare_normal = state["random"]
    random.setstate((version, tuple(words), spare_normal))
    kind, words, *rest = state["numpy"]
    numpy_state: Any = (kind, np.frombuffer(bytes.fromhex(words), np.uint32), *rest)
    np.random.set_state(numpy_state)
    if "torch" in state:
        import torch

        torch.set_rng_state(torch.frombuffer(bytearray.fromhex(state["torch"]), dtype=torch.uint8))
