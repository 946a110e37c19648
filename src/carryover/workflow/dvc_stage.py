"""A study as one DVC stage. DVC snapshots and shares; it is Snakemake that decides what to run."""

import os
import shlex
from io import StringIO
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from carryover.inputs.files import WITH_PATHS
from carryover.workflow.plan import WORKFLOW, Plan


def stage_text(plan: Plan, folder: Path) -> str:
    """The text of a dvc.yaml that lies in `folder` and runs the study in the current one."""
    study, results = plan.origins.path.as_posix(), plan.results.as_posix()
    stage: dict[str, Any] = {"cmd": f"carryover run {shlex.quote(study)}"}
    if folder != Path():
        stage["wdir"] = os.path.relpath(Path(), folder)
    names_files = plan.study.model_dump_json(context=WITH_PATHS) != plan.study.model_dump_json()
    names_files |= bool(plan.study.external or plan.study.tuning)
    if Path.cwd() == WORKFLOW and not (names_files or plan.origins.is_part_of_another):
        stage["deps"] = ["Snakefile", "src", "workflow"]
    else:
        # DVC cannot watch an installed package or follow imports. A no-op costs a second.
        stage["always_changed"] = True
    stage["params"] = [{study: None}]
    stage["outs"] = [{f"{results}/runs": {"persist": True}}] + [
        {f"{results}/{name}": {"persist": True, "cache": False}}
        for name in ("tables", "figures", "latex", "report.html")
    ]
    tables = Path(os.path.relpath(plan.results / "tables", folder)).as_posix()
    document = {
        "stages": {"study": stage},
        "metrics": [f"{tables}/metrics.json"],
        "plots": [
            {f"{tables}/{name}": {"template": "scatter", "x": x, "y": y}}
            for name, x, y, part in (
                ("curves.csv", "steps", "return", plan.study.transfer),
                ("regret.csv", "tasks_seen", "transfer_regret", plan.study.meta),
            )
            if part
        ],
    }
    text = StringIO()
    YAML().dump(document, text)
    return text.getvalue()
