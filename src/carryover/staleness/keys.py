"""A run's key: a hash of all that is known to decide its result before it trains."""

from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any

from carryover.hashing import json_digest
from carryover.matrixrl.settings import MetaRun
from carryover.staleness.revisions import parts_of, revisions
from carryover.study.cost import meta_seconds, transfer_seconds
from carryover.study.index import Entry
from carryover.study.runs import ListedRun, list_runs
from carryover.study.study import Part, Study
from carryover.study.transfer import TransferRun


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
        """A rough cost on one slow core."""
        spec = self.spec
        return meta_seconds(spec) if isinstance(spec, MetaRun) else transfer_seconds(spec)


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

    def keyed(run: ListedRun) -> Run:
        code = {part: revision(part) for part in parts_of(run.spec)}
        return Run(run.task, run.method, run.spec, code, keyed(run.source) if run.source else None)

    of_one_seed = {run.path: run for run in map(keyed, list_runs(study))}.values()
    return [run.with_seed(seed) for seed in study.seeds for run in of_one_seed]
