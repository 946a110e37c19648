"""The studies whose tables a checkout holds, and whether a reproduction gave their runs."""

import csv
import json
import os
import shutil
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from carryover.errors import InputError
from carryover.store.folder import MANIFEST, open_run
from carryover.workflow.plan import RESULTS, Plan, builtin_studies
from carryover.workflow.study_record import RECORD, read_record

ALL = Path("all")
OUTDATED = RESULTS / "outdated.json"
"""The published studies that today's code would not give, and the commit that gives each."""


def studies_named(path: Path) -> list[Path]:
    """The bare name `all` stands for every built-in study whose tables are in git."""
    if path != ALL or path.is_file():
        return [path]
    listed = git_output("ls-files", RESULTS.as_posix())
    files = map(Path, listed.splitlines()) if listed else RESULTS.glob("*/tables/*")
    names = {path.parts[1] for path in files if path.name == RECORD}
    if not (found := [file for name, file in sorted(builtin_studies().items()) if name in names]):
        raise InputError("`all` needs published tables in results/. Run it in carryover's checkout")
    return [Path(os.path.relpath(file)) for file in found]


def outdated_note(plan: Plan) -> str:
    """How to reproduce the study's published tables, if they are of earlier code. Else empty."""
    commit = json.loads(OUTDATED.read_bytes()).get(plan.name) if OUTDATED.is_file() else None
    if not commit:
        return ""
    return (
        f"The published tables of {plan.name} come from earlier code. To reproduce, verify or draw "
        f"them, first run `git checkout {commit}`"
    )


def is_finished(plan: Plan) -> bool:
    """Whether all of the study's runs are in its results, and in its tables."""
    has_runs = all((plan.folder(run) / MANIFEST).exists() for run in plan.runs)
    return has_runs and has_current_tables(plan)


def has_current_tables(plan: Plan) -> bool:
    """Whether the tables are of the runs that the study has now. It needs no run."""
    if not (plan.results / "tables" / RECORD).exists():
        return False
    listed = read_record(plan.results / "tables")["digests"]
    return not plan.is_open and set(listed) == {run.path for run in plan.runs}


@dataclass(frozen=True)
class Published:
    """Take it before the study runs. A run may have been given two digests, by an edit."""

    plan: Plan
    digests: set[tuple[str, str]]

    @classmethod
    def of(cls, plan: Plan) -> "Published":
        """From the last commit, which no run can change, and from the tables as they lie."""
        digests: set[tuple[str, str]] = set()
        for name in ("runs.csv", RECORD):
            path = plan.results / "tables" / name
            texts = _committed(path), path.read_text("utf-8") if path.is_file() else ""
            for text in filter(None, texts):
                with suppress(KeyError, ValueError):  # Format 1 has no digests.
                    rows = csv.DictReader(text.splitlines())
                    pairs = (
                        json.loads(text)["digests"].items()
                        if name == RECORD
                        else [(row["path"], row["digest"]) for row in rows]
                    )
                    digests.update(pairs)
        return cls(plan, digests)

    def compared(self) -> tuple[list[str], list[str]]:
        """The published runs that the study still has, and a line for each that differs."""
        now = {run.path: open_run(self.plan.folder(run)).digest for run in self.plan.runs}
        shared = sorted(pair for pair in self.digests if pair[0] in now)
        differing = [
            f"{self.plan.results / path} has the digest {now[path]}, and {then} was published"
            for path, then in shared
            if now[path] != then
        ]
        return list(dict(shared)), differing


def _committed(path: Path) -> str:
    return git_output("show", f"HEAD:./{path.as_posix()}")


def git_output(*arguments: str, stdin: str = "") -> str:
    """Empty if it fails, as outside a repository."""
    if not shutil.which("git"):
        return ""
    command = ["git", *arguments]
    return subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8").stdout
