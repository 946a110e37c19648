"""Which of a study's methods and tasks stand for those of the paper."""

import math
from typing import Any

from carryover.analysis.baselines import of_kind
from carryover.shifts.settings import Robot, Shift
from carryover.study.builtin_tasks import BUILTIN_TASKS
from carryover.study.transfer import Task, TransferPart

NAME, TITLE = "atl", "Adapt-to-Learn"
KINDS = ("atl", "atl-printed")
TABLE_I_TASKS = ("fat-cheetah", "icy-cheetah", "fat-walker", "grippy-hopper")
CRIPPLED_TASK = "crippled-cheetah"
_CHEETAH = {"gravity": (-9.81, -15), "total_mass": (14, 35), "bfoot": (3, 1.5)}
"""Table I's source and target values. Its floor friction has no effect."""


def variants(part: TransferPart) -> dict[str, dict[str, Any]]:
    """The settings of each method that is a reading of ATL, by label."""
    methods = part.methods.items()
    return {label: m.settings.model_dump() for label, m in methods if m.settings.kind in KINDS}


def main_variant(part: TransferPart) -> str | None:
    """The one that the others are compared with."""
    return of_kind(part, "atl") or of_kind(part, "atl-printed")


def paper_task(task: Task) -> str | None:
    """The paper's task with the same physics as `task`, whatever its label."""
    for name in (*TABLE_I_TASKS, CRIPPLED_TASK):
        builtin = BUILTIN_TASKS[name]
        source, shift = (Shift.model_validate(builtin.get(key, {})) for key in ("source", "shift"))
        same = (task.robot.name, task.source, task.shift) == (builtin["robot"], source, shift)
        if same and task.robot.xml_file is None and not task.after:
            return name
    return None


def share_of_table_i(task: Task) -> float | None:
    """How far a cheetah lies on the line from no shift, at 0, to Table I's, at 1."""
    shift, plain = task.shift, Robot(name="HalfCheetah-v5")
    if task.source_robot != plain or task.target_robot != plain.shifted(shift):
        return None
    if shift.is_empty:
        return 0.0
    values = shift.gravity, shift.total_mass, shift.damping.get("bfoot")
    rest = shift.model_dump(exclude_defaults=True, exclude={"gravity", "total_mass", "damping"})
    if rest not in ({}, {"geom_friction": {"floor": 0.1}}) or len(shift.damping) != 1:
        return None
    shares = [
        (value - source) / (target - source) if isinstance(value, float) else math.nan
        for value, (source, target) in zip(values, _CHEETAH.values(), strict=True)
    ]
    return round(shares[0], 3) if all(abs(share - shares[0]) < 1e-3 for share in shares) else None
