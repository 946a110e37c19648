"""A study as a list of runs, each with all of its settings."""

from collections.abc import Iterator
from typing import NamedTuple

from carryover.matrixrl.settings import MetaRun
from carryover.shifts.settings import Robot
from carryover.study.index import SOURCE
from carryover.study.methods import Settings, UserMethod, settings_of
from carryover.study.study import Study
from carryover.study.transfer import Evaluation, MethodEntry, Task, TransferPart, TransferRun

_SOURCE_EVALUATION = Evaluation(episodes=1).with_defaults()
_ALONE_EVALUATION = Evaluation(points=1)


class ListedRun(NamedTuple):
    """It has seed 0, and stands for the same run with each of the study's seeds."""

    task: str
    method: str
    spec: TransferRun | MetaRun
    source: "ListedRun | None" = None


def list_runs(study: Study) -> Iterator[ListedRun]:
    """A source policy comes before the runs that need it, once for each task."""
    if study.transfer:
        yield from _transfer_runs(study.transfer)
    if part := study.meta:
        for family in part.families:
            yield from (ListedRun(family, name, part.run(family, name)) for name in part.methods)


def _transfer_runs(part: TransferPart) -> Iterator[ListedRun]:
    for label, task in part.tasks.items():
        source, methods = None, part.on(label).methods
        if not task.source_policy and any(m.settings.uses_source_policy for m in methods.values()):
            source = _source_run(task)
            yield source
        for name, method in methods.items():
            uses, budget = method.settings.uses_source_policy, method.budget_on(task)
            has_logs, history = (
                task.is_fitted or _uses_logs(method.settings),
                method.history_on(task),
            )
            spec = TransferRun(
                seed=0,
                source=task.source_robot.with_history(history),
                target=task.target_robot.with_history(history),
                steps=budget or task.target_steps,
                takes_no_step=None if budget else True,
                **method.learning_on(task),
                evaluation=task.evaluation.with_defaults(),
                method=method.settings,
                source_policy=task.source_policy if uses else None,
                source_normaliser=task.source_normaliser if uses else None,
                source_actions=task.source_actions if uses else None,
                files=(*task.files, *method.files),
                logs=task.logs if has_logs else (),
                fit=task.fit if has_logs else None,
                is_fitted=task.is_fitted,
            )
            if budget or uses:
                yield ListedRun(label, name, spec, source if uses else None)
                continue
            # Its policy is the same for every target, so all tasks with this source share it.
            alone: dict[str, object] = {
                "target": spec.source,
                "steps": 0,
                "evaluation": _ALONE_EVALUATION,
            }
            alone |= {"logs": (), "fit": None, "is_fitted": None}
            yield (
                trained := ListedRun(
                    f"{_label(spec.source)}+{name}", SOURCE, spec.model_copy(update=alone)
                )
            )
            yield ListedRun(
                label, name, spec.model_copy(update={"is_trained_apart": True}), trained
            )


def _label(robot: Robot) -> str:
    return robot.name.replace("/", "_")


def _uses_logs(settings: Settings) -> bool:
    return isinstance(settings, UserMethod) or hasattr(settings.method_class(), "uses_logs")


def _source_run(task: Task) -> ListedRun:
    robot, scratch = task.source_robot, settings_of("scratch")(kind="scratch")
    entry = MethodEntry(settings=scratch, target_steps=task.source_steps)
    spec = TransferRun(
        seed=0,
        source=robot,
        target=robot,
        steps=task.source_steps,
        **entry.learning_on(task.model_copy(update={"method_defaults": {}})),
        evaluation=_SOURCE_EVALUATION,
        method=scratch,
        files=task.files,
    )
    return ListedRun(_label(robot), SOURCE, spec)
