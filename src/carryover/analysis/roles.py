"""Which of a study's methods and tasks stand for those of the Adapt-to-Learn paper."""

from collections.abc import Callable

from carryover.study.builtin_tasks import BUILTIN_TASKS
from carryover.study.methods import ATL, Start
from carryover.study.shift import Shift
from carryover.study.transfer import MethodEntry, Task, TransferPart

TABLE_I_TASKS = ("fat-cheetah", "icy-cheetah", "fat-walker", "grippy-hopper")
CRIPPLED_TASK = "crippled-cheetah"


def of_kind(
    part: TransferPart, kind: str, fits: Callable[[MethodEntry], bool] = lambda entry: True
) -> str | None:
    """The method labelled `kind`, or else the one of that kind that is nearest its defaults.

    Results play no part in the choice, so that no claim is judged on a lucky variant.
    """

    def distance(label: str) -> tuple[bool, int, str]:
        entry = part.methods[label]
        changed = len(entry.settings.model_dump(exclude_defaults=True)) + len(entry.ppo)
        return label != kind, changed + (entry.target_steps is not None), label

    found = [name for name, m in part.methods.items() if m.settings.kind == kind and fits(m)]
    return min(found, key=distance, default=None)


def atl_from(part: TransferPart, start: Start) -> str | None:
    return of_kind(part, "atl", lambda m: isinstance(m.settings, ATL) and m.settings.start == start)


def atl_learning_beta(part: TransferPart) -> str | None:
    return of_kind(part, "atl", lambda m: isinstance(m.settings, ATL) and m.settings.beta_rate > 0)


def paper_task(task: Task) -> str | None:
    """The paper's task with the same physics as `task`, whatever its label."""
    for name in (*TABLE_I_TASKS, CRIPPLED_TASK):
        builtin = BUILTIN_TASKS[name]
        source, shift = (Shift.model_validate(builtin.get(key, {})) for key in ("source", "shift"))
        same = (task.robot.name, task.source, task.shift) == (builtin["robot"], source, shift)
        if same and task.robot.xml_file is None:
            return name
    return None
