"""`after`: tasks that follow one another, and the tasks that are also scored on their source."""

from carryover.errors import InputError, unknown
from carryover.shifts.settings import Shift
from carryover.study.document import Origins
from carryover.study.metrics import ON_SOURCE
from carryover.study.study import Study
from carryover.study.transfer import Task, TransferPart

MAX_LENGTH = 50


def with_sequences(part: TransferPart, origins: Origins) -> TransferPart:
    """Gives each task with `after` the earlier task's target as its source robot."""
    for label in part.tasks:
        with origins.entry_context("transfer", "tasks", label):
            _check_name(part, label)
    for label in part.tasks:
        with origins.entry_context("transfer", "tasks", label):
            _check_length(part, label)
    tasks = dict(part.tasks)
    for label in part.in_training_order():
        if (after := (task := tasks[label]).after) is None:
            continue
        with origins.entry_context("transfer", "tasks", label):
            _check_robots(task, part.tasks[part.up_to(label)[0]], tasks[after])
            _check_methods(part, label, after)
        tasks[label] = task.model_copy(
            update={
                "robot": tasks[after].target_robot.with_history(None),
                "target": task.target and task.target.shifted(task.source),
                "source": Shift(),
            }
        )
    return part.model_copy(update={"tasks": tasks})


def with_source_scores(study: Study) -> Study:
    """Marks the tasks of sequences, and those where a claim or a figure names such a metric."""
    if not (part := study.transfer):
        return study
    marked = {one for label, t in part.tasks.items() if t.after for one in (label, t.after)}
    for claim in study.claims.values():
        marked.update(study.tasks_of_claim(claim) if claim.metric in ON_SOURCE else ())
    for figure in study.figures.values():
        marked.update((figure.tasks or part.tasks) if figure.kind in ON_SOURCE else ())
    tasks = {
        label: task.model_copy(update={"is_scored_on_source": True}) if label in marked else task
        for label, task in part.tasks.items()
    }
    return study.model_copy(update={"transfer": part.model_copy(update={"tasks": tasks})})


def _check_name(part: TransferPart, label: str) -> None:
    if (after := part.tasks[label].after) is None or after in part.tasks:
        return
    problem = unknown("task of this study", after, part.tasks)
    if swept := [each for each in part.tasks if each.startswith(f"{after}@")]:
        problem = f"{after!r} is a sweep. Name one of its tasks, such as {swept[0]!r}"
    raise InputError(problem, ("after",))


def _check_length(part: TransferPart, label: str) -> None:
    chain = [label]
    while (after := part.tasks[chain[-1]].after) is not None:
        if after in chain:
            cycle = " after ".join([*chain[chain.index(after) :], after])
            message = f"these tasks form a cycle: {cycle}. Remove `after` from the first to train"
            raise InputError(message, ("after",))
        chain.append(after)
        if len(chain) > MAX_LENGTH:
            raise InputError(f"this sequence is past the limit of {MAX_LENGTH} tasks", ("after",))


def _check_robots(task: Task, first: Task, earlier: Task) -> None:
    given = f"`after` makes the target of {task.after!r} this task's source"
    if task.source_policy:
        message = f"`after` takes each method's policy from {task.after!r}. Remove one of the two"
        raise InputError(message, ("source_policy",))
    if task.robot not in (first.robot, earlier.target_robot.with_shifts(()).with_history(None)):
        raise InputError(
            f"{given}, so give both the same `robot`, `xml_file` and `kwargs`. To move to another "
            "robot, name it under `target`",
            ("after",),
        )
    if not task.source.is_empty and task.source != first.source:
        raise InputError(f"{given}. Remove `source`, or move it into `shift`", ("after",))
    if task.is_fitted or earlier.is_fitted:
        message = "a sequence cannot have a target that is fitted to `logs`. Give it a `shift`"
        raise InputError(message, ("after",))
    if earlier.target_robot.has_ranges:
        message = f"{given}, but that has ranges. Only the last task of a sequence may have them"
        raise InputError(message, ("after",))
    if (task.history or 0) != (earlier.history or 0):
        message = f"policies go on from {task.after!r}, so give both tasks the same `history`"
        raise InputError(message, ("after",))


def _check_methods(part: TransferPart, label: str, after: str) -> None:
    for name in part.on(label).methods:
        if name not in part.on(after).methods:
            raise InputError(
                f"{name!r} has no policy to go on from, as it does not run on {after!r}. Add it to "
                "that task's `methods`, or leave it out of this task's",
                ("after",),
            )
