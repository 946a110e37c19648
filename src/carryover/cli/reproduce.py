"""What `make reproduce` runs: `dvc repro` in a git checkout, and the study alone elsewhere."""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil

from carryover.cli.run import run
from carryover.cli.terminal import reporting_errors, say
from carryover.saving import write_whole
from carryover.workflow.dvc_stage import stage_text
from carryover.workflow.plan import find_study, make_plan
from carryover.workflow.prepare import lock_study
from carryover.workflow.processes import start_process

DEFAULT = Path("params/quick.yaml")


def reproduce(study: Path) -> int:
    study = Path(os.path.relpath(find_study(study)))
    if not (Path(".git").exists() and Path(".dvc").is_dir()):
        run(study)
        return 0
    plan = make_plan(study)
    # DVC would refuse a second command rather than wait.
    with lock_study(plan, say, "reproduce"):
        folder = Path() if study == DEFAULT else plan.results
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
