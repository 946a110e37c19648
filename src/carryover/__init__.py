"""Does what an agent knows carry over when the dynamics change?

The names in `__all__` are the public Python interface. All submodules are private.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from wrapt import when_imported

if TYPE_CHECKING:
    from carryover.api import load_policy, load_results, make_env
    from carryover.errors import InputError
    from carryover.transfer.method import Method
    from carryover.transfer.policy import Policy

__all__ = ["InputError", "Method", "Policy", "load_policy", "load_results", "make_env"]

# Imported on first use, since torch, MuJoCo and pandas take seconds to load.
_HOMES = {"InputError": "errors", "Method": "transfer.method", "Policy": "transfer.policy"}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'carryover' has no attribute {name!r}")
    return getattr(import_module(f"carryover.{_HOMES.get(name, 'api')}"), name)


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
