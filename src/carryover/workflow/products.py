"""What is made from a study's runs: fits, tables, groups of figures, LaTeX and the page.

Each product fills one folder in `.build`, from which its files are copied to the results. The
folder's name holds a key of the product's inputs and code, so after an edit it is missing.
"""

import csv
import json
import re
import shutil
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

from carryover.hashing import digest, json_digest
from carryover.inputs.fingerprints import PACKAGE, project_code
from carryover.papers import figure_groups
from carryover.staleness.reads.current import Read
from carryover.store.folder import StoredRun
from carryover.study.study import job_name
from carryover.workflow.jobs.job_list import ProductEntry
from carryover.workflow.jobs.product import MADE, READS, product_files
from carryover.workflow.plan import Plan
from carryover.workflow.processes import JOBS

_KEYED = re.compile(r"\w+(-\w+)?-[0-9a-f]{12}")


class Products:
    """The folders of a study's products, made or not."""

    def __init__(self, plan: Plan) -> None:
        self._plan, study = plan, plan.study
        self.index = plan.build / "index.json"
        listed = plan.index.model_dump_json(exclude={"study": {"figures", "title", "venue"}})
        self.tables = self._folder("tables", digest(listed.encode()))
        shared = [self.tables.name, study.venue]
        templates = [digest(p.read_bytes()) for p in sorted(PACKAGE.glob("report/templates/*"))]
        groups = figure_groups(study)
        self.own_figures = {
            label: self._folder(
                "own_figure",
                [*shared, label, figure.model_dump(mode="json")],
                *(() if figure.code or figure.scalars else groups.values()),
                name=job_name(label),
            )
            for label, figure in study.figures.items()
        }
        self.groups = {
            group: self._folder("figures", [*shared, sorted(study.figures)], module, name=group)
            for group, module in groups.items()
        }
        self.figures = [*self.own_figures.values(), *self.groups.values()]
        self.latex = self._folder("latex", [*shared, study.title, templates])
        drawn = [folder.name for folder in self.figures]
        self.page = self._folder("page", [self.tables.name, study.title, drawn, templates])
        self.fits: dict[str, Path] = {}
        self.fitted_as: dict[str, str] = {}
        """For each task with logs, the first task with the same robot and logs: it has the fit."""
        first_with: dict[str, str] = {}
        for label, task in study.transfer.tasks.items() if study.transfer else ():
            if task.logs:
                fit = task.model_dump_json(include={"robot", "source", "logs", "fit", "is_fitted"})
                first = self.fitted_as[label] = first_with.setdefault(fit, label)
                self.fits[first] = self._folder("fit", [first, fit], name=job_name(first))
        self.all = [self.tables, *self.figures, self.latex, self.page, *self.fits.values()]

    @property
    def are_built(self) -> bool:
        return all((folder / MADE).exists() for folder in self.all)

    @cached_property
    def entries(self) -> list[ProductEntry]:
        """How to make each product, in the order of the rules."""
        plan, index, tables = self._plan, self.index, self.tables

        def entry(rule: str, target: str, folder: Path, *arguments: object) -> ProductEntry:
            program, texts = folder.name.partition("-")[0], [*map(str, arguments)]
            return ProductEntry(rule, program, texts, str(folder), f"{plan.results}/{target}")

        fits = [
            entry("fit", f"fits/{task}/fit.json", out, task, index, plan.study_folder, out)
            for task, out in self.fits.items()
        ]
        figures = [
            entry("plot", f"figures/{self._first_figure}.pdf", out, label, index, tables, out)
            for label, out in (*self.groups.items(), *self.own_figures.items())
        ]
        return [
            *fits,
            entry("aggregate", "tables/summary.csv", tables, index, plan.results, tables),
            *figures,
            entry("latex", "latex/macros.tex", self.latex, index, tables, self.latex),
            entry("report", "report.html", self.page, index, tables, self.page, *self.figures),
        ]

    @property
    def _first_figure(self) -> str:
        """A figure that is always drawn. But --only may leave out one that the study replaces."""
        study = self._plan.study
        first, second = "regret-by-tasks", "regret-by-episode"
        if study.transfer:
            first, second = "learning-curves", "learning-curves-log"
        return second if self._plan.only and first in study.figures else first

    def digests(self) -> dict[str, str]:
        """The digest of each run that the tables were made from, by its path."""
        return {row["path"]: row["digest"] for row in run_rows(self.tables)}

    def stale(self, runs: Mapping[str, StoredRun]) -> set[Path]:
        """The folders that are missing, damaged, or made from other `runs` (given by path)."""
        stale = {f for f in self.all if product_files(f) is None or self._reads_changed(f)}
        if self.tables in stale or self.digests() != {p: run.digest for p, run in runs.items()}:
            stale.update(set(self.all) - set(self.fits.values()))
        if stale.intersection(self.own_figures.values()):
            stale.add(self.page)
        return stale

    def remove_earlier(self) -> None:
        """Delete the products of earlier states of the study."""
        for path in self._plan.build.iterdir():
            if _KEYED.fullmatch(path.name) and path not in self.all:
                shutil.rmtree(path)

    def _reads_changed(self, folder: Path) -> bool:
        reads = json.loads((folder / READS).read_bytes()) if (folder / READS).exists() else []
        return bool(reads and self._plan.inputs().changed(Read(*read) for read in reads))

    def _folder(self, program: str, inputs: object, *modules: str, name: str = "") -> Path:
        key = json_digest([inputs, project_code(f"{JOBS}.{program}", *modules)])[:12]
        return self._plan.build / "-".join(filter(None, [program, name, key]))


def run_rows(tables: Path) -> list[dict[str, str]]:
    """The rows of runs.csv and tuning_runs.csv. A study with nothing to do loads no pandas."""
    rows: list[dict[str, str]] = []
    for path in (tables / "runs.csv", *tables.glob("tuning_runs.csv")):
        with path.open(encoding="utf-8", newline="") as file:
            rows += csv.DictReader(file)
    return rows
