"""A study's runs, and where each thing that it makes lies."""

import json
import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from carryover.errors import InputError, unknown
from carryover.runs.keys import Run, expand
from carryover.study.files import WITH_PATHS
from carryover.study.fingerprints import PACKAGE, digest, project_code
from carryover.study.index import Index
from carryover.study.load import Origins, load_study, refuse_too_many
from carryover.study.study import Study

RESULTS = Path("results")
WORKFLOW = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parents[1]
"""The folder of the Snakefile and of `params/`: inside a wheel, or the checkout."""


@dataclass(frozen=True)
class Plan:
    study: Study
    origins: Origins
    runs: list[Run]

    @property
    def name(self) -> str:
        return self.origins.path.stem

    @property
    def results(self) -> Path:
        return RESULTS / self.name

    @property
    def build(self) -> Path:
        return self.results / ".build"

    def folder(self, run: Run) -> Path:
        return self.results / run.path

    def log(self, run: Run) -> Path:
        return self.results / "logs" / f"{run.name}-{run.key}.log"

    @cached_property
    def index(self) -> Index:
        entries = (run.entry for run in self.runs)
        ordered = sorted(
            entries, key=lambda e: (e.part != "transfer", e.task, e.method, e.seed, e.key)
        )
        return Index(name=self.name, study=self.study, runs=tuple(ordered))

    @cached_property
    def tables(self) -> Path:
        """Where the tables are built, keyed by the study, its runs and the code that makes them."""
        content = json.dumps(self.index.model_dump(mode="json"), sort_keys=True)
        return self.build / f"tables-{_key(content, 'carryover.jobs.tables')}"

    @cached_property
    def report(self) -> Path:
        templates = (p for p in sorted((PACKAGE / "report").rglob("*.*")) if ".py" not in p.suffix)
        content = self.tables.name + "".join(digest(path.read_bytes()) for path in templates)
        return self.build / f"report-{_key(content, 'carryover.jobs.report')}"

    @property
    def index_file(self) -> Path:
        return self.tables.with_suffix(".json")

    def write_index(self) -> None:
        self.index_file.write_text(self.index.model_dump_json(context=WITH_PATHS), "utf-8")


def _key(content: str, module: str) -> str:
    return digest(f"{content}{project_code(module)}".encode())[:12]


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
