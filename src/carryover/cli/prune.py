"""carryover prune"""

import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from carryover.cli.terminal import count
from carryover.errors import InputError


def prune(
    studies: Annotated[
        list[Path] | None, typer.Argument(help="Studies whose runs to keep, finished or not.")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Delete without asking.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only list.")] = False,
) -> None:
    """Delete the stored runs that no results use, and runs of format 1 that have been retrained."""
    from carryover.store.store import Store, remove_run, run_files
    from carryover.workflow.ownership import Written, source_policies, source_policies_in_use
    from carryover.workflow.plan import RESULTS, make_plan
    from carryover.workflow.reusable_runs import run_folders

    plans, store = [make_plan(study) for study in studies or []], Store.default()
    in_use = source_policies_in_use() | {
        Path(f).resolve() for p in plans for f in source_policies(p)
    }
    old = {f for _, f in run_folders() if _is_replaced(f) and f.resolve() not in in_use}
    keep = {key for key, folder in run_folders() if folder not in old}
    keep |= {run.key for plan in plans for run in plan.runs}
    for results in (each for other in store.users(RESULTS) for each in other.glob("*/")):
        written = Written.read(results)
        keep |= {path.rpartition("-")[2] for path in written.runs}
        in_use |= {(results.parents[1] / folder).resolve() for folder in written.source_policies}
    unused = [folder for folder in store.unused(keep) if folder.resolve() not in in_use]
    for folder in (folders := [*sorted(old), *unused]):
        print(folder)
    size = sum(path.stat().st_size for folder in folders for path in run_files(folder))
    summary = f"{count(len(folders), 'unused folder')}, {size / 1e6:.1f} MB."
    if not folders or dry_run or not (yes or sys.stdin.isatty()):
        print(summary + " Nothing was deleted: --yes deletes them." * bool(folders))
    elif yes or typer.confirm(f"{summary} Delete them?"):
        for folder in old:
            remove_run(folder)
        print(f"Deleted {count(len(old) + sum(map(store.delete, unused)), 'folder')}.")


def _is_replaced(folder: Path) -> bool:
    """Whether this is a run of format 1 that its study's tables no longer name."""
    from carryover.store.folder import open_run

    with suppress(InputError, OSError):
        run, table = open_run(folder), folder.parents[3] / "tables/runs.csv"
        if run.format == 1 and run.key.encode() not in table.read_bytes():
            seed = folder.name.partition("-")[0]
            return any(open_run(each).format > 1 for each in folder.parent.glob(f"{seed}-*"))
    return False
