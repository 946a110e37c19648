"""What a step costs each transfer method, how much of that is physics, and its peak of memory."""

import resource
import sys
import time
from collections.abc import Callable
from importlib import import_module
from multiprocessing import get_context
from typing import Any

from carryover.study.methods import BUILTIN_METHODS, settings_of

ROBOT, UNBATCHED_ROBOT = "HalfCheetah-v5", "Swimmer-v5"
STEPS = {"ppo": 32_768, "sac": 3000}
_ON_SAC = ("scratch", "sac-tune", "darc", "par")


class PhysicsClock:
    """Adds up the CPU seconds of MuJoCo's steps, from now until the process ends."""

    def __init__(self) -> None:
        import mujoco.rollout

        self.seconds = 0.0
        for owner, name in ((mujoco, "mj_step"), (mujoco.rollout.Rollout, "rollout")):
            setattr(owner, name, self._timed(getattr(owner, name)))

    def _timed(self, step: Callable[..., Any]) -> Callable[..., Any]:
        def timed(*arguments: Any, **options: Any) -> Any:
            start = time.thread_time()
            result = step(*arguments, **options)
            self.seconds += time.thread_time() - start
            return result

        return timed


def measure(tell: Callable[[str], None]) -> list[dict[str, Any]]:
    on_ppo = {
        k for k in BUILTIN_METHODS if settings_of(k)(kind=k).method_class().works_with != ("sac",)
    }
    cases = [
        (kind, "ppo", ROBOT) for kind in ("scratch", *sorted(on_ppo - {"scratch", "zero-shot"}))
    ]
    cases += [(kind, "sac", ROBOT) for kind in _ON_SAC] + [("scratch", "ppo", UNBATCHED_ROBOT)]
    rows = []
    for case in cases:
        tell("Measuring {} with {} on {}".format(*case))
        # A process of its own, so that the peak of memory is this method's.
        with get_context("spawn").Pool(1) as pool:
            rows.append(pool.apply(_measure, case))
    plain = rows[0]["microseconds_per_step"]
    return [row | {"times_ppo": round(row["microseconds_per_step"] / plain, 2)} for row in rows]


def _measure(kind: str, learner: str, robot: str) -> dict[str, Any]:
    """A step is one that the learner learns from, be it on the target or in the simulator."""
    from carryover.workflow.processes import start_process

    start_process()
    from carryover.bench.training import experiment
    from carryover.learners.sac.settings import SAC
    from carryover.shifts.settings import Robot

    steps, fields = STEPS[learner], settings_of(kind).model_fields
    simulates, sac = (
        "simulator_steps" in fields,
        SAC(warmup_steps=100) if learner == "sac" else None,
    )
    options: dict[str, Any] = {"simulator_steps": steps} if simulates else {}
    if kind == "rma":
        options["ranges"] = {"total_mass": {"uniform": ["x0.5", "x2"]}}
    source = experiment(robot, steps // 8, sac=sac).method
    source.learn()
    run = experiment(
        Robot(name=robot, history=8 if kind == "rma" else None),
        steps // 4 if simulates else steps,
        settings_of(kind).model_validate(options),
        source.policy(),
        sac=sac,
    )
    if run.method.loss():
        import_module("torch")  # That is start-up, not training.
    physics = PhysicsClock()
    seconds = cpu_seconds(run.method.learn)
    target, simulator = run.target_meter.steps, run.source_meter.steps
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return {
        "method": kind,
        "learner": learner,
        "robot": robot,
        "target_steps": target,
        "simulator_steps": simulator,
        "microseconds_per_step": round(1e6 * seconds / (simulator if simulates else target), 1),
        "physics_share": round(physics.seconds / seconds, 2),
        "peak_mb": round(peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024)),
    }


def cpu_seconds(work: Callable[[], None]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start
