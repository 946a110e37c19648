"""What runs will cost on this machine, from a moment of its physics and its arithmetic."""

import time
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from carryover.inputs.files import WITH_PATHS, has_users_code
from carryover.matrixrl.settings import MetaRun
from carryover.shifts.settings import Robot
from carryover.study.cost import Speed, meta_seconds, transfer_seconds
from carryover.study.run import Run
from carryover.workflow.plan import Plan
from carryover.workflow.processes import usable_cores

_ROBOTS, _STEPS = 8, 40
_PER_REPORT, _PER_ENTRY = 30, 1.5
_SUSTAINED = 1.3
"""A long run beside others, over the best of a few short turns on an idle machine."""
_REFERENCE_SECONDS = 1.75e-3
"""What `_pace` times, on the slow core that the costs are of. A Zen 4 core takes 0.4 of that."""


def seconds_here(runs: Sequence[Run]) -> list[float]:
    """A robot of the user's is not run for this, and counts as a typical one."""
    pace = _pace() if runs else 1.0
    return [
        meta_seconds(run.spec, pace)
        if isinstance(run.spec, MetaRun)
        else _SUSTAINED * transfer_seconds(run.spec, Speed(pace, _physics(run.spec.source)))
        for run in runs
    ]


def wall_seconds(seconds: Sequence[float], cores: int | None = None) -> float:
    return max(sum(seconds) / min(cores or usable_cores(), usable_cores()), *seconds, 0)


def report_seconds(plans: Sequence[Plan]) -> float:
    """Starting Snakemake, and then the tables and figures."""
    entries = (len({(run.task, run.method) for run in plan.runs}) for plan in plans)
    return sum(_pace() * (_PER_REPORT + _PER_ENTRY * count) for count in entries)


def _best_of(turns: int, work: Callable[[], object]) -> float:
    def once() -> float:
        start = time.process_time()
        work()
        return time.process_time() - start

    return min(once() for _ in range(turns))


@cache
def _pace() -> float:
    """Small products and the calls around them, as in a learner. `tanh` varies far more by CPU."""
    inputs, weights = np.full((32, 64), 0.01, np.float32), np.eye(64, dtype=np.float32)

    def layers() -> None:
        for _ in range(100):
            np.maximum(inputs @ weights + 0.01, 0)

    return _best_of(100, layers) / _REFERENCE_SECONDS


def _physics(robot: Robot) -> float | None:
    plain = robot.model_copy(update={"shifts": (), "history": None})
    return None if has_users_code(plain) else _measured(plain.model_dump_json(context=WITH_PATHS))


@cache
def _measured(robot_json: str) -> float:
    """Microseconds for a step, under random actions."""
    from carryover.simulation.models import quiet, stop_profiling
    from carryover.simulation.simulator import simulate

    stop_profiling()
    with quiet():
        robots = simulate(Robot.model_validate_json(robot_json), _ROBOTS, np.random.default_rng(0))
        engine, slots = robots.engine, np.arange(_ROBOTS)
        actions = robots.rng.uniform(engine.low, engine.high, (_STEPS, _ROBOTS, len(engine.low)))

        def episode() -> None:
            robots.restart()
            for each in actions[: engine.time_limit]:
                engine.advance(slots, each)

        return 1e6 * _best_of(8, episode) / (_ROBOTS * min(_STEPS, engine.time_limit))
