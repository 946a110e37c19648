"""A study's runs, and where each thing that it makes lies."""

import os
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

from carryover.errors import InputError, unknown
from carryover.inputs.fingerprints import PACKAGE
from carryover.staleness.keys import Run, expand
from carryover.staleness.reads.current import Staleness
from carryover.staleness.reads.variables import variables_now
from carryover.study.index import SOURCE, Index
from carryover.study.load import load_study, refuse_too_many
from carryover.study.origins import Origins
from carryover.study.study import Study
from carryover.workflow.jobs.run import Order

RESULTS = Path("results")
WORKFLOW = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parents[1]
"""The folder of the Snakefile and of `params/`: inside a wheel, or the checkout."""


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

    def folder(self, run: Run) -> Path:
        return self.results / run.path

    def log(self, run: Run) -> Path:
        return self.results / "logs" / f"{run.name}-{run.key}.log"

    def staleness(self) -> Staleness:
        return Staleness(self.study_folder, self.variables)

    def order(self, run: Run) -> Order:
        return Order(run, self.study_folder, self.results, self._claims, self.variables)

    @cached_property
    def _claims(self) -> tuple[str, ...]:
        return tuple(sorted(claim.digest for claim in self.study.claims.values()))

    def order_file(self, run: Run) -> Path:
        return self.build / "orders" / f"{run.name}-{run.key}.json"

    @cached_property
    def index(self) -> Index:
        entries = (run.entry for run in self.runs)
        ordered = sorted(
            entries, key=lambda e: (e.part != "transfer", e.task, e.method, e.seed, e.key)
        )
        file = os.path.relpath(path := self.origins.path)
        if self.study_folder == WORKFLOW / "params":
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
        targets = [run for run in runs if run.method != SOURCE]
        return Plan(_cut_down(self, targets), self.origins, runs, tuple(patterns), self)


def _cut_down(whole: Plan, runs: list[Run]) -> Study:
    study, exist = whole.study, {(run.task, run.method, run.spec.seed) for run in whole.runs}
    seeds = tuple(sorted({run.spec.seed for run in runs}))
    parts: dict[str, Any] = {}
    labels: set[tuple[object, ...]] = set()
    for name, group in (("transfer", "tasks"), ("meta", "families")):
        own = {(run.task, run.method, run.spec.seed) for run in runs if run.part == name}
        tasks, methods = ({each[at] for each in own} for at in (0, 1))
        if absent := exist.intersection(product(tasks, methods, seeds)) - own:
            raise InputError(
                "tables need each chosen method on each chosen task and seed, and --only leaves "
                "out {}/{}/seed{}. Add it, or give one pattern to a command".format(*min(absent))
            )
        parts[name] = None
        if own:
            part = getattr(study, name)
            kept = {
                key: {
                    label: entry for label, entry in getattr(part, key).items() if label in chosen
                }
                for key, chosen in ((group, tasks), ("methods", methods))
            }
            parts[name] = part.model_copy(update=kept)
        labels |= {*product([name], ["task"], tasks), *product([name], ["method"], methods)}
    swept = tuple(one for one in study.swept if (one.part, one.axis, one.label) in labels)
    external = {
        label: shown
        for label, curves in study.external.items()
        if (shown := {t: c for t, c in curves.items() if ("transfer", "task", t) in labels})
    }
    if len(runs) < sum(run.method != SOURCE for run in whole.runs):
        sizes = {label: len(study.tasks_of_claim(claim)) for label, claim in study.claims.items()}
        left_out = len(study.seeds) - len(seeds)
        parts |= {"is_partial": True, "seeds_left_out": left_out, "whole_claims": sizes}
    return study.model_copy(update=parts | {"seeds": seeds, "swept": swept, "external": external})


def find_study(path: Path) -> Path:
    """`path`, or the built-in study of that bare name."""
    if path.is_file() or len(path.parts) != 1 or path.suffix:
        return path
    builtins = {file.stem: file for file in (WORKFLOW / "params").glob("*.yaml")}
    if path.name not in builtins and not path.exists():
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
