"""Make one product of a study, and list its files with their checksums.

python -m carryover.workflow.jobs.product OUT/made.json MODULE ARGUMENTS...
"""

import json
import runpy
import shutil
import sys
from pathlib import Path

from carryover.store.folder import checksum, write_json
from carryover.workflow.processes import start_process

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


def main(made: str, module: str, *arguments: str) -> None:
    folder = Path(made).parent
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    sys.argv[1:] = arguments
    try:
        runpy.run_module(module, run_name="__main__")
    except SystemExit as stop:
        if stop.code:
            raise
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    write_json(folder / MADE, {f.relative_to(folder).as_posix(): checksum(f) for f in files})


if __name__ == "__main__":
    start_process()
    main(*sys.argv[1:])
