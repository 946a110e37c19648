"""What lets another library's training loop be a method: its last step, and its policy."""

import sys
from functools import cache
from types import SimpleNamespace
from typing import Any

from wrapt import register_post_import_hook, wrap_function_wrapper

from carryover.arrays import Array
from carryover.learners.policy import Act
from carryover.simulation.metered import BudgetSpent

_MAX_REFUSALS = 100
"""A script that calls Stable-Baselines3's `learn` for ever is stopped after so many calls."""
_SB3 = "stable_baselines3.common"
_ROLLOUTS_THAT_STOP = {
    (f"{_SB3}.on_policy_algorithm", "OnPolicyAlgorithm"): False,
    (f"{_SB3}.off_policy_algorithm", "OffPolicyAlgorithm"): SimpleNamespace(
        continue_training=False
    ),
}
"""What each `collect_rollouts` returns when a callback has asked to stop."""


@cache
def stop_sb3_at_the_budget() -> None:
    """Its `learn` then returns with no further update, so the lines after it can save the model."""

    def install(module: str, name: str, stop: object) -> None:
        def collect(call: Any, _: object, arguments: Any, options: Any) -> Any:
            try:
                return call(*arguments, **options)
            except BudgetSpent as spent:
                if spent.refusals > _MAX_REFUSALS:
                    raise
                return stop

        register_post_import_hook(
            lambda loaded: wrap_function_wrapper(loaded, f"{name}.collect_rollouts", collect),
            module,
        )

    for (module, name), stop in _ROLLOUTS_THAT_STOP.items():
        install(module, name, stop)


def as_policy(given: Any, size: int, low: Array, high: Array) -> Act:
    """A torch module or a model of Stable-Baselines3 becomes a `Policy`. All else is kept."""
    torch, sb3 = sys.modules.get("torch"), sys.modules.get(f"{_SB3}.base_class")
    if (torch and isinstance(given, torch.nn.Module)) or (
        sb3 and isinstance(given, sb3.BaseAlgorithm)
    ):
        from carryover.exchange.torch_policy import policy_of

        return policy_of(given, size, low, high)
    policy: Act = given
    return policy
