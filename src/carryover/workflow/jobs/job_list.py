"""jobs.json: the plan of one command, as Snakemake's rules and their jobs read it.

The command that holds the study's lock writes it. No job reads the study file again.
"""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from carryover.errors import RunError
from carryover.matrixrl.settings import MetaRun
from carryover.saving import write_whole
from carryover.study.run import Run
from carryover.study.transfer import TransferRun

JOB_LIST = ".build/jobs.json"
STAGES = ".build/stages"
"""Has the lists that the checkpoint `next_stage` wrote during this command."""


class RunEntry(NamedTuple):
    rule: str
    task: str
    method: str
    spec: dict[str, Any]
    code: dict[str, str]
    seconds: float
    needs: dict[str, str]
    """The files that must come first: of its `source` run, its `fit`, or its `twin`."""


class ProductEntry(NamedTuple):
    rule: str
    program: str
    """A module beside this one, whose `main` takes `arguments` and fills `folder`."""
    arguments: list[str]
    folder: str
    target: str
    """One file that its rule is sure to write."""


@dataclass
class JobList:
    """Paths start at the current folder. A run goes by the path of its run.json."""

    results: str
    study_folder: str = ""
    study_file: str = ""
    claims: list[str] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)
    """The command's environment variables, as `masked` gives them."""
    record: dict[str, Any] = field(default_factory=dict)
    """tables/study.json, without the runs' digests."""
    runs: dict[str, RunEntry] = field(default_factory=dict)
    products: list[ProductEntry] = field(default_factory=list)
    stale: set[str] = field(default_factory=set)
    """The runs, and the targets of the products, whose jobs have work to do."""
    retrain: set[str] = field(default_factory=set)
    """The runs that train although they are finished."""
    open_stage: int | None = None
    """The number of the stage that these runs complete, if another may follow."""

    def write(self, file: Path | None = None) -> None:
        # Keys stay unsorted: a user's method gets its options in the order of the study file.
        text = json.dumps(vars(self), default=sorted)
        write_whole({file or Path(self.results, JOB_LIST): text.encode()})

    @classmethod
    def read(cls, results: Path, file: Path | None = None) -> "JobList":
        jobs = cls(**json.loads((file or results / JOB_LIST).read_bytes()))
        jobs.runs = {path: RunEntry(*entry) for path, entry in jobs.runs.items()}
        jobs.products = [ProductEntry(*entry) for entry in jobs.products]
        jobs.stale, jobs.retrain = set(jobs.stale), set(jobs.retrain)
        return jobs

    def run(self, path: str) -> Run:
        if not (entry := self.runs.get(path)):
            raise RunError("the study changed after the command had read it. Run it again")
        spec = (MetaRun if entry.rule == "meta" else TransferRun).model_validate(entry.spec)
        source = self.run(entry.needs["source"]) if "source" in entry.needs else None
        return Run(entry.task, entry.method, spec, entry.code, source)

    def targets(self, *rules: str) -> list[str]:
        """The file that stands for each job of these rules."""
        return list(dict.fromkeys(each.target for each in self.products if each.rule in rules))

    def products_beside(self, file: Path) -> list[ProductEntry]:
        """The products that are published in the folder of `file`. One rule makes them all."""
        return [each for each in self.products if Path(each.target).parent == file.parent]


def list_after(results: Path, stage: int) -> Path:
    """The output of the checkpoint that follows `stage`."""
    return results / STAGES / f"after-{stage}.json"


def results_of(target: Path) -> Path:
    """The folder results/STUDY that holds `target`."""
    return Path(*target.parts[:2])
