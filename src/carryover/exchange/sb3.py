"""The actor in a zip that Stable-Baselines3 saved, as an ONNX model of its `predict`.

The zip's `data` entry is JSON, with pickles inside that are never loaded. Their readable twins
tell the classes and the spaces. torch reads `policy.pth` with `weights_only`, which admits tensors
alone. The original cannot be run, so every class, setting and tensor must be one that is known.
"""

import io
import json
import re
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from onnx import ModelProto

from carryover.arrays import Array
from carryover.errors import InputError
from carryover.exchange.onnx_nodes import Builder
from carryover.inputs.spreadsheet import MAX_BYTES

_MODULES = (
    *(f"stable_baselines3.{name}.policies" for name in ("common", "sac", "td3")),
    "sb3_contrib.tqc.policies",
)
_ACTOR = re.compile(
    r"(mlp_extractor\.policy_net|action_net|actor\.latent_pi|actor\.mu)(\.\d*[02468])?\.(weight|bias)"
)
_FOR_TRAINING = (
    *("critic.", "critic_target.", "actor_target.", "value_net.", "mlp_extractor.value_net."),
    *("log_std", "actor.log_std"),
)
_KNOWN_OPTIONS = {
    *(":type:", ":serialized:", "net_arch", "activation_fn", "squash_output", "clip_mean"),
    *("ortho_init", "log_std_init", "full_std", "use_expln", "use_sde", "n_critics", "n_quantiles"),
    *("optimizer_class", "optimizer_kwargs", "share_features_extractor", "normalize_images"),
}
_OPERATORS = {
    "Tanh": "Tanh",
    "ReLU": "Relu",
    "ELU": "Elu",
    "SELU": "Selu",
    "LeakyReLU": "LeakyRelu",
    "Sigmoid": "Sigmoid",
    "Softplus": "Softplus",
    "Softsign": "Softsign",
}
_GATES: dict[str, Callable[[Callable[..., str], str], str]] = {
    "SiLU": lambda add, x: add("Sigmoid", x),
    "Mish": lambda add, x: add("Tanh", add("Softplus", x)),
    "GELU": lambda add, x: add("Mul", add("Add", add("Erf", add("Div", x, 2**0.5)), 1.0), 0.5),
}
"""Activations of the form x * gate(x)."""


class Saved:
    """The settings and weights in a Stable-Baselines3 zip file."""

    def __init__(self, path: Path) -> None:
        self.data, self._weights = _contents(path)
        self._options = self.data.get("policy_kwargs") or {}
        self.is_on_policy = "action_net.weight" in self._weights
        self._refuse_unknown()

    def bounds(self, low: Array, high: Array) -> tuple[Array, Array]:
        """Returns the action bounds it trained with: the robot's, if they match up to rounding."""
        if not (space := self.data.get("action_space")):
            return low, high
        stored = [np.array(re.findall(r"[^\s\[\]]+", space[end]), float) for end in ("low", "high")]
        if len(stored[0]) != len(low):
            raise InputError(
                f"gives {len(stored[0])} actions, and this robot has {len(low)}. "
                "Use it on a task of its own robot"
            )
        return (
            (low, high) if np.allclose(stored, [low, high], 1e-6, 1e-7) else (stored[0], stored[1])
        )

    def predict(self, low: Array, high: Array) -> ModelProto:
        builder, value, weights = Builder(), "obs", self._weights
        names = [name for name in weights if _ACTOR.fullmatch(name) and name.endswith("weight")]
        for depth, name in enumerate(names):
            value = self._activate(builder, value) if depth else value
            bias = weights[name.replace("weight", "bias")]
            value = builder.add("Gemm", value, weights[name], bias, transB=1)
        limit = self._options.get("clip_mean", 2.0)
        if self.data.get("use_sde") and not self.is_on_policy and float(limit) > 0:
            value = builder.clip(value, -float(limit), float(limit))
        if not self.is_on_policy or self._options.get("squash_output"):
            value = builder.stretch(builder.add("Tanh", value), low, high)
        sizes = weights[names[0]].shape[1], len(low)
        return builder.finish(builder.clip(value, low, high), sizes)

    def _activate(self, builder: Builder, value: str) -> str:
        written = str(self._options.get("activation_fn", "Tanh" if self.is_on_policy else "ReLU"))
        name = written.removeprefix("<class 'torch.nn.modules.activation.").removesuffix("'>")
        if name in _GATES:
            return builder.add("Mul", value, _GATES[name](builder.add, value))
        if name not in _OPERATORS:
            raise _not_understood(f"the activation {name}")
        return builder.add(_OPERATORS[name], value)

    def _refuse_unknown(self) -> None:
        module = self.data.get("policy_class", {}).get("__module__", _MODULES[0])
        if module not in _MODULES:
            raise _not_understood(f"a policy class from {module}")
        for name in self._weights:
            if not (_ACTOR.fullmatch(name) or name.startswith(_FOR_TRAINING)):
                raise _not_understood(f"the tensor {name}")
        for name, value in self._options.items():
            is_default = not value or str(value).endswith(".torch_layers.FlattenExtractor'>")
            if name not in _KNOWN_OPTIONS and not is_default:
                raise _not_understood(f"the setting `{name}`")
        for name in ("observation_space", "action_space"):
            space = self.data.get(name, {})
            if not space.get(":type:", ".Box'>").endswith(".Box'>"):
                raise _not_understood(f"an {name} that is no Box")
            if space.get("dtype") == "uint8":
                raise _not_understood(f"an {name} of bytes, such as an image")


def _not_understood(what: str) -> InputError:
    return InputError(
        f"has {what}, so it is no plain MlpPolicy of PPO, A2C, TRPO, SAC, TQC, TD3 or DDPG. "
        "Export its deterministic policy to ONNX, and name that"
    )


def _contents(path: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    # zipfile, json and torch raise many kinds of error on a file that is not what it should be.
    try:
        with zipfile.ZipFile(path) as archive:
            _refuse_large(max(archive.getinfo(name).file_size for name in ("data", "policy.pth")))
            data = dict(json.loads(archive.read("data")))
            stored = io.BytesIO(archive.read("policy.pth"))
        if zipfile.is_zipfile(stored):
            _refuse_large(sum(member.file_size for member in zipfile.ZipFile(stored).infolist()))
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"is no model of Stable-Baselines3: {error}") from None
    import torch

    try:
        stored.seek(0)
        tensors = torch.load(stored, map_location="cpu", weights_only=True)
        size = sum(tensor.nbytes for tensor in tensors.values())
    except Exception:
        raise InputError(
            "has a policy.pth that is damaged or holds more than tensors, and carryover runs "
            "no code from a file. Save the model again with `model.save`"
        ) from None
    _refuse_large(size)
    return data, {name: tensor.detach().float().numpy() for name, tensor in tensors.items()}


def _refuse_large(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"unpacks past the limit of {MAX_BYTES // 10**6} MB. Export its actor alone to ONNX"
        )
