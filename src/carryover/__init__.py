"""Test whether what an agent has learned still helps when the dynamics change.

The names in `__all__` are the public Python interface. All submodules are private.

Attributes:
    SNAKEFILE: The path of carryover's Snakefile. Your own Snakefile can load it as a module, as
        docs/workflow.md shows.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from wrapt import when_imported

if TYPE_CHECKING:
    from carryover.api import load_policy, load_results, load_weights, make_env
    from carryover.errors import InputError
    from carryover.learners.policy import Policy
    from carryover.learners.protocol import Batch, Rollout
    from carryover.learners.statistics import EpisodeTotals, Moments
    from carryover.methods.base.method import Method
    from carryover.methods.base.options import Options
    from carryover.shifts.settings import Shift
    from carryover.simulation.metered import Robots
    from carryover.simulation.robot import Robot, State
    from carryover.simulation.simulator import Transitions
    from carryover.workflow.plan import SNAKEFILE

__all__ = [
    "SNAKEFILE",
    "Batch",
    "EpisodeTotals",
    "InputError",
    "Method",
    "Moments",
    "Options",
    "Policy",
    "Robot",
    "Robots",
    "Rollout",
    "Shift",
    "State",
    "Transitions",
    "load_policy",
    "load_results",
    "load_weights",
    "make_env",
]

# Imported on first use, since MuJoCo and pandas take a while to load.
_HOMES = {
    "SNAKEFILE": "workflow.plan",
    "Batch": "learners.protocol",
    "EpisodeTotals": "learners.statistics",
    "InputError": "errors",
    "Method": "methods.base.method",
    "Moments": "learners.statistics",
    "Options": "methods.base.options",
    "Policy": "learners.policy",
    "Robot": "simulation.robot",
    "Shift": "shifts.settings",
    "State": "simulation.robot",
    "Robots": "simulation.metered",
    "Rollout": "learners.protocol",
    "Transitions": "simulation.simulator",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'carryover' has no attribute {name!r}")
    return getattr(import_module(f"carryover.{_HOMES.get(name, 'api')}"), name)


def __dir__() -> list[str]:
    return __all__


# Gymnasium loads NumPy, and carryover's commands must choose NumPy's kernels before it loads.
@when_imported("gymnasium")
def _register_tasks(gymnasium: Any) -> None:
    from carryover.study.builtin_tasks import BUILTIN_TASKS

    for task in BUILTIN_TASKS:
        gymnasium.register(
            f"carryover/{task}-v0",
            entry_point="carryover.api:registered_env",
            kwargs={"task": task},
            max_episode_steps=1000,
        )
