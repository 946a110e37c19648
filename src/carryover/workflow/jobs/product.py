"""Make one product of a study, and list its files with their checksums.

python -m carryover.workflow.jobs.product OUT/made.json LOG JOB ARGUMENTS...

JOB is a module beside this one. Its `main` takes the arguments.
"""

import json
import shutil
import sys
from importlib import import_module
from pathlib import Path

from carryover.store.folder import checksum, write_json
from carryover.workflow.jobs.outcome import DONE, run_job
from carryover.workflow.processes import JOBS, start_process

MADE = "made.json"
READS = "_reads.json"
"""What a user's code read while it made the product."""


def product_files(folder: Path) -> dict[str, str] | None:
    """The checksums of a finished product's files, or None if any is missing or has changed."""
    try:
        files = dict(json.loads((folder / MADE).read_bytes()))
    except (OSError, ValueError, TypeError):
        return None
    return files if all(checksum(folder / name) == files[name] for name in files) else None


def make(folder: Path, job: str, *arguments: str) -> str:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    if job == "figures":
        # seaborn treats these as optional. No figure uses them, and they take a second to import.
        sys.modules.update(dict.fromkeys(("scipy.stats", "scipy.cluster")))  # type: ignore[arg-type]
    import_module(f"{JOBS}.{job}").main(*arguments)
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    write_json(folder / MADE, {f.relative_to(folder).as_posix(): checksum(f) for f in files})
    return DONE


if __name__ == "__main__":
    start_process()
    made, log, *arguments = sys.argv[1:]
    sys.exit(run_job(lambda: make(Path(made).parent, *arguments), Path(log)))
