"""The metrics that runs are scored by, and that a claim can be about.

A row with `of_curve` is all that a metric of the learning curve needs: it then has a column in
the scores, the summary and the printed results.
"""

from collections.abc import Callable
from typing import Any, NamedTuple


class Metric(NamedTuple):
    part: str
    better: str
    """The verb of a claim's sentence, such as "ends above"."""
    lead: str
    """The quantity that a difference between two methods is measured in, in words."""
    of_curve: Callable[[Any], Any] | None = None
    """Computes it from returns on the even grid of steps, along the last axis."""
    is_cost: bool = False
    """Whether lower is better."""


METRICS = {
    "final_return": Metric("transfer", "ends above", "final return", lambda r: r.take(-1, axis=-1)),
    "area": Metric(
        "transfer", "learns faster than", "mean return over training", lambda r: r.mean(axis=-1)
    ),
    "jumpstart": Metric(
        "transfer", "starts above", "return before any target step", lambda r: r.take(0, axis=-1)
    ),
    "steps_to_threshold": Metric(
        "transfer", "reaches the threshold sooner than", "target steps saved", is_cost=True
    ),
    "source_return": Metric("transfer", "ends higher on the source than", "return on the source"),
    "forgetting": Metric(
        "transfer", "forgets less than", "return kept on the source", is_cost=True
    ),
    "transfer_regret": Metric("meta", "has less regret than", "regret saved", is_cost=True),
    "early_regret": Metric(
        "meta", "has less early regret than", "early regret saved", is_cost=True
    ),
}
DEFAULT_METRICS = {"transfer": "area", "meta": "transfer_regret"}
COMPARED = ("area", "final_return")
"""Every method is compared with the baselines in these, on each task and over all."""
ON_SOURCE = ("source_return", "forgetting")
"""These score stored policies on the source robot, and only on the tasks that need them."""


def metrics_of(*parts: str) -> list[str]:
    return [name for name, metric in METRICS.items() if metric.part in parts]
