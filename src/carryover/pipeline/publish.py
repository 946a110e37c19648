"""The last step: copy a build to the stable names, and clear away runs no longer named."""

import csv
import shutil
from contextlib import suppress
from pathlib import Path

from carryover.pipeline.inventory import STAMP, contents
from carryover.pipeline.plan import Plan
from carryover.runs.folder import DamagedRunError, open_run
from carryover.runs.store import Store

DONE = "_done"
OUTDATED = "OUTDATED.txt"


def is_built(plan: Plan) -> bool:
    return (plan.tables / DONE).exists() and (plan.report / DONE).exists()


def mark_outdated(plan: Plan) -> None:
    """Leave a warning beside older tables, which `publish` removes."""
    if (plan.results / "tables").is_dir():
        (plan.results / "tables" / OUTDATED).write_text(
            "These tables, and the figures beside them, are from an earlier state of the study.\n"
            "The latest command has not finished. Run it again to bring them up to date.\n"
        )


def publish(plan: Plan) -> None:
    if not (plan.tables / STAMP).exists():
        (plan.tables / STAMP).write_text(contents([open_run(plan.folder(r)) for r in plan.runs]))
    for name in ("figures", "latex"):
        _mirror(plan.report / name, plan.results / name)
    _copy(plan.report / "report.html", plan.results / "report.html")
    _mirror(plan.tables, plan.results / "tables")
    _remove_old_runs(plan)
    for path in plan.build.glob("*-*"):
        if path not in (plan.tables, plan.report, plan.index_file):
            _remove(path)


def published_warnings(plan: Plan) -> list[str]:
    """Those of the tables' warnings that only the runs could reveal."""
    with (plan.tables / "runs.csv").open(encoding="utf-8", newline="") as file:
        return [
            f"{row['path']}: {row['diverged']} simulations diverged, and their episodes ended there"
            for row in csv.DictReader(file)
            if float(row.get("diverged") or 0)
        ]


def _mirror(built: Path, stable: Path) -> None:
    stable.mkdir(exist_ok=True)
    names = {path.name for path in built.glob("[!_.]*")}
    for name in names:
        _copy(built / name, stable / name)
    for path in stable.iterdir():
        if path.name not in names and path.is_file():
            path.unlink()


def _copy(built: Path, stable: Path) -> None:
    if not stable.exists() or built.read_bytes() != stable.read_bytes():
        staging = stable.with_name(f".{stable.name}.new")
        shutil.copyfile(built, staging)
        staging.replace(stable)


def _remove_old_runs(plan: Plan) -> None:
    """They stay in the store, where a reverted edit finds them."""
    store, runs = Store.default(), plan.results / "runs"
    wanted = {plan.folder(run) for run in plan.runs}
    for folder in sorted(set(runs.glob("*/*/seed*-*")) - wanted):
        with suppress(DamagedRunError):
            run = open_run(folder)
            # A damaged copy in the store must give way before this sound one goes.
            store.verified(store.finished(run.key), run.key, lambda message: None)
            store.keep(run)
        _remove(folder)
    for folder in (*runs.glob("*/*/"), *runs.glob("*/")):
        if not any(folder.iterdir()):
            folder.rmdir()


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink()
