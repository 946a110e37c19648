"""What `make reproduce` runs: a study, and then a comparison with its published runs."""

import os
import shlex
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil

from carryover.cli.run import ARGS_VARIABLE, is_dry, run
from carryover.cli.terminal import reporting_errors, say
from carryover.saving import write_whole
from carryover.workflow.dvc_stage import stage_text
from carryover.workflow.plan import Plan, builtin_studies, find_study, make_plan
from carryover.workflow.prepare import lock_study
from carryover.workflow.processes import start_process
from carryover.workflow.products import Products
from carryover.workflow.published import Published, outdated_note, studies_named

DEFAULT = Path("params/quick.yaml")


def reproduce(study: Path) -> int:
    """Results that are new are recorded with `dvc repro`, in a checkout."""
    plans = [make_plan(Path(os.path.relpath(find_study(path)))) for path in studies_named(study)]
    published = [Published.of(plan) for plan in plans]
    for note in filter(None, map(outdated_note, plans)):
        say(f"{note}. This run uses today's code.")
    run(study)
    if is_dry(shlex.split(os.environ.get(ARGS_VARIABLE, ""))):
        return 0
    finished = [each for each in published if Products(each.plan).are_built]
    if not all([_matches(each) for each in finished]):  # noqa: C419
        return 1
    is_checkout = Path(".git").exists() and Path(".dvc").is_dir()
    new = [each.plan for each in finished if is_checkout and not each.keep_committed()]
    # Other built-in studies share their tables alone: their runs are too large for the remote.
    new = [p for p in new if p.origins.path == DEFAULT or p.name not in builtin_studies()]
    return max(map(_record, new), default=0)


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
        more = f" {others} more have settings or code that were not published." * bool(others)
        print(f"{name}: {many} match the published digests.{more}")
    if differing:
        say(f"`carryover verify {name}` on the committed tables tells if this machine can match.")
    return not differing


def _record(plan: Plan) -> int:
    # DVC would refuse a second command rather than wait.
    with lock_study(plan, say, "reproduce"):
        folder = Path() if plan.origins.path == DEFAULT else plan.results
        write_whole({folder / "dvc.yaml": stage_text(plan, folder).encode()})
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        command = [sys.executable, "-m", "dvc", "repro", str(folder / "dvc.yaml")]
        with subprocess.Popen(command, env=os.environ | {"PATH": path}) as dvc:
            try:
                return dvc.wait()
            except KeyboardInterrupt:
                # DVC ignores Ctrl-C while its command runs, and passes no signal on.
                # DVC may be gone already: a SIGTERM to the whole group ends it and its command.
                for child in psutil.Process().children(recursive=True):
                    with suppress(psutil.Error):
                        if "run" in child.cmdline():
                            child.terminate()
                dvc.wait()
                raise


if __name__ == "__main__":
    start_process()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with reporting_errors():
        try:
            sys.exit(reproduce(Path(sys.argv[1])))
        except KeyboardInterrupt:
            sys.exit(130)
