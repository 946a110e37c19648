"""`carryover.Robot`: a model, a control period and a task, stated on batches of states."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import mujoco
import numpy as np

from carryover.arrays import Array
from carryover.errors import InputError


class State(NamedTuple):
    """MuJoCo's positions and velocities, with a row for each robot."""

    qpos: Array
    qvel: Array


class Robot:
    """Set `model` and `period`, and define `reward`. All else has a default."""

    model: str
    """A URDF or MJCF file, named from the folder of the class's own file."""
    period: float
    """The seconds between two actions."""
    time_limit: int = 1000
    actuators: Mapping[str, Any] | None = None
    """As in a fit's settings, such as {"kind": "servo", "kp": 20, "kd": 1}."""
    base: str | None = None
    """"fixed" hangs the robot from a rig, and "free" stands it on a floor."""
    action_range: Any = None
    """(low, high), each a number or one for each action, in place of the actuators' own."""
    mj_model: mujoco.MjModel
    """The compiled model, to look up a joint's place by its name."""

    def start(self, rest: State, rng: np.random.Generator) -> State:
        """An episode's first state. `rest` is the model's first keyframe, or its pose as drawn."""
        return State(*(part + rng.uniform(-0.01, 0.01, part.shape) for part in rest))

    def observe(self, state: State) -> Array | Mapping[str, Array]:
        """A row for each robot, or named parts of it. An exported policy lists their names."""
        return state._asdict()

    def reward(self, before: State, actions: Array, after: State) -> Array:
        raise NotImplementedError("define `reward(self, before, actions, after)`")

    def ended(self, state: State) -> Array:
        """Whether each robot's episode is over before its time limit, as after a fall."""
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
    """Of the entries that `observations` has given, or none if `observe` gives a plain array."""
    sizes = vars(robot).get("_observed", {})
    return [f"{name}.{i}" if n > 1 else f"{name}" for name, n in sizes.items() for i in range(n)]


def as_drawn(model: mujoco.MjModel) -> State:
    """One robot, still in the pose in which its model is drawn."""
    return State(model.qpos0, np.zeros(model.nv))


def first_state(robot: Robot, rest: State, rng: np.random.Generator) -> Array:
    """Positions, then velocities, around one robot's state `rest`."""
    start = robot.start(State(rest.qpos[None].copy(), rest.qvel[None].copy()), rng)
    return np.concatenate(start, axis=None)
