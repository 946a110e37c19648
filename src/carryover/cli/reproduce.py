"""What `make reproduce` runs: `dvc repro` in a git checkout, and the study alone elsewhere."""

import os
import subprocess
import sys
from pathlib import Path

from carryover.cli.run import run
from carryover.cli.terminal import reporting_errors, say
from carryover.pipeline.plan import make_plan
from carryover.pipeline.prepare import lock_study
from carryover.pipeline.stage import stage_text

DEFAULT = Path("params/quick.yaml")


def reproduce(study: Path) -> int:
    if not (Path(".git").exists() and Path(".dvc").is_dir()):
        run(study)
        return 0
    plan = make_plan(study)
    # DVC would refuse a second command rather than wait.
    with lock_study(plan, say, "reproduce"):
        folder = Path() if study == DEFAULT else plan.results
        (folder / "dvc.yaml").write_text(stage_text(plan, folder), encoding="utf-8")
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        command = [sys.executable, "-m", "dvc", "repro", str(folder / "dvc.yaml")]
        return subprocess.run(command, env=os.environ | {"PATH": path}).returncode


if __name__ == "__main__":
    with reporting_errors():
        try:
            sys.exit(reproduce(Path(sys.argv[1])))
        except KeyboardInterrupt:
            sys.exit(130)
