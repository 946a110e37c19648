"""A study's runs, and where each thing that it makes lies."""

import json
import os
import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path

from carryover.errors import InputError, unknown
from carryover.inputs.fingerprints import PACKAGE
from carryover.staleness.reads.current import CurrentInputs
from carryover.staleness.reads.variables import variables_now
from carryover.staleness.revisions import expand
from carryover.store.folder import MANIFEST
from carryover.study.candidates import possible_winners, with_winners
from carryover.study.decisions import Decisions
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
SEQUENCE_STUDY = WORKFLOW / "examples/three-shifts.yaml"
"""The one built-in study outside `params/`. It lies beside the example methods that it compares."""
SNAKEFILE = WORKFLOW / "Snakefile"
PREPARED = "CARRYOVER_PREPARED"
"""The variable that tells Snakemake which studies `carryover run` has prepared, joined by `/`."""
RECORD = "study.json"
"""Lies with the tables, and says what they came from."""
RETRAINING = "retraining.json"
"""Lies in a study's `.build` from the start of a `--retrain` until its results are published."""


@dataclass(frozen=True)
class Plan:
    """With patterns in `only`, `study` and `runs` are the part of `whole` that matches them.

    If results decide the study's later runs, `runs` are those up to the stage that is `decided`.
    """

    study: Study
    origins: Origins
    runs: list[Run]
    only: tuple[str, ...] = ()
    whole: "Plan | None" = None
    variables: dict[str, str] = field(default_factory=variables_now, compare=False, repr=False)
    decided: Decisions = field(default_factory=Decisions)

    @property
    def has_stages(self) -> bool:
        """Whether results decide which runs the study has."""
        return self.study.adds_seeds or self.study.tunes

    @property
    def is_open(self) -> bool:
        """Whether another stage may follow this one."""
        return self.has_stages and not self.decided.is_final

    def at(self, decided: Decisions) -> "Plan":
        """The same study, with the runs that these decisions give it."""
        return self if decided == self.decided else self._expanded(decided)

    def _expanded(self, decided: Decisions) -> "Plan":
        if not self.has_stages:
            return self
        study = with_winners(self.study, decided.winners)
        runs = expand(study, decided.seeds if study.adds_seeds else {})
        return replace(self, study=study, runs=runs, decided=decided)

    def with_every_seed(self) -> "Plan":
        most = dict.fromkeys(self.study.methods(), self.study.looks[-1])
        seeds = dict.fromkeys(self.study.tasks(), most)
        return self.at(self.decided.model_copy(update={"seeds": seeds}))

    @cached_property
    def possible_runs(self) -> list[Run]:
        """Every run that any stage could ask for."""
        if not self.has_stages:
            return self.runs
        others = (self.at(Decisions(winners=each)) for each in possible_winners(self.study))
        plans = (plan.with_every_seed() for plan in (self, *others))
        return list({run.path: run for plan in plans for run in plan.runs}.values())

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

    def matching(self, patterns: Sequence[str], option: str, runs: Sequence[Run] = ()) -> list[Run]:
        """Those of `runs`, or of the plan's, whose `task/method/seedK` matches any of `patterns`.

        A pattern may also match whole parts of that name. A swept label matches all of its values.
        """
        runs = runs or self.runs
        paths: set[str] = set()
        for pattern in patterns:
            forms = (pattern, f"{pattern}/*", f"*/{pattern}", f"*/{pattern}/*")
            hits = {
                run.path
                for run in runs
                for name in (run.name, re.sub("@[^/]*", "", run.name))
                if any(fnmatchcase(name, form) for form in forms)
            }
            if not hits:
                raise InputError(
                    f"{option} {pattern!r} matches no run. Runs are named like {runs[-1].name}"
                )
            paths |= hits
        return [run for run in runs if run.path in paths]

    def with_sources(self, runs: Sequence[Run]) -> list[Run]:
        """`runs`, the runs that their policies come from, and those before them in a sequence."""
        part, wanted = self.study.transfer, set()
        for run in (run for run in runs if run.part == "transfer"):
            tasks = part.up_to(run.task)[:-1] if part and run.task in part.tasks else ()
            wanted |= {(task, run.method, run.spec.seed) for task in tasks}
        earlier = [run for run in self.runs if (run.task, run.method, run.spec.seed) in wanted]
        paths = {each.path for run in (*runs, *earlier) for each in run.lineage}
        return [run for run in self.runs if run.path in paths]

    def restricted(self, patterns: Sequence[str]) -> "Plan":
        if not patterns:
            return self
        # Patterns choose among the reported runs. A chosen method is tuned on each chosen task.
        first = self.at(Decisions(winners=possible_winners(self.study)[0]))
        reported = [run for run in first.runs if run.spec.seed in self.study.seeds]
        first = replace(first, runs=reported)
        runs = first.with_sources(first.matching(patterns, "--only"))
        study = subset(first.study, *([run.entry for run in each] for each in (first.runs, runs)))
        part = Plan(study, self.origins, runs, tuple(patterns), self)
        if study.adds_seeds and any(re.search(r"seed[\d\[?]", pattern) for pattern in patterns):
            left_out = {"is_partial": True, "seeds_left_out": study.looks[-1] - len(study.seeds)}
            part = replace(part, study=study.model_copy(update=left_out))
        return part._expanded(self.decided)


def builtin_studies() -> dict[str, Path]:
    return {file.stem: file for file in (*BUILTINS.rglob("*.yaml"), SEQUENCE_STUDY)}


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
    """A study with stages gets the runs of its published tables. `stages.replay` finds today's."""
    study, origins = load_study(find_study(path))
    if not re.fullmatch(r"\w([\w .,+()@=-]*[\w)])?", unicodedata.normalize("NFC", path.stem)):
        raise InputError(
            f"{path}: the file's name becomes a folder's. Rename it with letters, digits, "
            "spaces, - and _"
        )
    runs = expand(study)
    refuse_too_many(len(runs))
    plan = Plan(study, origins, runs)
    if plan.has_stages:
        with suppress(OSError, ValueError, KeyError, TypeError):
            record = json.loads((plan.results / "tables" / RECORD).read_bytes())
            return plan.at(Decisions.model_validate(record["decided"]))
    return plan
