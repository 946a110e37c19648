"""The returns between which ODRL normalises a score. They are those of its envs/infos.py."""

from functools import cache

from carryover.shifts.domains import Domains
from carryover.study.odrl_tasks import FACTORS, ODRL_TASKS

_RANDOM = {
    "ant": -325.6,
    "halfcheetah": -280.178953,
    "hopper": -26.3360015397715,
    "walker2d": 10.079455055289959,
}
_EXPERT = {"ant": 5139.832, "halfcheetah": 12135.0, "hopper": 3234.3, "walker2d": 4592.3}
# These tasks have an expert of their own for each of FACTORS.
_OWN_EXPERTS = {
    "ant-friction": (7938.962, 8301.338, 5167.376, 4545.021),
    "ant-gravity": (2782.098, 4317.065, 6705.12, 6226.89),
    "halfcheetah-friction": (41696.546875, 7357.0712890625, 11255.9677734375, 10199.3271484375),
    "halfcheetah-gravity": (2466.85, 9509.15, 9509.15, 3756.24),
    "walker2d-friction": (3360.181, 4229.348, 5180.044, 4988.835),
    "walker2d-gravity": (2074.904, 5194.713, 5056.445, 3665.385),
}


def reference_returns(task: Domains) -> tuple[float, float] | None:
    """The random and the expert return of the ODRL task with the same target, if there is one.

    ODRL's normalised score is 100 * (return - random) / (expert - random).
    """
    target = task.target_robot
    name = next((name for name, odrl in _tasks().items() if odrl.target_robot == target), None)
    if name is None:
        return None
    kind, _, level = name.removeprefix("odrl-").rpartition("-")
    robot = kind.partition("-")[0]
    own = _OWN_EXPERTS.get(kind)
    return _RANDOM[robot], own[FACTORS.index(float(level))] if own else _EXPERT[robot]


@cache
def _tasks() -> dict[str, Domains]:
    return {
        name: Domains.model_validate(entry | {"robot": {"name": entry["robot"]}})
        for name, entry in ODRL_TASKS.items()
    }
