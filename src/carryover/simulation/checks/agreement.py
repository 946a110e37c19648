"""Whether carryover's episodes on an environment are those of plain Gymnasium, by stepping both."""

import copy
from collections.abc import Iterable, Iterator
from itertools import chain, cycle, islice
from typing import Any

import mujoco
import numpy as np

from carryover.arrays import Array
from carryover.determinism.global_rng import seed_globals
from carryover.errors import InputError
from carryover.shifts.settings import Robot
from carryover.simulation.engine import Engine
from carryover.simulation.environment import shift_physics, use_model
from carryover.simulation.general import GeneralEngine
from carryover.simulation.making import Env, layers, make_unshifted
from carryover.simulation.models import locomotion_model, quiet
from carryover.simulation.simulator import Simulator, Transitions, batched_engine, concatenate
from carryover.simulation.user_robot import RobotEnv

_LONG, _SHORT, _BEYOND = 2000, 50, 10_000
_RESETS = 20
_COMPARED = ("observations", "rewards", "terminated", "next_observations", "truncated")


def refuse_disagreement(robot: Robot) -> None:
    """Raises InputError unless our episodes equal replays in plain Gymnasium.

    Gymnasium's own environments get short episodes, and its robots with a batched simulator none.
    """
    if locomotion_model(robot):
        return
    redraws, robot = robot.has_ranges, robot.typical
    try:
        with quiet():
            engine = GeneralEngine(robot, 2)
            _compare(robot, engine, batched_engine(robot, 2) or engine)
            if robot.registered_by and robot.shifts and engine.is_mujoco:
                actions = np.linspace(engine.low, engine.high, 5)
                _refuse_lost_shift(robot, engine.as_given(actions), redraws)
    except InputError:
        raise
    except Exception as error:
        message = f"{robot.name} fails when it is run: {type(error).__name__}: {error}"
        raise InputError(f"{message}. Check it in plain Gymnasium", ("robot",)) from error


def _compare(robot: Robot, engine: GeneralEngine, stepped: Engine) -> None:
    rng = np.random.default_rng(0)
    simulator = Simulator(Robot(name=robot.name), stepped, 2, rng)
    # ClipAction allows any action, and carryover clips them itself.
    margin = 0 if engine.action_space.is_bounded() else engine.high - engine.low
    for first, length in ((0, _LONG if robot.registered_by else _SHORT), (2, _SHORT)):
        actions = rng.uniform(engine.low - margin, engine.high + margin, (length, len(engine.low)))
        for _ in range(_RESETS):
            simulator.restart()
        simulator.restart([first, first + 1])
        ours = _first_episode(simulator, actions)
        if robot.registered_by and not robot.shifts and ours.diverged[0]:
            raise InputError(
                f"the first step of {robot.name} gives a number that is NaN or beyond 1e10, which "
                "counts as a diverged simulation. Clip or rescale its observations and rewards",
                ("robot",),
            )
        env = make_unshifted(robot, disable_env_checker=True)
        shift_physics(env, robot)
        theirs = _episode(env, first, cycle(engine.as_given(actions)))
        for time, step in enumerate(islice(theirs, int((~ours.diverged).sum()))):
            for name, value in zip(_COMPARED, step, strict=True):
                if name == "truncated" and ours.truncated[time] and not value:
                    if not step[2]:
                        _refuse_later_end(robot, time + 1, theirs)
                elif not _same(getattr(ours, name)[time], value):
                    raise _disagreement(robot, env, name, time)


def _first_episode(simulator: Simulator, actions: Array) -> Transitions:
    """Returns the first robot's episode, while a second robot takes other actions."""
    steps = []
    for pair in zip(actions, actions[::-1], strict=True):
        steps.append(Transitions(*(column[:1] for column in simulator.step(np.array(pair)))))
        if steps[-1].ended[0]:
            break
    return concatenate(steps)


def _episode(env: Env, seed: int, actions: Iterable[Array]) -> Iterator[tuple[Any, ...]]:
    seed_globals(seed)
    before = np.array(env.reset(seed=seed)[0])
    for action in actions:
        observation, reward, terminated, truncated, _ = env.step(action.copy())
        yield before, reward, terminated, (before := np.array(observation)), truncated
        if terminated or truncated:
            return


def _same(one: Any, other: Any) -> bool:
    return np.allclose(np.ravel(one), np.ravel(other), rtol=1e-9, atol=1e-9, equal_nan=True)


def _refuse_later_end(robot: Robot, limit: int, rest: Iterator[tuple[Any, ...]]) -> None:
    """Raises InputError if Gymnasium's episode ends, but only after our time limit."""
    if (more := sum(1 for _ in islice(rest, _BEYOND))) < _BEYOND:
        raise InputError(
            f"an episode of {robot.name} took {limit + more} steps in Gymnasium, and carryover "
            f"would cut it at {limit}. State its time limit, as in `kwargs: {{max_episode_steps: "
            f"{limit + more}}}`",
            ("robot",),
        )


def _disagreement(robot: Robot, env: Env, name: str, time: int) -> InputError:
    what = "endings" if name in ("terminated", "truncated") else name.removeprefix("next_")
    if isinstance(env.unwrapped, RobotEnv):
        return InputError(
            f"{robot.name} gives a robot other {what} in a batch than alone (at step {time + 1}). "
            "Compute each row from that row only, as with `sum(axis=1)`, and take all randomness "
            "from the `rng` of `start`",
            ("robot",),
        )
    return InputError(
        f"{robot.name} gives other {what} than a new copy of it does in plain Gymnasium, from the "
        f"same seed and actions (at step {time + 1}), so its returns could not be repeated. It is "
        f"{' around '.join(type(layer).__name__ for layer in layers(env))}. Take all randomness "
        "from `reset(seed=...)`, and keep no state across episodes or copies. Remove "
        "NormalizeObservation and NormalizeReward, as PPO normalises by itself, and put "
        "ClipAction outside other action wrappers",
        ("robot",),
    )


def _refuse_lost_shift(robot: Robot, actions: Array, redraws: bool) -> None:
    """Raises InputError if the environment overwrites a shifted value, or keeps the old model."""
    env, plain, twin = (make_unshifted(robot, disable_env_checker=True) for _ in range(3))
    inner: Any = env.unwrapped
    original, before = inner.model, _arrays(inner.model)
    shift_physics(env, robot)
    shifted = _arrays(inner.model)
    list(_episode(env, 0, actions))
    for field, now in _arrays(inner.model).items():
        old, new = before[field], shifted[field]
        if old.shape == new.shape == now.shape and ((new != old) & (now != new)).any():
            raise InputError(
                f"{robot.name} sets its model's `{field}` as it runs, which undoes the shift. "
                "Change that value through an argument, as in `target: {kwargs: {...}}`",
                ("robot",),
            )
    if redraws or inner.model is not original:
        use_model(twin, copy.copy(twin.get_wrapper_attr("model")))
        one, other = (chain(*list(_episode(each, 0, actions))) for each in (plain, twin))
        if not all(map(_same, one, other)):
            raise InputError(
                f"this shift builds a new MuJoCo model, and {robot.name} keeps using the old one. "
                "Read `env.unwrapped.model` and `.data` at each step, and do not store them",
                ("robot",),
            )


def _arrays(model: mujoco.MjModel) -> dict[str, Array]:
    fields = [(name, getattr(model, name)) for name in dir(model) if not name.startswith("_")]
    fields.append(("opt.gravity", model.opt.gravity))
    return {name: value.copy() for name, value in fields if isinstance(value, np.ndarray)}
