"""The actor in a zip that Stable-Baselines3 saved, for PPO, A2C, SAC, TD3 or DDPG.

Its `data` entry is JSON, with pickles inside that are never decoded. Their readable twins tell
the activation. torch reads `policy.pth` with `weights_only`, which admits tensors alone.
"""

import io
import json
import zipfile
from pathlib import Path
from typing import Any, Literal

from carryover.arrays import Array
from carryover.errors import InputError
from carryover.learners.policy import Policy
from carryover.study.spreadsheet import MAX_BYTES

_ACTORS = {
    "on-policy": ("mlp_extractor.policy_net.", "action_net."),
    "off-policy": ("actor.latent_pi.", "actor.mu."),
}
_ACTIVATIONS: dict[str, Literal["tanh", "relu"]] = {"Tanh": "tanh", "ReLU": "relu"}
_REMEDY = "Export its deterministic policy to ONNX, and name that"


def read_sb3(path: Path, low: Array, high: Array) -> Policy:
    data, weights = _contents(path)
    is_on_policy = "action_net.weight" in weights
    starts = _ACTORS["on-policy" if is_on_policy else "off-policy"]
    names = [name for start in starts for name in weights if name.startswith(start)]
    layers: list[Any] = [
        (weights[name], weights.get(name.replace(".weight", ".bias")))
        for name in names
        if name.endswith(".weight")
    ]
    options = data.get("policy_kwargs") or {}
    extras = [name for name in weights if "features_extractor" in name or "lstm" in name]
    is_plain = layers and all(weight.ndim == 2 and bias is not None for weight, bias in layers)
    if not is_plain or extras or "features_extractor_class" in options:
        raise InputError(f"{path} holds no plain MlpPolicy of PPO, SAC or TD3. {_REMEDY}")
    if data.get("use_sde") and not is_on_policy:
        raise InputError(f"{path} was trained with `use_sde`, which clips its mean. {_REMEDY}")
    written = str(options.get("activation_fn", "Tanh" if is_on_policy else "ReLU"))
    if (activation := written.strip("'>").rpartition(".")[2]) not in _ACTIVATIONS:
        raise InputError(f"{path} has the activation {activation}, not Tanh or ReLU. {_REMEDY}")
    squash = not is_on_policy or bool(options.get("squash_output"))
    return Policy(layers, low, high, _ACTIVATIONS[activation], squash)


def _contents(path: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    import torch

    # zipfile, json and torch raise many kinds of error on a file that is not what it should be.
    try:
        with zipfile.ZipFile(path) as archive:
            if max(archive.getinfo(name).file_size for name in ("data", "policy.pth")) > MAX_BYTES:
                raise ValueError(f"it unpacks past the limit of {MAX_BYTES // 10**6} MB")
            data, stored = dict(json.loads(archive.read("data"))), archive.read("policy.pth")
    except Exception as error:
        raise InputError(f"{path} is no model of Stable-Baselines3: {error}") from None
    try:
        tensors = torch.load(io.BytesIO(stored), map_location="cpu", weights_only=True)
        return data, {name: tensor.float().numpy() for name, tensor in tensors.items()}
    except Exception:
        raise InputError(
            f"the policy.pth in {path} is damaged or holds more than tensors, and carryover runs "
            "no code from a file. Save the model again with `model.save`"
        ) from None
