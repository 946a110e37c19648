"""Which of a study's methods and tasks stand for those of the paper."""

from typing import Any

from carryover.study.builtin_tasks import BUILTIN_TASKS
from carryover.study.shift import Shift
from carryover.study.transfer import Task, TransferPart

TITLE = "Adapt-to-Learn"
TABLE_I_TASKS = ("fat-cheetah", "icy-cheetah", "fat-walker", "grippy-hopper")
CRIPPLED_TASK = "crippled-cheetah"


def variants(part: TransferPart) -> dict[str, dict[str, Any]]:
    """The settings of each method of the kind `atl`, by label."""
    methods = part.methods.items()
    return {label: m.settings.model_dump() for label, m in methods if m.settings.kind == "atl"}


def paper_task(task: Task) -> str | None:
    """The paper's task with the same physics as `task`, whatever its label."""
    for name in (*TABLE_I_TASKS, CRIPPLED_TASK):
        builtin = BUILTIN_TASKS[name]
        source, shift = (Shift.model_validate(builtin.get(key, {})) for key in ("source", "shift"))
        same = (task.robot.name, task.source, task.shift) == (builtin["robot"], source, shift)
        if same and task.robot.xml_file is None:
            return name
    return None
