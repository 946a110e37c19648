"""carryover update-stage, which DVC runs after a study's stage."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING

from carryover.cli.terminal import StudyFile, say

if TYPE_CHECKING:
    from carryover.workflow.plan import Plan


def update_stage(study: StudyFile) -> None:
    """List what a finished study depends on in its dvc.yaml, and gather its runs' provenance.

    `all` takes every published study with a stage, and needs no runs.
    """
    from carryover.workflow.dvc_stage import DVC_YAML, share_provenance, update_deps
    from carryover.workflow.plan import make_plan
    from carryover.workflow.published import has_current_tables, studies_named

    for path in studies_named(study):
        plan = make_plan(path)
        has_stage = plan.name == "quick" or (plan.results / DVC_YAML).exists()
        if path == study and has_current_tables(plan):
            update_deps(plan)
            share_provenance(plan)
            say_what_to_commit(plan)
        elif has_stage and has_current_tables(plan):
            update_deps(plan)
        elif has_stage or path == study:
            say(f"{plan.name} has runs to train, so its stage stays as it is.")


def say_what_to_commit(plan: "Plan") -> None:
    """DVC's own hint names neither the tables nor the study."""
    from carryover.workflow.published import git_output

    named = (plan.origins.path, plan.results, "dvc.yaml", "dvc.lock")
    setup = (".gitignore", ".dvcignore", ".dvc", "Snakefile", "profiles")
    paths = [str(name) for name in (*named, *setup) if Path(name).exists()]
    if git_output("status", "--porcelain", "--", *paths):
        command = shlex.join(["git", "add", *paths])
        say(f"To share this: {command}\nAdd any code and data of your own, commit, and `dvc push`.")
