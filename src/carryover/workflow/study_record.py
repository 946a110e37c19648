"""tables/study.json: the study and the code that a set of tables came from, for `verify`."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from carryover.differences import Difference, differences
from carryover.errors import InputError
from carryover.hashing import json_digest
from carryover.learners.registry import LEARNERS
from carryover.study.run import without_blanks
from carryover.study.study import NEGLIGIBLE
from carryover.study.transfer import TransferPart
from carryover.workflow.plan import RECORD as RECORD
from carryover.workflow.plan import Plan

RECORD_FORMAT = 2
"""Tables of format 1 have plain t intervals of differences, and verdicts by an earlier rule."""
DEFAULTS = "the methods' defaults"
_NOT_RECORDED: Any = dict.fromkeys(
    ("title", "figures", "style", "tuning", "is_partial", "seeds_left_out"), True
) | {"transfer": {"winners": True, "tasks": {"__all__": {"method_defaults"}}}}
"""These reach no table, or follow from the study's file, `only` and `decided`."""


class NewerRecordError(InputError):
    """The record has a format that this release does not know."""


def describe_plan(plan: Plan) -> dict[str, Any]:
    """The methods' defaults count as code, since the study's file does not show them."""
    study = (plan.whole or plan).study
    code = {part: mark for run in plan.runs for part, mark in run.code.items()}
    if (part := plan.study.transfer) and (defaults := _method_defaults(part)):
        code[DEFAULTS] = json_digest(defaults)
    return {
        "format": RECORD_FORMAT,
        "study": without_blanks(study.model_dump(mode="json", exclude=_NOT_RECORDED)),
        "only": list(plan.only),
        "code": code,
        **({"decided": plan.decided.model_dump()} if plan.has_stages else {}),
    }


def _method_defaults(part: TransferPart) -> dict[str, Any]:
    return {
        f"{label}/{name}": defaults
        for label, task in part.tasks.items()
        for name, method in part.on(label).methods.items()
        if (defaults := method.defaults_on(task))
    }


def study_differences(old: Any, new: Any) -> Iterator[Difference]:
    """Every task has settings for each learner, so a release that adds one changes no study."""
    for found in differences(old, new):
        is_of_a_task = found.keys[:2] == ("transfer", "tasks") and len(found.keys) == 4
        if not (is_of_a_task and found.keys[3] in LEARNERS):
            yield found


def read_record(tables: Path) -> dict[str, Any]:
    path = tables / RECORD
    try:
        record = json.loads(path.read_bytes())
        if record["format"] <= RECORD_FORMAT:
            mappings = {name: {**record[name]} for name in ("study", "code", "digests")}
            mappings["study"].setdefault("negligible", NEGLIGIBLE)
            return mappings | {"only": [*record["only"]], "format": record["format"]}
    except (OSError, ValueError, KeyError, TypeError):
        raise InputError(f"{path} is missing or damaged. Run its study again") from None
    raise NewerRecordError(f"{tables} comes from a newer release. Upgrade carryover")
