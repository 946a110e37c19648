"""A product's folder in `.build`: the files of one program, and a list of their checksums."""

import json
import shutil
import sys
from importlib import import_module
from pathlib import Path

from carryover.store.folder import checksum, write_json
from carryover.workflow.jobs.job_list import ProductEntry
from carryover.workflow.jobs.outcome import DONE
from carryover.workflow.processes import JOBS

MADE = "made.json"
ANSWER = "_answer.txt"
"""The page's first sentences, which `carryover run` prints."""
READS = "_reads.json"
"""What a user's code read while it made the product."""


def product_files(folder: Path) -> dict[str, str] | None:
    """The checksums of a finished product's files, or None if any is missing or has changed."""
    try:
        files = dict(json.loads((folder / MADE).read_bytes()))
    except (OSError, ValueError, TypeError):
        return None
    return files if all(checksum(folder / name) == files[name] for name in files) else None


def make_product(product: ProductEntry) -> str:
    """Fill the product's folder anew. Returns the job's outcome."""
    shutil.rmtree(folder := Path(product.folder), ignore_errors=True)
    folder.mkdir(parents=True)
    if product.program == "figures":
        # seaborn treats these as optional. No figure uses them, and they take a second to import.
        sys.modules.update(dict.fromkeys(("scipy.stats", "scipy.cluster")))  # type: ignore[arg-type]
    import_module(f"{JOBS}.{product.program}").main(*product.arguments)
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    write_json(folder / MADE, {f.relative_to(folder).as_posix(): checksum(f) for f in files})
    return DONE
