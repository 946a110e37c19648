"""`carryover.Robot`: a model, a control period and a task, stated on batches of states."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import mujoco
import numpy as np

from carryover.arrays import Array
from carryover.errors import InputError


class State(NamedTuple):
    """MuJoCo's state of a batch of robots.

    Attributes:
        qpos: Positions in metres and radians, as (robots, nq).
        qvel: Velocities in m/s and rad/s, as (robots, nv).
    """

    qpos: Array
    qvel: Array


class Robot:
    """The base class of your own robots. Set `model` and `period`, and define `reward`.

    Attributes:
        model: A URDF or MJCF file. A relative path starts at the folder of the class's file.
        period: The seconds between two actions.
        time_limit: The most steps in an episode.
        actuators: Motors to add, such as {"kind": "servo", "kp": 20, "kd": 1}.
        base: "fixed" holds the base still, and "free" stands the robot on a floor.
        action_range: (low, high) in place of the actuators' ranges. Each is a number, or a list
            with one for each action.
        mj_model: The compiled model, which carryover sets. Use it to find a joint by name.
    """

    model: str
    period: float
    time_limit: int = 1000
    actuators: Mapping[str, Any] | None = None
    base: str | None = None
    action_range: Any = None
    mj_model: mujoco.MjModel

    def start(self, rest: State, rng: np.random.Generator) -> State:
        """Returns an episode's first state. By default that is `rest`, with noise of ±0.01.

        `rest` has one row: the model's first keyframe, or else its default pose.
        """
        return State(*(part + rng.uniform(-0.01, 0.01, part.shape) for part in rest))

    def observe(self, state: State) -> Array | Mapping[str, Array]:
        """Returns the observations, as (robots, size) or as a dict of such arrays by name.

        An exported policy lists those names. The default is qpos and qvel.
        """
        return state._asdict()

    def reward(self, before: State, actions: Array, after: State) -> Array:
        """Returns each robot's reward for one step, as (robots,).

        `actions`, of shape (robots, action size), led from the state `before` to `after`.
        """
        raise NotImplementedError("define `reward(self, before, actions, after)`")

    def ended(self, state: State) -> Array:
        """Returns (robots,) booleans: True where the episode ends early, as after a fall."""
        return np.zeros(len(state.qpos), dtype=bool)

    def _outcome(self, before: State, actions: Array, after: State) -> tuple[Array, Array, Array]:
        """A step's observations, rewards and ends, in arrays that the caller may change."""
        rewards = np.array(self.reward(before, actions, after), dtype=float)
        return observations(self, after), rewards, np.array(self.ended(after), dtype=bool)


def observations(robot: Robot, state: State) -> Array:
    """A row for each robot. Named parts keep the order that they had in the first call."""
    seen = robot.observe(state)
    if not isinstance(seen, Mapping):
        return np.column_stack([seen])
    sizes = {name: np.size(part) // len(state.qpos) for name, part in seen.items()}
    if sizes != (first := vars(robot).setdefault("_observed", sizes)):
        raise InputError(
            f"`observe` of {type(robot).__name__} gave parts of the sizes {first}, and later "
            f"{sizes}. Give the same parts in every state"
        )
    return np.column_stack([seen[name] for name in first])


def observed_names(robot: Robot) -> list[str]:
    """Returns a name for each entry of an observation, or [] if `observe` gives an array."""
    sizes = vars(robot).get("_observed", {})
    return [f"{name}.{i}" if n > 1 else f"{name}" for name, n in sizes.items() for i in range(n)]


def as_drawn(model: mujoco.MjModel) -> State:
    """Returns the state of one robot that is still, in the model's default pose."""
    return State(model.qpos0, np.zeros(model.nv))


def first_state(robot: Robot, rest: State, rng: np.random.Generator) -> Array:
    """Returns an episode's first qpos and qvel as one vector, drawn around `rest`."""
    start = robot.start(State(rest.qpos[None].copy(), rest.qvel[None].copy()), rng)
    return np.concatenate(start, axis=None)
