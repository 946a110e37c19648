"""What `make reproduce` and `make publish` run: a study, a comparison, and then DVC.

python -m carryover.cli.reproduce STUDY [--publish]
"""

import os
import shlex
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

from carryover.cli.run import ARGS_VARIABLE, is_dry, run
from carryover.cli.terminal import reporting_errors, say
from carryover.cli.update_stage import say_what_to_commit
from carryover.errors import RunError
from carryover.saving import write_whole
from carryover.store.locks import acquire
from carryover.workflow.dvc_stage import DVC_YAML, are_runs_cached, stage_text
from carryover.workflow.plan import Plan, find_study, make_plan
from carryover.workflow.processes import start_process
from carryover.workflow.published import Published, is_finished, outdated_note, studies_named

DEFAULT = Path("params/quick.yaml")
BUNDLED = "bundled"
"""The DVC remote that lies in git. It has room for the default study's runs alone."""


def reproduce(study: Path, is_publishing: bool = False) -> int:
    """Returns the exit status: 1 if a run differs from the published one."""
    plans = [make_plan(Path(os.path.relpath(find_study(path)))) for path in studies_named(study)]
    published = [Published.of(plan) for plan in plans]
    for note in filter(None, map(outdated_note, plans)):
        say(f"{note}. This run uses today's code.")
    run(study)
    if is_dry(shlex.split(os.environ.get(ARGS_VARIABLE, ""))):
        return 0
    # Results may have decided on other runs than the published ones.
    published = [
        replace(each, plan=make_plan(each.plan.origins.path)) if each.plan.has_stages else each
        for each in published
    ]
    finished = [each for each in published if is_finished(each.plan)]
    if not all([_matches(each) for each in finished]):  # noqa: C419
        return 1
    if Path(".git").exists() and Path(".dvc").is_dir():
        # DVC would refuse a second command rather than wait.
        with acquire(Path(".dvc/tmp/carryover.lock"), lambda: say("Waiting for DVC.")):
            for each in finished:
                _record(each.plan, is_publishing)
    return 0


def _matches(published: Published) -> bool:
    shared, differing = published.compared()
    name, others = published.plan.name, len(published.plan.runs) - len(shared)
    for line in differing:
        say(f"differs: {line}")
    if shared:
        wrong = sum(any(path in line for line in differing) for path in shared)
        many = (
            f"{len(shared) - wrong} of {len(shared)} runs" if wrong else f"all {len(shared)} runs"
        )
        more = f" {others} more have settings or code that were not published." if others else ""
        print(f"{name}: {many} match the published digests.{more}")
    if differing:
        say(f"`carryover verify {name}` on the committed tables tells if this machine can match.")
    return not differing


def _record(plan: Plan, is_publishing: bool) -> None:
    """Write the finished study's stage, and have `dvc repro` write its lock."""
    from dvc.config import Config

    is_default = plan.origins.path == DEFAULT
    file = Path(DVC_YAML) if is_default else plan.results / DVC_YAML
    remotes = set(Config.from_cwd()["remote"])
    # A bare `dvc pull` fails on cached runs that its remote lacks.
    is_for_own_remote = not is_publishing and bool(
        remotes - {BUNDLED} or (not is_default and are_runs_cached(plan, file))
    )
    write_whole({file: stage_text(plan, file.parent, caches_runs=is_default or is_for_own_remote)})
    if (done := _dvc("repro", str(file))).returncode:
        raise RunError(f"`dvc repro {file}` failed:\n{done.stdout}")
    if is_for_own_remote and BUNDLED in remotes:
        _dvc("fetch", "--remote", BUNDLED)  # So `dvc push` sends that remote the bundled runs too.
    say(f"DVC has recorded {plan.name} in {file.with_suffix('.lock')}.")
    say_what_to_commit(plan)


def _dvc(*arguments: str) -> subprocess.CompletedProcess[str]:
    """The study has had Snakemake's arguments already. `--forcerun` would train it twice."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return subprocess.run(
        [sys.executable, "-m", "dvc", *arguments],
        env=os.environ | {"PATH": path, ARGS_VARIABLE: ""},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


if __name__ == "__main__":
    start_process()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with reporting_errors():
        try:
            sys.exit(reproduce(Path(sys.argv[1]), "--publish" in sys.argv[2:]))
        except KeyboardInterrupt:
            sys.exit(130)
