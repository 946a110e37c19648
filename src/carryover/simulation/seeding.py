"""How a user's environment is seeded, so that an episode depends on its seed alone."""

import random
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import gymnasium
import numpy as np

from carryover.arrays import Array
from carryover.determinism.global_rng import global_state, set_global_state
from carryover.shifts.settings import Robot
from carryover.simulation.making import Env, action_range, make_unshifted

_SEED_BITS = 32
"""NumPy's RandomState, which dm_control and older environments use, takes no larger seed."""


def seeded(env: Env, robot: Robot) -> Env:
    """Wraps a user's environment so that each episode depends on its seed alone."""
    if not robot.registered_by:
        return env
    return _SmallSeeds(_PrivateGenerators(env) if _draws_on_globals(env) else env)


def make_seeded(robot: Robot, **kwargs: Any) -> Env:
    """Returns a seeded, unshifted environment, leaving the global generators unchanged."""
    before = global_state()
    env = make_unshifted(robot, **kwargs | {"disable_env_checker": True})
    set_global_state(before)
    return seeded(env, robot)


class _SmallSeeds(gymnasium.Wrapper[Array, Array, Array, Array]):
    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> Any:
        return self.env.reset(seed=seed % 2**_SEED_BITS, options=options)


class _PrivateGenerators(gymnasium.Wrapper[Array, Array, Array, Array]):
    """Gives an environment its own state of the global generators, seeded at each reset."""

    def __init__(self, env: Env) -> None:
        super().__init__(env)
        self._state = global_state()

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        with self._swapped_in():
            random.seed(seed)
            np.random.seed(seed)
            if torch := sys.modules.get("torch"):
                torch.manual_seed(seed)
            return self.env.reset(seed=seed, options=options)

    def step(self, action: Array) -> Any:
        with self._swapped_in():
            return self.env.step(action)

    @contextmanager
    def _swapped_in(self) -> Iterator[None]:
        outer = global_state()
        set_global_state(self._state)
        try:
            yield
        finally:
            self._state = global_state()
            set_global_state(outer)


def _draws_on_globals(env: Env) -> bool:
    """Whether a reset or a first step uses the global random generators."""
    before, actions = global_state(), action_range(env)
    # An environment that fails here fails again when it is run, where its error is explained.
    with suppress(Exception):
        env.reset(seed=0)
        env.step(np.zeros_like(actions.low).clip(actions.low, actions.high))
    has_drawn = not before.items() <= global_state().items()
    set_global_state(before)
    return has_drawn
