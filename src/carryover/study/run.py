"""The run: one method on one task with one seed. Also the list of a study's runs."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from carryover.hashing import json_digest
from carryover.inputs.files import PolicyFile
from carryover.matrixrl.settings import MetaRun
from carryover.shifts.settings import Robot
from carryover.study.cost import meta_seconds, transfer_seconds
from carryover.study.index import SOURCE, Entry
from carryover.study.methods import Settings, UserMethod
from carryover.study.study import Part, Study
from carryover.study.transfer import Evaluation, MethodEntry, Task, TransferPart, TransferRun

_SOURCE_EVALUATION = Evaluation(episodes=1).with_defaults()
_ALONE_EVALUATION = Evaluation(points=1)


@dataclass(frozen=True)
class Run:
    """One process that writes one folder. `task` and `method` are labels from the study file.

    Its `key` is a hash of all that is known to decide its result before it trains.
    """

    task: str
    method: str
    spec: TransferRun | MetaRun
    code: dict[str, str] = field(default_factory=dict)
    """The revision of each part of carryover that it executes. `revisions.expand` fills it in."""
    source: "Run | None" = None
    """The run that trains its source policy."""
    settings_hash: str = ""
    """A hash of the settings that all seeds share. It is computed if not given."""

    def __post_init__(self) -> None:
        if not self.settings_hash:
            shared = self.spec.model_dump(mode="json", exclude={"seed", "source_key"})
            object.__setattr__(self, "settings_hash", json_digest(without_blanks(shared)))

    def with_seed(self, seed: int) -> "Run":
        source = self.source.with_seed(seed) if self.source else None
        changes = {"seed": seed, **({"source_key": source.key} if source else {})}
        return replace(self, spec=self.spec.model_copy(update=changes), source=source)

    @property
    def lineage(self) -> "list[Run]":
        """The runs that its policy comes from, in the order of training, and then itself."""
        return [*self.source.lineage, self] if self.source else [self]

    @property
    def part(self) -> Part:
        return "meta" if isinstance(self.spec, MetaRun) else "transfer"

    @cached_property
    def identity(self) -> dict[str, Any]:
        """What the key is a hash of, stored as spec.json. Labels are no part of it."""
        return {"run": self.spec.model_dump(mode="json"), "code": self.code}

    @cached_property
    def key(self) -> str:
        source_key = getattr(self.spec, "source_key", None)
        return json_digest([self.settings_hash, self.spec.seed, source_key, self.code])[:12]

    @cached_property
    def name(self) -> str:
        return f"{self.task}/{self.method}/seed{self.spec.seed}"

    @cached_property
    def path(self) -> str:
        """The run's folder, from the study's results folder."""
        return f"runs/{self.name}-{self.key}"

    @property
    def entry(self) -> Entry:
        return Entry(
            part=self.part,
            task=self.task,
            method=self.method,
            seed=self.spec.seed,
            key=self.key,
            path=self.path,
            source_key=self.source.key if self.source else None,
        )

    @property
    def seconds(self) -> float:
        """A rough cost on one typical core."""
        spec = self.spec
        return meta_seconds(spec) if isinstance(spec, MetaRun) else transfer_seconds(spec)


def without_blanks(value: Any) -> Any:
    """Drops the empty settings, so that a release can add a setting and keep the old keys."""
    if isinstance(value, list):
        return [without_blanks(item) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        name: item if name in ("options", "kwargs") else without_blanks(item)
        for name, item in value.items()
        if item is not None and item != {} and item != []
    }


def list_runs(study: Study) -> Iterator[Run]:
    """Yields the runs of seed 0, without `code`.

    A source policy comes before the runs that need it, once for each task.
    """
    if study.transfer:
        yield from _transfer_runs(study.transfer)
    if part := study.meta:
        for family in part.families:
            yield from (Run(family, name, part.run(family, name)) for name in part.methods)


def _transfer_runs(part: TransferPart) -> Iterator[Run]:
    listed: dict[tuple[str, str], Run] = {}
    for label in part.in_training_order():
        task, methods, source = part.tasks[label], part.on(label).methods, None
        is_given = task.source_policy or task.after
        if not is_given and any(m.settings.uses_source_policy for m in methods.values()):
            source = _source_run(*part.source_entry(task))
            yield source
        for name, method in methods.items():
            uses_source, budget = method.settings.uses_source_policy, method.budget_on(task)
            has_logs = task.is_fitted or _uses_logs(method.settings)
            history = method.history_on(task)
            if task.after and uses_source:
                source = listed[task.after, name]
            spec = TransferRun(
                seed=0,
                source=task.source_robot.with_history(history),
                target=task.target_robot.with_history(history),
                steps=budget or task.target_steps,
                takes_no_step=None if budget else True,
                **method.learning_on(task),
                evaluation=task.evaluation.with_defaults(),
                method=method.settings,
                source_policy=task.source_policy if uses_source else None,
                source_normaliser=task.source_normaliser if uses_source else None,
                source_actions=task.source_actions if uses_source else None,
                has_users_source=True if uses_source and _may_be_foreign(source) else None,
                files=(*task.files, *method.files),
                logs=task.logs if has_logs else (),
                fit=task.fit if has_logs else None,
                is_fitted=task.is_fitted,
            )
            if budget or uses_source:
                listed[label, name] = Run(label, name, spec, source=source if uses_source else None)
                yield listed[label, name]
                continue
            # Its policy is the same for every target, so all tasks with this source share it.
            alone: dict[str, object] = {
                "target": spec.source,
                "steps": 0,
                "evaluation": _ALONE_EVALUATION,
            }
            alone |= {"logs": (), "fit": None, "is_fitted": None}
            trained = Run(f"{_label(spec.source)}+{name}", SOURCE, spec.model_copy(update=alone))
            scored = spec.model_copy(update={"is_trained_apart": True})
            yield from (trained, Run(label, name, scored, source=trained))


def _label(robot: Robot) -> str:
    return robot.name.replace("/", "_")


def _may_be_foreign(source: Run | None) -> bool:
    """Whether its policy may be another library's: from a user's method, or from a given file."""
    return any(
        isinstance(run.spec.method, UserMethod)
        or isinstance(getattr(run.spec, "source_policy", None), PolicyFile)
        for run in (source.lineage if source else ())
    )


def _uses_logs(settings: Settings) -> bool:
    return isinstance(settings, UserMethod) or hasattr(settings.method_class(), "uses_logs")


def _source_run(entry: MethodEntry, task: Task) -> Run:
    robot = task.source_robot
    spec = TransferRun(
        seed=0,
        source=robot,
        target=robot,
        steps=entry.budget_on(task),
        **entry.learning_on(task),
        evaluation=_SOURCE_EVALUATION,
        method=entry.settings,
        files=(*task.files, *entry.files),
    )
    return Run(_label(robot), SOURCE, spec)
