"""The studies whose tables a checkout holds, and whether a reproduction gave their runs."""

import csv
import json
import os
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from carryover.errors import InputError
from carryover.saving import write_whole
from carryover.workflow.ownership import LOCAL, WRITTEN, Written
from carryover.workflow.plan import RESULTS, Plan, builtin_studies
from carryover.workflow.products import Products
from carryover.workflow.study_record import RECORD

ALL = Path("all")
OUTDATED = RESULTS / "outdated.json"
"""The published studies that today's code would not give, and the commit that gives each."""
_OF_THIS_MACHINE = ("report.html", "latex/appendix.tex")
"""They name the commit and the software that trained the runs."""


def studies_named(path: Path) -> list[Path]:
    """The bare name `all` stands for every built-in study whose tables are in git."""
    if path != ALL or path.is_file():
        return [path]
    listed = _git("ls-files", RESULTS.as_posix())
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
        now = Products(self.plan).digests()
        shared = sorted(pair for pair in self.digests if pair[0] in now)
        differing = [
            f"{self.plan.results / path} has the digest {now[path]}, and {then} was published"
            for path, then in shared
            if now[path] != then
        ]
        return list(dict(shared)), differing

    def keep_committed(self) -> bool:
        """If the results are the committed ones, leave git nothing to show. Tells if they are."""
        results = self.plan.results
        if not (text := _committed(results / WRITTEN)):
            return False
        then, now = Written.model_validate_json(text), Written.read(results)
        if {name for name, _ in {*then.files} ^ {*now.files}} - {*_OF_THIS_MACHINE}:
            return False
        local = Written(files=sorted({*now.files} - {*then.files})).model_dump_json()
        write_whole({results / LOCAL: local.encode(), results / WRITTEN: text.encode()})
        return not _git("status", "--porcelain", "--", results.as_posix())


def _committed(path: Path) -> str:
    return _git("show", f"HEAD:./{path.as_posix()}")


def _git(*arguments: str) -> str:
    """Empty if it fails, as outside a checkout."""
    if not Path(".git").exists():
        return ""
    return subprocess.run(["git", *arguments], capture_output=True, encoding="utf-8").stdout
