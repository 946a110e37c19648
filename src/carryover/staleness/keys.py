"""A study as a list of runs, each named by a key of all that decides its result."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any

from carryover.hashing import json_digest
from carryover.matrixrl.settings import MetaRun
from carryover.staleness.revisions import parts_of, revisions
from carryover.study.cost import transfer_seconds
from carryover.study.index import SOURCE, Entry
from carryover.study.meta import MetaPart
from carryover.study.methods import Settings, UserMethod, settings_of
from carryover.study.study import Part, Study
from carryover.study.transfer import Evaluation, MethodEntry, Task, TransferPart, TransferRun

_Code = Callable[[TransferRun | MetaRun], dict[str, str]]

_SOURCE_EVALUATION = Evaluation(points=4)


@dataclass(frozen=True)
class Run:
    task: str
    method: str
    spec: TransferRun | MetaRun
    code: dict[str, str]
    source: "Run | None" = None
    settings_hash: str = ""
    """Of the settings that all seeds share. It is computed if not given."""

    def __post_init__(self) -> None:
        if not self.settings_hash:
            shared = self.spec.model_dump(mode="json", exclude={"seed", "source_key"})
            object.__setattr__(self, "settings_hash", json_digest(without_blanks(shared)))

    def with_seed(self, seed: int) -> "Run":
        source = self.source.with_seed(seed) if self.source else None
        changes = {"seed": seed, **({"source_key": source.key} if source else {})}
        return replace(self, spec=self.spec.model_copy(update=changes), source=source)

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
        """A rough cost on one core."""
        spec = self.spec
        return 1 + spec.seconds if isinstance(spec, MetaRun) else transfer_seconds(spec)


def without_blanks(value: Any) -> Any:
    """Settings that are not set do not count, so a release can add one and keep the old keys."""
    if isinstance(value, list):
        return [without_blanks(item) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        name: item if name in ("options", "kwargs") else without_blanks(item)
        for name, item in value.items()
        if item is not None and item != {} and item != []
    }


def expand(study: Study) -> list[Run]:
    """Every run once; a source policy comes before the runs that need it."""
    revision = cache(lambda part: revisions([part])[part])

    def code(spec: TransferRun | MetaRun) -> dict[str, str]:
        return {part: revision(part) for part in parts_of(spec)}

    transfer = _transfer_runs(study.transfer, code) if study.transfer else ()
    meta = _meta_runs(study.meta, code) if study.meta else ()
    of_one_seed = {run.path: run for run in (*transfer, *meta)}.values()
    return [run.with_seed(seed) for seed in study.seeds for run in of_one_seed]


def _transfer_runs(part: TransferPart, code: _Code) -> Iterator[Run]:
    for label, task in part.tasks.items():
        source, methods = None, part.on(label).methods
        if not task.source_policy and any(m.settings.uses_source_policy for m in methods.values()):
            source = _source_run(task, code)
            yield source
        for name, method in methods.items():
            uses = method.settings.uses_source_policy
            spec = TransferRun(
                seed=0,
                source=task.source_robot,
                target=task.target_robot,
                steps=method.target_steps or task.target_steps,
                **method.learning_on(task),
                evaluation=task.evaluation,
                method=method.settings,
                source_policy=task.source_policy if uses else None,
                source_normaliser=task.source_normaliser if uses else None,
                source_actions=task.source_actions if uses else None,
                files=(*task.files, *method.files),
                logs=task.logs if task.is_fitted or _uses_logs(method.settings) else (),
                is_fitted=task.is_fitted,
            )
            yield Run(label, name, spec, code(spec), source if uses else None)


def _uses_logs(settings: Settings) -> bool:
    return isinstance(settings, UserMethod) or hasattr(settings.method_class(), "uses_logs")


def _source_run(task: Task, code: _Code) -> Run:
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
    return Run(robot.name.replace("/", "_"), SOURCE, spec, code(spec))


def _meta_runs(part: MetaPart, code: _Code) -> Iterator[Run]:
    for label in part.families:
        for name in part.methods:
            spec = part.run(label, name)
            yield Run(label, name, spec, code(spec))
