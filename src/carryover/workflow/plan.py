"""A study's runs, and where each thing that it makes lies."""

import os
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path

from carryover.errors import InputError, unknown
from carryover.inputs.fingerprints import PACKAGE
from carryover.staleness.reads.current import CurrentInputs
from carryover.staleness.reads.variables import variables_now
from carryover.staleness.revisions import expand
from carryover.store.folder import MANIFEST
from carryover.study.document import Origins
from carryover.study.index import Index, subset
from carryover.study.load import load_study
from carryover.study.outline import refuse_too_many
from carryover.study.run import Run
from carryover.study.study import Study
from carryover.workflow.jobs.run import RunJob

RESULTS = Path("results")
WORKFLOW = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parents[1]
"""The folder of the Snakefile and of `params/`: inside a wheel, or the checkout."""
BUILTINS = WORKFLOW / "params"
SNAKEFILE = WORKFLOW / "Snakefile"
PREPARED = "CARRYOVER_PREPARED"
"""The variable that tells Snakemake which studies `carryover run` has prepared, joined by `/`."""
RETRAINING = "retraining.json"
"""Lies in a study's `.build` from the start of a `--retrain` until its results are published."""


@dataclass(frozen=True)
class Plan:
    """With patterns in `only`, `study` and `runs` are the part of `whole` that matches them."""

    study: Study
    origins: Origins
    runs: list[Run]
    only: tuple[str, ...] = ()
    whole: "Plan | None" = None
    variables: dict[str, str] = field(default_factory=variables_now, compare=False, repr=False)

    @property
    def name(self) -> str:
        return self.origins.path.stem

    @cached_property
    def results(self) -> Path:
        return RESULTS / self.name

    @property
    def build(self) -> Path:
        return self.results / ".build"

    @property
    def study_folder(self) -> Path:
        return self.origins.path.absolute().parent

    @property
    def is_builtin(self) -> bool:
        return self.study_folder.is_relative_to(BUILTINS)

    def folder(self, run: Run) -> Path:
        return self.results / run.path

    def manifest(self, run: Run) -> Path:
        return self.folder(run) / MANIFEST

    def log(self, run: Run) -> Path:
        return self.results / "logs" / f"{run.name}-{run.key}.log"

    def inputs(self) -> CurrentInputs:
        return CurrentInputs(self.study_folder, self.variables)

    def job(self, run: Run) -> RunJob:
        return RunJob(run, self.study_folder, self.results, self.claims, self.variables)

    @cached_property
    def claims(self) -> tuple[str, ...]:
        """The digests of the claims that the study states."""
        return tuple(sorted(claim.digest for claim in self.study.claims.values()))

    @cached_property
    def index(self) -> Index:
        entries = (run.entry for run in self.runs)
        ordered = sorted(
            entries, key=lambda e: (e.part != "transfer", e.task, e.method, e.seed, e.key)
        )
        file = os.path.relpath(path := self.origins.path)
        if self.is_builtin:
            file = self.name
        elif file.startswith(os.pardir):  # No report gives a path of this machine.
            file = path.name
        runs = tuple(ordered)
        return Index(name=self.name, study=self.study, runs=runs, only=self.only, file=file)

    def matching(self, patterns: Sequence[str], option: str) -> list[Run]:
        """The runs whose `task/method/seedK`, or whole parts of it, match any of `patterns`."""
        paths: set[str] = set()
        for pattern in patterns:
            forms = (pattern, f"{pattern}/*", f"*/{pattern}", f"*/{pattern}/*")
            hits = {r.path for r in self.runs if any(fnmatchcase(r.name, form) for form in forms)}
            if not hits:
                raise InputError(
                    f"{option} {pattern!r} matches no run. Runs are named like {self.runs[-1].name}"
                )
            paths |= hits
        return [run for run in self.runs if run.path in paths]

    def with_sources(self, runs: Sequence[Run]) -> list[Run]:
        paths = {each.path for run in runs for each in (run, run.source) if each}
        return [run for run in self.runs if run.path in paths]

    def restricted(self, patterns: Sequence[str]) -> "Plan":
        if not patterns:
            return self
        runs = self.with_sources(self.matching(patterns, "--only"))
        study = subset(self.study, *([run.entry for run in each] for each in (self.runs, runs)))
        return Plan(study, self.origins, runs, tuple(patterns), self)


def builtin_studies() -> dict[str, Path]:
    return {file.stem: file for file in BUILTINS.rglob("*.yaml")}


def find_study(path: Path) -> Path:
    """`path`, or the built-in study of that bare name."""
    if path.is_file() or len(path.parts) != 1:
        return path
    builtins = builtin_studies()
    if not (path.name in builtins or path.suffix or path.exists()):
        nearest = unknown("built-in study", path.name, builtins)
        raise InputError(f"{path}: there is no such file, and it is an {nearest}")
    return builtins.get(path.name, path)


def make_plan(path: Path) -> Plan:
    study, origins = load_study(find_study(path))
    if not re.fullmatch(r"\w([\w .,+()@=-]*[\w)])?", unicodedata.normalize("NFC", path.stem)):
        raise InputError(
            f"{path}: the file's name becomes a folder's. Rename it with letters, digits, "
            "spaces, - and _"
        )
    runs = expand(study)
    refuse_too_many(len(runs))
    return Plan(study, origins, runs)
