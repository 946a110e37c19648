"""What is made from a study's runs. Each product is one Snakemake job, and fills one folder.

The folder's name holds a key of the product's inputs and of the code that makes it, so Snakemake
builds whatever an edit has changed because it is missing.
"""

import csv
import json
import re
import shutil
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from carryover.hashing import digest, json_digest
from carryover.inputs.files import WITH_PATHS
from carryover.inputs.fingerprints import PACKAGE, project_code
from carryover.papers import figure_groups
from carryover.staleness.reads.current import Read
from carryover.store.folder import StoredRun
from carryover.study.study import job_name
from carryover.workflow.jobs.outcome import OUTCOMES
from carryover.workflow.jobs.product import MADE, READS, product_files
from carryover.workflow.plan import RETRAINING, Plan
from carryover.workflow.processes import JOBS

_KEYED = re.compile(r"\w+(-\w+)?-[0-9a-f]{12}(\.json)?")


class ProductJob(NamedTuple):
    """`kind` is a module in `jobs/`, and `name` that of its Snakemake rule."""

    kind: str
    name: str
    folder: Path
    log: Path
    inputs: list[str]
    arguments: list[object]


class Products:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        study = plan.study
        listed = plan.index.model_dump_json(exclude={"study": {"figures", "title", "venue"}})
        self.tables = self._folder("tables", digest(listed.encode()))
        templates = [digest(p.read_bytes()) for p in sorted(PACKAGE.glob("report/templates/*"))]
        groups = figure_groups(study)
        self.own_figures = {
            label: self._folder(
                "own_figure",
                [self.tables.name, study.venue, label, figure.model_dump(mode="json")],
                *(() if figure.code or figure.scalars else groups.values()),
                name=job_name(label),
            )
            for label, figure in study.figures.items()
        }
        self.groups = {
            group: self._folder(
                "figures",
                [self.tables.name, study.venue, sorted(study.figures)],
                module,
                name=group,
            )
            for group, module in groups.items()
        }
        self.figures = [*self.own_figures.values(), *self.groups.values()]
        self.latex = self._folder("latex", [self.tables.name, study.venue, study.title, templates])
        drawn = [folder.name for folder in self.figures]
        self.page = self._folder("page", [self.tables.name, study.title, drawn, templates])
        tasks = study.transfer.tasks if study.transfer else {}
        self.fits: dict[str, Path] = {}
        """By task. Tasks that differ in neither robot nor logs share the first one's."""
        firsts: dict[str, str] = {}
        for label, task in ((label, task) for label, task in tasks.items() if task.logs):
            inputs = task.model_dump_json(include={"robot", "source", "logs", "fit", "is_fitted"})
            first = firsts.setdefault(inputs, label)
            name = f"{list(firsts).index(inputs) + 1}_{job_name(first)}"
            self.fits[label] = self._folder("fit", [first, inputs], name=name)
        self.fitted = {label: self.fits[label] for label in firsts.values()}
        self.all = [self.tables, *self.figures, self.latex, self.page, *self.fitted.values()]
        self.index = self.tables.with_suffix(".json")

    @property
    def are_built(self) -> bool:
        return all((folder / MADE).exists() for folder in self.all)

    def jobs(self, manifests: list[str]) -> Iterator[ProductJob]:
        def job(folder: Path, needed: Iterable[Path], *arguments: object) -> ProductJob:
            log, inputs = self.log(folder), [str(each / MADE) for each in needed]
            kind, name = folder.name.partition("-")[0], log.stem.replace("-", "_")
            return ProductJob(kind, name, folder, log, inputs, [*arguments])

        index, tables = self.index, self.tables
        for label, folder in self.fitted.items():
            yield job(folder, [], label, index, self._plan.study_folder, folder)
        yield job(tables, [], index, self._plan.results, tables)._replace(inputs=manifests)
        for label, folder in (*self.groups.items(), *self.own_figures.items()):
            yield job(folder, [tables], label, index, tables, folder)
        yield job(self.latex, [tables], index, tables, self.latex)
        yield job(self.page, [tables, *self.figures], index, tables, self.page, *self.figures)

    def log(self, folder: Path) -> Path:
        return self._plan.results / "logs" / f"{folder.name.rpartition('-')[0]}.log"

    def write_index(self) -> None:
        self.index.write_text(self._plan.index.model_dump_json(context=WITH_PATHS), "utf-8")

    def run_rows(self) -> list[dict[str, str]]:
        """Those of runs.csv. A study with nothing to do should not wait for pandas to load."""
        with (self.tables / "runs.csv").open(encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file))

    def digests(self) -> dict[str, str]:
        return {row["path"]: row["digest"] for row in self.run_rows()}

    def drop_stale(self, runs: Mapping[str, StoredRun]) -> None:
        """Remove what is damaged, or was made from other results than `runs`, given by path."""
        digests = {path: run.digest for path, run in runs.items()}
        is_stale = product_files(self.tables) is None or self.digests() != digests
        for folder in self.all:
            is_old = is_stale and folder not in self.fitted.values()
            if is_old or product_files(folder) is None or self._reads_changed(folder):
                shutil.rmtree(folder, ignore_errors=True)
        if not all(folder.exists() for folder in self.own_figures.values()):
            shutil.rmtree(self.page, ignore_errors=True)

    def _reads_changed(self, folder: Path) -> bool:
        reads = json.loads((folder / READS).read_bytes()) if (folder / READS).exists() else []
        return bool(self._plan.inputs().changed(Read(*read) for read in reads))

    def drop_others(self) -> None:
        (self._plan.build / RETRAINING).unlink(missing_ok=True)
        for name in ("jobs", OUTCOMES):
            shutil.rmtree(self._plan.build / name, ignore_errors=True)
        for path in self._plan.build.iterdir():
            if _KEYED.fullmatch(path.name) and path not in (*self.all, self.index):
                shutil.rmtree(path) if path.is_dir() else path.unlink()

    def _folder(self, job: str, inputs: object, *modules: str, name: str = "") -> Path:
        key = json_digest([inputs, project_code(f"{JOBS}.{job}", *modules)])[:12]
        return self._plan.build / "-".join(filter(None, [job, name, key]))
