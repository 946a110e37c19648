"""Copying products to their names in the results, and clearing away what they replace."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from hashlib import sha256
from itertools import count
from pathlib import Path, PurePosixPath
from typing import Any

from carryover.errors import InputError, RunError
from carryover.saving import write_whole
from carryover.store.folder import checksum, json_bytes, open_run
from carryover.store.locks import acquire
from carryover.store.store import Store, Tell, remove_run
from carryover.workflow.jobs.job_list import ProductEntry
from carryover.workflow.jobs.product import product_files
from carryover.workflow.ownership import Written, source_policies_in_use
from carryover.workflow.plan import RETRAINING, Plan
from carryover.workflow.products import Products, run_rows
from carryover.workflow.study_record import RECORD, describe_plan

OUTDATED = "OUTDATED.txt"
_WARNING = (
    "These tables, or the figures beside them, are from an earlier state of the study.\n"
    "The latest command has not finished them all. Run the study to bring them up to date.\n"
)
_RUN_WARNINGS = {
    "diverged": "{} simulations diverged, and their episodes ended there",
    "runs_that_fell_back": "it had no usable fit, and fell back on learning on the target",
    "runs_with_poor_fit": "no fit explains its logs, so it kept the source policy",
}


def mark_outdated(plan: Plan) -> None:
    """Leave a warning beside older tables, which `publish` removes."""
    if (plan.results / "tables").is_dir():
        write_whole({plan.results / "tables" / OUTDATED: _WARNING.encode()}, plan.build)


def files_to_publish(products: Iterable[ProductEntry], record: dict[str, Any]) -> dict[str, bytes]:
    """The files of finished `products`, by their names in the results.

    `record` is what `describe_plan` gives. It goes with the tables.
    """
    files = {}
    for product in products:
        folder, prefix = Path(product.folder), "tables/" if product.rule == "aggregate" else ""
        if (names := product_files(folder)) is None:
            raise RunError(f"{folder} is incomplete. Run the same command again")
        for name in names:
            if not any(part.startswith("_") for part in name.split("/")):
                files[prefix + name] = (folder / name).read_bytes()
        if product.rule == "aggregate":
            digests = {row["path"]: row["digest"] for row in run_rows(folder)}
            files[prefix + RECORD] = json_bytes(record | {"digests": digests})
    return files


def copy_to_results(results: Path, files: Mapping[str, bytes], warn: Tell) -> None:
    """Write `files`. A file in the way that carryover did not write moves to `kept/`."""
    with acquire(results / ".build/written.lock", lambda: None):
        new, written = _checksums(files), Written.read(results)
        ours, kept = set(written.files), []
        # Noted first, so that after a kill both the old and the new files are known to be ours.
        written.files = sorted(ours | set(new.items()))
        written.save(results)
        for name, content in files.items():
            path = results / name
            if (present := checksum(path)) != new[name]:
                if path.exists() and (name, present) not in ours:
                    kept.append(_keep(path, results / "kept" / name))
                path.parent.mkdir(parents=True, exist_ok=True)
                write_whole({path: content}, results / ".build")
    if kept:
        warn(
            f"{len(kept)} files were in the way of new results, and may be your own or edited by "
            f"you. They were moved to {results / 'kept'}, such as {kept[0]}"
        )


def publish(plan: Plan, products: Products, warn: Tell) -> None:
    """Once all products are built: leave their files and the study's runs, and no earlier ones."""
    files = files_to_publish(products.entries, describe_plan(plan))
    copy_to_results(plan.results, files, warn)
    written = Written.read(plan.results)
    for name, old in written.files:
        if name not in files and _is_inside(name) and checksum(plan.results / name) == old:
            (plan.results / name).unlink()
    (plan.results / "tables" / OUTDATED).unlink(missing_ok=True)
    written.files = sorted(_checksums(files).items())
    written.runs = _retire_runs(plan, written.runs)
    written.save(plan.results)
    (plan.build / RETRAINING).unlink(missing_ok=True)
    products.remove_earlier()


def published_warnings(products: Products) -> list[str]:
    """Those of the tables' warnings that only the runs could reveal."""
    return [
        f"{row['path']}: {text.format(row[column])}"
        for row in run_rows(products.tables)
        for column, text in _RUN_WARNINGS.items()
        if float(row.get(column) or 0)
    ]


def _checksums(files: Mapping[str, bytes]) -> dict[str, str]:
    return {name: sha256(content).hexdigest() for name, content in files.items()}


def _keep(path: Path, place: Path) -> Path:
    place.parent.mkdir(parents=True, exist_ok=True)
    names = (place.with_stem(f"{place.stem}-{n}") if n > 1 else place for n in count(1))
    return path.rename(next(name for name in names if not name.exists()))


def _is_inside(name: str) -> bool:
    """written.json may come from someone else's repository."""
    return not PurePosixPath(name).is_absolute() and ".." not in PurePosixPath(name).parts


def _retire_runs(plan: Plan, placed: list[str]) -> list[str]:
    """Move the runs that the study no longer names to the store, and give those that remain."""
    named = plan.whole.possible_runs if plan.whole else plan.runs
    remaining = {run.path for run in named}.intersection(placed)
    if old := sorted(filter(_is_inside, set(placed) - remaining)):
        in_use = source_policies_in_use()
    for path in old:
        folder = plan.results / path
        if folder.resolve() in in_use:
            remaining.add(path)
            continue
        with suppress(InputError):
            Store.default().keep(open_run(folder))
            remove_run(folder)
        for empty in (folder, *folder.parents[:2]):
            with suppress(OSError):
                empty.rmdir()
    return sorted(remaining)
