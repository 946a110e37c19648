"""A torch module or a Stable-Baselines3 model in memory, as a `Policy` that a run can store.

It is traced to ONNX, and then read as a policy's file is. The result must act as the original does.
"""

import io
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import gymnasium
import numpy as np
import onnx
import torch

from carryover.arrays import Array
from carryover.errors import InputError, RunError
from carryover.exchange.normaliser import Normaliser
from carryover.exchange.onnx_in import for_robot, refuse_stored
from carryover.exchange.perceptrons import as_perceptron
from carryover.exchange.visits import far_around
from carryover.learners.policy import Act, Policy

_OPSET = 17
_TOLERANCE = 5e-4
"""What rounding may change in an action, as a share of its range."""
_LEAST_AGREEMENT = 0.98
"""Far from the usual observations, rounding can pass that tolerance on a few rows."""
_NEUTRAL_VEC_WRAPPERS = ("VecMonitor", "VecCheckNan", "VecVideoRecorder")


class _Actor(torch.nn.Module):
    """Maps observations to deterministic actions, which lie in [-1, 1] if `is_squashed`."""

    def __init__(self, module: Any) -> None:
        super().__init__()
        policies = sys.modules.get("stable_baselines3.common.policies")
        self.module, self.is_sb3 = (
            module,
            bool(policies and isinstance(module, policies.BasePolicy)),
        )
        self.is_squashed = self.is_sb3 and module.squash_output

    def forward(self, observations: torch.Tensor) -> Any:
        if self.is_sb3:
            return self.module._predict(observations, deterministic=True)
        return self.module(observations)

    def tensor(self, observations: Array) -> torch.Tensor:
        kind = next((each.dtype for each in self.parameters()), torch.float32)
        return torch.tensor(observations, dtype=kind)

    def act(self, observations: Array) -> Array:
        if self.is_sb3:
            return np.asarray(self.module.predict(observations, deterministic=True)[0])
        if not torch.is_tensor(actions := self(self.tensor(observations))):
            raise InputError(f"it returns a {type(actions).__name__}, and not one tensor")
        return np.asarray(actions.numpy())


def policy_of(given: Any, size: int, low: Array, high: Array) -> Act:
    """Returns the current policy of `given`, a torch module or a Stable-Baselines3 model.

    The robot has `size` observations, and the action bounds `low` and `high`.
    """
    is_module = isinstance(given, torch.nn.Module)
    actor = _Actor(given if is_module else given.policy)
    with _evaluating(actor):
        # A user's module, and tracing it, can fail in any way.
        try:
            normaliser = None if is_module else _normaliser_of(given, low, high)
            return _traced(actor, normaliser, size, low, high)
        except Exception as error:
            with suppress(Exception):
                if isinstance(given(np.zeros((1, size))), np.ndarray):
                    return given  # type: ignore[no-any-return]  # It is a function of arrays.
            raise RunError(
                f"the {type(given).__name__} that `policy` returned cannot be stored: "
                f"{error!s:.300}. It must map a batch of the robot's {size} observations to a "
                f"batch of {len(low)} deterministic actions. Or return a function of NumPy "
                "arrays, which is scored and not stored"
            ) from None


@contextmanager
def _evaluating(actor: _Actor) -> Iterator[None]:
    """Puts `actor` in eval mode, then restores its modes and torch's random generator."""
    modes = {part: part.training for part in actor.modules()}
    with torch.no_grad(), torch.random.fork_rng([]), warnings.catch_warnings(action="ignore"):
        try:
            actor.eval()
            yield
        finally:
            for part, mode in modes.items():
                part.training = mode


def _traced(
    actor: _Actor, normaliser: Normaliser | None, size: int, low: Array, high: Array
) -> Policy:
    mean, std, limit = normaliser or (np.zeros(size), np.ones(size), np.inf)
    rng = np.random.default_rng(0)
    rows = far_around(mean + std * rng.standard_normal((16, size)), rng)
    inputs = ((rows - mean) / std).clip(-limit, limit)
    if (actions := actor.act(inputs)).shape != (len(rows), len(low)):
        raise InputError(f"it gives the shape {actions.shape} for {len(rows)} observations")
    if not np.isfinite(actions[0]).all():
        raise InputError("it gives NaN, as after too high a learning rate")

    def agrees(policy: Policy) -> bool:
        wanted, tolerance = actions.clip(low, high), _TOLERANCE * (high - low)
        is_close = np.isclose(policy(rows), wanted, 0, tolerance, equal_nan=True)
        return bool(is_close.all(axis=1).mean() >= _LEAST_AGREEMENT)

    file: Any = io.BytesIO()
    options: Any = {"input_names": ["obs"], "dynamic_axes": {"obs": {0: "batch"}}}
    example = (actor.tensor(inputs[:1]),)
    torch.onnx.export(actor, example, file, dynamo=False, opset_version=_OPSET, **options)
    model, onto = onnx.load_from_string(file.getvalue()), (low, high) if actor.is_squashed else None
    whole = for_robot(model, (size, len(low)), normaliser, onto, batched=True)
    if (plain := as_perceptron(whole, low, high)) and agrees(plain):
        return plain
    refuse_stored(graph := whole.SerializeToString())
    if not agrees(policy := Policy([], low, high, graph=graph)):
        raise InputError("its trace gives other actions, as when an `if` depends on a tensor")
    return policy


def _normaliser_of(model: Any, low: Array, high: Array) -> Normaliser | None:
    """Returns the normaliser of the model's VecNormalize, or None.

    Raises InputError if another wrapper may change the observations or actions.
    """
    space, env, found = model.action_space, model.get_env(), None
    if not np.allclose([space.low, space.high], [low, high], 1e-6):
        raise InputError("its actions have other bounds than the robot's. Remove their wrapper")
    while hasattr(env, "venv"):
        if env is model.get_vec_normalize_env():
            if env.norm_obs:
                std = np.sqrt(env.obs_rms.var + env.epsilon)
                found = Normaliser(env.obs_rms.mean, std, env.clip_obs)
        elif type(env).__name__ not in _NEUTRAL_VEC_WRAPPERS:
            raise InputError(f"{type(env).__name__} may change what it observes")
        env = env.venv
    for inner in getattr(env, "envs", ()):
        while isinstance(inner, gymnasium.Wrapper):
            changes = isinstance(inner, gymnasium.ObservationWrapper | gymnasium.ActionWrapper)
            if changes and not isinstance(inner, gymnasium.wrappers.DtypeObservation):
                raise InputError(
                    f"{type(inner).__name__} changes its observations or actions, and only "
                    "VecNormalize is stored with it"
                )
            inner = inner.env
    return found
