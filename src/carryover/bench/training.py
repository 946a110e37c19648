"""Training speed beside bare physics and other libraries."""

import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, cast

from carryover.arrays import Array
from carryover.bench import peers
from carryover.bench.peers import ppo_defaults
from carryover.learners.policy import Act
from carryover.learners.protocol import Rollout
from carryover.learners.sac.settings import SAC
from carryover.shifts.settings import Robot
from carryover.simulation.batched import Stepper
from carryover.study.methods import Settings, settings_of
from carryover.study.transfer import Evaluation, TransferRun
from carryover.transfer.experiment import Experiment

TURNS = 12


def timed_run(
    robot: str | Robot,
    steps: int,
    method: Settings | None = None,
    ppo: dict[str, Any] | None = None,
) -> TransferRun:
    """A run on the unshifted robot, with the default settings but for those in `ppo`."""
    robot = Robot(name=robot) if isinstance(robot, str) else robot
    learning: dict[str, Any] = {"ppo": ppo_defaults(robot.name, **(ppo or {}))}
    return TransferRun(
        seed=1000,
        source=robot,
        target=robot,
        steps=steps,
        **learning,
        evaluation=Evaluation(points=1, episodes=1),
        method=method or settings_of("scratch")(kind="scratch"),
    )


def experiment(
    robot: str | Robot,
    steps: int,
    method: Settings | None = None,
    source_policy: Act | None = None,
    ppo: dict[str, Any] | None = None,
    sac: SAC | None = None,
) -> Experiment:
    run = timed_run(robot, steps, method, ppo)
    if sac:
        run = run.model_copy(update={"learner": "sac", "sac": sac})
    made = Experiment(run, source_policy, lambda scalars: None)
    # With every point filled in, nothing is evaluated.
    made.curve.returns = [0.0] * len(made.curve.steps)
    return made


class PpoTimer:
    """Plain PPO an iteration at a time, and a replay of that iteration's physics alone."""

    def __init__(self, robot: str | Robot) -> None:
        self._method = cast(Any, experiment(robot, 10**9).method)
        self._method.reward = self._record
        engine = self._method.learner.robots._simulator.engine
        self._model, self._stepper = engine.model, Stepper(engine.model, engine.period)

    def iteration(self) -> int:
        method, target = self._method, self._method.context.target
        before = target.steps
        method.learner.iterate(method, target.remaining, method.progress)
        return int(target.steps - before)

    def physics(self) -> int:
        """One `mujoco.rollout` call on all the states and actions of the last iteration."""
        states, actions = (
            a.reshape(-1, a.shape[-1]) for a in (self._last.states, self._last.actions)
        )
        self._stepper([self._model] * len(states), states, actions[:, None])
        return len(states)

    def _record(self, rollout: Rollout) -> Array:
        self._last = rollout.steps
        return rollout.steps.rewards


def race(systems: dict[str, Callable[[], int]], turn: list[str], turns: int) -> dict[str, int]:
    """Steps per second of each system, after one untimed call. `turn` is the order of calls.

    They take turns, so that a machine whose speed drifts treats them alike.
    """
    steps: dict[str, int] = defaultdict(int)
    seconds: dict[str, float] = defaultdict(float)
    for work in systems.values():
        work()
    for name in turn * turns:
        start = time.process_time()
        steps[name] += systems[name]()
        seconds[name] += time.process_time() - start
    return {name: round(steps[name] / seconds[name]) for name in systems}


def measure(robots: Sequence[str], tell: Callable[[str], None]) -> list[dict[str, Any]]:
    rows = []
    for robot in robots:
        tell(f"Measuring PPO on {robot}")
        ours = PpoTimer(robot)
        systems: dict[str, Callable[[], int]] = {
            "carryover": ours.iteration,
            "physics": ours.physics,
        }
        rates = race(systems, list(systems), TURNS)
        for peer in peers.installed():
            rates[f"{peer}-matched"] = peers.rate_of(peer, robot, "ppo-matched")
            if peer == "sb3":
                rates["sb3-default"] = peers.rate_of(peer, robot, "ppo-default")
        rows += [{"robot": robot, "system": n, "steps_per_second": r} for n, r in rates.items()]
    return rows
