"""SAC's training speed beside that of other libraries, after the warm-up steps."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from typing import Any

from carryover.bench import peers
from carryover.bench.training import experiment, race
from carryover.learners.sac.settings import SAC

TURNS = 3
OURS = {"sac": SAC(warmup_steps=100), **peers.SACS}


def measure(robots: Sequence[str], tell: Callable[[str], None]) -> list[dict[str, Any]]:
    rows = []
    for robot in robots:
        tell(f"Measuring SAC on {robot}")
        methods = {case: experiment(robot, 10**6, sac=sac).method for case, sac in OURS.items()}
        systems = {f"carryover-{case}": partial(_iteration, one) for case, one in methods.items()}
        rates = race(dict(systems), list(systems), TURNS)
        for peer, case in product(peers.installed(), peers.SACS):
            rates[f"{peer}-{case}"] = peers.rate_of(peer, robot, case)
        rows += [{"robot": robot, "system": n, "steps_per_second": r} for n, r in rates.items()]
    return rows


def _iteration(method: Any) -> int:
    before = method.context.target.steps
    method.learner.iterate(method, 256, 0)
    return int(method.context.target.steps - before)
