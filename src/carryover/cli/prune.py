"""carryover prune"""

import sys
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
    """Delete from the store the runs that neither results/ nor the named studies hold."""
    from carryover.pipeline.inventory import run_folders
    from carryover.pipeline.plan import make_plan
    from carryover.runs.store import Store

    keep = {key for key, _ in run_folders()}
    keep |= {run.key for study in studies or [] for run in make_plan(study).runs}
    store = Store.default()
    unused = store.unused(keep)
    for folder in unused:
        print(folder)
    size = sum(path.stat().st_size for folder in unused for path in folder.rglob("*"))
    summary = f"{count(len(unused), 'unused folder')} in {store.root}, {size / 1e6:.1f} MB."
    if not unused or dry_run or not (yes or sys.stdin.isatty()):
        print(summary + " Nothing was deleted: --yes deletes them." * bool(unused))
    elif yes or typer.confirm(f"{summary} Delete them?"):
        print(f"Deleted {count(sum(map(store.delete, unused)), 'folder')}.")
