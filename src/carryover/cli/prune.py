"""carryover prune"""

import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from carryover.cli.terminal import count


def prune(
    studies: Annotated[
        list[Path] | None, typer.Argument(help="Studies whose runs to keep, finished or not.")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Delete without asking.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only list.")] = False,
) -> None:
    """Delete the stored runs and fits that no study's results use or wait for."""
    from carryover.fitting.stored import FILES, SUMMARY
    from carryover.store.store import Store, run_files
    from carryover.workflow.ownership import Written, source_policies
    from carryover.workflow.plan import RESULTS, make_plan
    from carryover.workflow.reusable_runs import run_folders

    plans, store = [make_plan(study) for study in studies or []], Store.default()
    in_use = {Path(folder).resolve() for plan in plans for folder in source_policies(plan)}
    keep = {key for key, _ in run_folders()}
    keep |= {run.key for plan in plans for run in plan.possible_runs}
    fits_in_use = set()
    for results in (
        each for other in {RESULTS, *store.users(RESULTS)} for each in other.glob("*/")
    ):
        fits_in_use |= {path.read_bytes() for path in results.glob(f"fits/*/{SUMMARY}")}
        written = Written.read(results)
        keep |= {path.rpartition("-")[2] for path in written.runs}
        in_use |= {(results.parent.parent / folder).resolve() for folder in written.source_policies}
    folders = [folder for folder in store.unused(keep) if folder.resolve() not in in_use]
    stored_fits = sorted(store.root.glob(f"fits/*/{SUMMARY}"))
    fits = [path.parent for path in stored_fits if path.read_bytes() not in fits_in_use]
    fit_files = [path for fit in fits for name in FILES if (path := fit / name).exists()]
    for folder in (unused := [*folders, *fits]):
        print(folder)
    files = [*fit_files, *(path for folder in folders for path in run_files(folder))]
    size = sum(path.stat().st_size for path in files)
    summary = f"{count(len(unused), 'unused folder')}, {size / 1e6:.1f} MB."
    if not unused:
        print(summary)
    elif dry_run or not (yes or sys.stdin.isatty()):
        print(f"{summary} Nothing was deleted: --yes deletes them.")
    elif yes or typer.confirm(f"{summary} Delete them?"):
        for path in fit_files:
            path.unlink()
        for fit in fits:
            with suppress(OSError):  # Someone has put a file of their own there.
                fit.rmdir()
        print(f"Deleted {count(sum(map(store.delete, folders)) + len(fits), 'folder')}.")
