"""tables/study.json: the study and the code that a set of tables came from, for `verify`."""

import csv
from pathlib import Path
from typing import Any

from carryover.pipeline.plan import Plan
from carryover.runs.folder import write_json
from carryover.runs.keys import without_blanks

RECORD = "study.json"
RECORD_FORMAT = 1
_IN_NO_TABLE = {"title", "figures", "tuning"}


def describe_plan(plan: Plan) -> dict[str, Any]:
    study = (plan.whole or plan).study.model_dump(mode="json", exclude=_IN_NO_TABLE)
    return {
        "format": RECORD_FORMAT,
        "study": without_blanks(study),
        "only": list(plan.only),
        "code": {part: mark for run in plan.runs for part, mark in run.code.items()},
    }


def write_record(plan: Plan, tables: Path, path: Path) -> Path:
    with (tables / "runs.csv").open(encoding="utf-8", newline="") as file:
        digests = {row["path"]: row["digest"] for row in csv.DictReader(file)}
    write_json(path, describe_plan(plan) | {"digests": digests})
    return path
