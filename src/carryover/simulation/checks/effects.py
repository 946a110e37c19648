"""The one rule for whether a change has an effect: step both robots alike, and compare."""

import copy
import math
from collections.abc import Iterable, Iterator
from itertools import chain, combinations, islice
from typing import Any

import mujoco
import numpy as np
from mujoco.rollout import Rollout

from carryover.arrays import Array
from carryover.errors import InputError
from carryover.shifts import parts
from carryover.shifts.applying import shifted_by
from carryover.shifts.blueprint import Blueprint
from carryover.shifts.settings import Robot, Shift
from carryover.simulation.engine import Engine
from carryover.simulation.general import GeneralEngine
from carryover.simulation.making import make_unshifted, origin_of
from carryover.simulation.models import quiet
from carryover.simulation.simulator import (
    Simulator,
    Transitions,
    batched_engine,
    concatenate,
    make_engine,
)

SIGNALS = ("action_delay", "observation_noise")
STEPS = 800
TOLERANCE = 1e-9
_PHYSICS_STEPS = 5
_OUTWARD_SPEED = 30
# The general path loads the model once for each robot.
_BATCHED_ROBOTS, _GENERAL_ROBOTS = 8, 2


class RandomEpisodes:
    """Seeded episodes of random actions, with no delay or noise. They run only as far as needed."""

    def __init__(self, robot: Robot, *, may_batch: bool = True) -> None:
        batched = batched_engine(robot, _BATCHED_ROBOTS) if may_batch else None
        self.engine: Engine = batched or GeneralEngine(robot, _GENERAL_ROBOTS)
        self._robot, self._count = robot, _BATCHED_ROBOTS if batched else _GENERAL_ROBOTS
        self._steps: list[Transitions] = []
        self._simulator: Simulator | None = None

    def __iter__(self) -> Iterator[Transitions]:
        for time in range(STEPS // self._count):
            if time == len(self._steps):
                self._steps.append(self._step())
            yield self._steps[time]

    @property
    def opening(self) -> Transitions:
        """The first eight steps."""
        return concatenate(list(islice(self, 8 // self._count)))

    def spec(self) -> mujoco.MjSpec:
        """The description of a MuJoCo robot, with the shapes that its shifts give it."""
        inner: Any = make_unshifted(self._robot).unwrapped
        shifted_by(blueprint := Blueprint(origin_of(inner), inner.model), self._robot.shifts)
        return blueprint.spec

    def touching(self) -> set[int]:
        """Returns the ids of the geoms that touch the floor during these episodes."""
        model, found = self.engine.model, set()
        data, moving = mujoco.MjData(model), parts.is_moving(model)
        for state in chain.from_iterable(step.states for step in self):
            data.qpos = state[: model.nq]
            mujoco.mj_kinematics(model, data)
            mujoco.mj_collision(model, data)
            pairs = data.contact.geom
            on_floor = pairs[~moving[pairs].all(axis=1)]
            found.update(on_floor[moving[on_floor]].tolist())
        return found

    def _step(self) -> Transitions:
        engine = self.engine
        try:
            if not self._simulator:
                rng = np.random.default_rng(0)
                self._simulator = Simulator(Robot(name=self._robot.name), engine, self._count, rng)
            shape = (self._count, len(engine.low))
            return self._simulator.step(self._simulator.rng.uniform(engine.low, engine.high, shape))
        except Exception as error:
            raise InputError(
                f"{self._robot.name} fails when it is run: {type(error).__name__}: {error}. "
                "Check that its `kwargs` and `xml_file` suit it",
                ("kwargs",),
            ) from error


def episodes_differ(one: RandomEpisodes, other: RandomEpisodes) -> bool:
    """Whether the same seeds and actions lead to other observations, rewards or endings."""
    return one.engine.time_limit != other.engine.time_limit or any(
        _differ(getattr(ours, name), getattr(theirs, name))
        for ours, theirs in zip(one, other, strict=True)
        for name in ("observations", "next_observations", "rewards", "terminated", "truncated")
    )


def physics_differs(one: mujoco.MjModel, other: mujoco.MjModel, trial: RandomEpisodes) -> bool:
    """Whether two models step differently, from the trial's states or near their joint limits."""
    sizes = [(m.nq, m.nv, m.nu, m.njnt, m.na, m.nhistory) for m in (one, other, trial.engine.model)]
    if len(set(sizes)) > 1:
        return True
    if poses := list(_between_limits(one, other, trial.opening.states[0])):
        # A strong servo would pull the joint back before its limit had to.
        limp = copy.copy(one), copy.copy(other)
        for model in limp:
            model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_ACTUATION
        if _steps_differ(*limp, [np.array(poses)]):
            return True
    return _steps_differ(one, other, (step.states for step in trial))


def _steps_differ(one: mujoco.MjModel, other: mujoco.MjModel, batches: Iterable[Array]) -> bool:
    rng, steppers = np.random.default_rng(0), [_Stepper(model) for model in (one, other)]
    low, high = np.where(one.actuator_ctrlrange.any(1)[:, None], one.actuator_ctrlrange, [-1, 1]).T
    length = _PHYSICS_STEPS + math.ceil(one.actuator_delay.max(initial=0) / one.opt.timestep)
    for states in batches:
        controls = rng.uniform(low, high, (len(states), 1, one.nu)).repeat(length, axis=1)
        if _differ(*(stepper(states, controls) for stepper in steppers)):
            return True
    return False


class _Stepper:
    def __init__(self, model: mujoco.MjModel) -> None:
        self._model, self._data, self._rollout = model, mujoco.MjData(model), Rollout(nthread=0)
        full = mujoco.mjtState.mjSTATE_FULLPHYSICS
        self._rest = np.empty(mujoco.mj_stateSize(model, full))
        mujoco.mj_getState(model, self._data, self._rest, full)

    def __call__(self, states: Array, controls: Array) -> Array:
        start, state = np.tile(self._rest, (len(states), 1)), slice(1, 1 + states.shape[1])
        start[:, state] = states
        path, _ = self._rollout.rollout(self._model, self._data, start, controls)
        return np.asarray(path[:, -1, state])


def _between_limits(one: mujoco.MjModel, other: mujoco.MjModel, state: Array) -> Iterator[Array]:
    """Yields states between two models' joint limits, which random actions seldom reach."""
    ours, theirs = parts.limits(one), parts.limits(other)
    for joint, end in np.argwhere(ours != theirs):
        inner, outer = sorted([ours[joint, end], theirs[joint, end]], reverse=not end)
        value = inner + np.clip((outer - inner) / 2, -0.1, 0.1)
        pose, address = state.copy(), one.jnt_qposadr[joint]
        if one.jnt_type[joint] == mujoco.mjtJoint.mjJNT_BALL:
            pose[address : address + 4] = np.cos(value / 2), np.sin(value / 2), 0, 0
        else:
            pose[address] = value
        pose[one.nq + one.jnt_dofadr[joint]] = _OUTWARD_SPEED * np.sign(outer - inner)
        yield pose


def _differ(one: Array, other: Array) -> bool:
    return not np.allclose(one, other, rtol=TOLERANCE, atol=TOLERANCE, equal_nan=True)


def refuse_bad_ranges(base: Robot, shift: Shift, key: str) -> None:
    """Raises InputError if a range of `shift`, under `key`, cannot be built or has no effect."""
    for (field, pattern), one in shift.ranges.items():
        keys = (key, field, pattern)
        robots = [
            base.typical.shifted(shift.with_values({(field, pattern): e}).typical) for e in one.ends
        ]
        try:
            with quiet():
                trial = RandomEpisodes(robots[0])
                engines = [trial.engine, *(make_engine(robot, 1) for robot in robots[1:])]
                has_effect = field in SIGNALS or any(
                    physics_differs(a.model, b.model, trial) for a, b in combinations(engines, 2)
                )
        except InputError as error:
            raise InputError(str(error), (key, *error.setting) if error.setting else keys) from None
        if not has_effect:
            raise InputError(
                "this range has no effect: the robot moves the same at all of its values. Remove "
                "it, or vary something else",
                keys,
            )
