"""`carryover.Robot`: a model, a control period and a task, stated on batches of states."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import mujoco
import numpy as np

from carryover.arrays import Array
from carryover.errors import InputError


class State(NamedTuple):
    """MuJoCo's state of a batch of robots, as a named tuple.

    Attributes:
        qpos: Positions in metres and radians, as (robots, nq).
        qvel: Velocities in m/s and rad/s, as (robots, nv).
    """

    qpos: Array
    qvel: Array


class Robot:
    """The base class of your own robots. Set `model` and `period`, and define `reward`.

    docs/robots.md has an example. The functions below work on a batch of robots, with one row for
    each robot. Do not mix the rows. For example, one robot's reward must not depend on another
    robot's state.

    Attributes:
        model: A URDF or MJCF file. A relative path starts at the folder of your class's file.
        period: The control period: the time between two actions, in seconds.
        time_limit: The most steps in an episode. The default is 1,000.
        actuators: Motors to add to the model, such as `{"kind": "servo", "kp": 20, "kd": 1}`.
        base: "fixed" holds the robot's root body still, as for an arm on a table. "free" lets the
            robot move on a floor.
        action_range: A pair `(low, high)` that replaces the actuators' ranges. Each bound is a
            number, or a list with a number for each action.
        mj_model: The compiled `mujoco.MjModel`, which carryover sets. Use it to find a joint by
            name.
    """

    model: str
    period: float
    time_limit: int = 1000
    actuators: Mapping[str, Any] | None = None
    base: str | None = None
    action_range: Any = None
    mj_model: mujoco.MjModel

    def start(self, rest: State, rng: np.random.Generator) -> State:
        """Returns an episode's first `carryover.State`. The default is `rest`, with ±0.01 noise.

        Args:
            rest: A state with one row. It is the model's first keyframe, or else its default pose.
            rng: The NumPy generator for any random numbers.
        """
        return State(*(part + rng.uniform(-0.01, 0.01, part.shape) for part in rest))

    def observe(self, state: State) -> Array | Mapping[str, Array]:
        """Computes the observations from a `carryover.State`. The default is `qpos` and `qvel`.

        Returns:
            An array of shape (robots, size), or a dict of such arrays. A dict must have the same
            names in every state. An exported policy lists these names.
        """
        return state._asdict()

    def reward(self, before: State, actions: Array, after: State) -> Array:
        """Returns each robot's reward for one step, as (robots,).

        Args:
            before: The `carryover.State` before the step.
            actions: The step's actions, as (robots, action size).
            after: The state after the step.
        """
        raise NotImplementedError("define `reward(self, before, actions, after)`")

    def ended(self, state: State) -> Array:
        """Returns True for each robot whose episode ends in `state`, as (robots,).

        Use it to end an episode after a fall. By default, only the time limit ends an episode.
        """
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
