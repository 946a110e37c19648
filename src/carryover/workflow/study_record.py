"""tables/study.json: the study and the code that a set of tables came from, for `verify`."""

import csv
import json
from pathlib import Path
from typing import Any

from carryover.errors import InputError
from carryover.staleness.keys import without_blanks
from carryover.store.folder import write_json
from carryover.workflow.plan import Plan

RECORD = "study.json"
RECORD_FORMAT = 1
_NOT_RECORDED = {"title", "figures", "tuning", "is_partial", "seeds_left_out", "whole_claims"}
"""These reach no table, or follow from the study's file and `only`."""


class NewerRecordError(InputError):
    """The record has a format that this release does not know."""


def describe_plan(plan: Plan) -> dict[str, Any]:
    study = (plan.whole or plan).study.model_dump(mode="json", exclude=_NOT_RECORDED)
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


def read_record(tables: Path) -> dict[str, Any]:
    path = tables / RECORD
    try:
        record = json.loads(path.read_bytes())
        if record["format"] <= RECORD_FORMAT:
            mappings = {name: {**record[name]} for name in ("study", "code", "digests")}
            return mappings | {"only": [*record["only"]]}
    except (OSError, ValueError, KeyError, TypeError):
        raise InputError(f"{path} is missing or damaged. Run its study again") from None
    raise NewerRecordError(f"{tables} comes from a newer release. Upgrade carryover")
