"""What a step costs each transfer method, and how much memory its process takes."""

import resource
import sys
import time
from collections.abc import Callable
from multiprocessing import get_context
from typing import Any

from carryover.study.methods import BUILTIN_METHODS, settings_of

ROBOT = "HalfCheetah-v5"
STEPS = 32_768


def measure(tell: Callable[[str], None]) -> list[dict[str, Any]]:
    rows = []
    on_ppo = {
        k for k in BUILTIN_METHODS if settings_of(k)(kind=k).method_class().works_with != ("sac",)
    }
    for kind in sorted(on_ppo - {"zero-shot"}, key=lambda k: (k != "scratch", k)):
        tell(f"Measuring {kind}")
        # A process of its own, so that the peak of memory is this method's.
        with get_context("spawn").Pool(1) as pool:
            rows.append(pool.apply(_measure, (kind,)))
    return rows


def _measure(kind: str) -> dict[str, Any]:
    """A step is one that PPO learns from, be it on the target or in the simulator."""
    from carryover.bench.contenders import experiment

    simulates = "simulator_steps" in settings_of(kind).model_fields
    settings: Any = settings_of(kind).model_validate(
        {"simulator_steps": STEPS} if simulates else {}
    )
    plain = experiment(ROBOT, STEPS // 2)
    plain_cost = cpu_seconds(plain.method.learn) / plain.target_meter.steps
    run = experiment(ROBOT, STEPS // (4 if simulates else 1), settings, plain.method.policy())
    seconds = cpu_seconds(run.method.learn)
    target, simulator = run.target_meter.steps, run.source_meter.steps
    cost = seconds / (target + simulator * simulates)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return {
        "method": kind,
        "target_steps": target,
        "simulator_steps": simulator,
        "microseconds_per_step": round(cost * 1e6),
        "times_ppo": round(cost / plain_cost, 2),
        "peak_mb": round(peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024)),
    }


def cpu_seconds(work: Callable[[], None]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start
