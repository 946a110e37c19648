"""The last step: copy the products to their stable names, and clear away what they replace."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path, PurePosixPath

from carryover.errors import InputError, RunError
from carryover.saving import write_whole
from carryover.store.folder import checksum, open_run, write_json
from carryover.store.store import Store, Tell, remove_run
from carryover.workflow.jobs.product import product_files
from carryover.workflow.ownership import Written, source_policies_in_use
from carryover.workflow.plan import Plan, make_plan
from carryover.workflow.products import Products
from carryover.workflow.reusable_runs import ReusableRuns
from carryover.workflow.study_record import RECORD, describe_plan

OUTDATED = "OUTDATED.txt"
_WARNING = (
    "These tables, and the figures beside them, are from an earlier state of the study.\n"
    "The latest command has not finished. Run it again to bring them up to date.\n"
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


def refuse_changed(plan: Plan, tell: Tell) -> None:
    """Runs that trained before and after an edit do not belong in one table.

    A file that appeared meanwhile gets only a warning, now and later. Native code may have written
    it, and then would do so with every command.
    """
    strict, lenient = plan.inputs(), plan.inputs()
    if not (reasons := ReusableRuns(plan, lambda message: None, inputs=strict).reasons):
        return
    for path in strict.new_files:
        strict.names.note("appeared", strict.exempt(path), True)
    lenient.overlooks = lambda path: bool(strict.names.recall("appeared", strict.exempt(path)))
    remedy = "If your own code writes that file, have it write to a hidden or temporary folder"
    if edits := ReusableRuns(plan, lambda message: None, inputs=lenient).reasons:
        raise RunError(
            f"{min(edits.values(), key=_is_about_source)} while the study ran, so the tables and "
            f"figures were not updated. Run the same command again. {remedy}"
        )
    tell(
        f"{min(reasons.values(), key=_is_about_source)} while the study ran. The runs that could "
        f"have read it train again with the next command. {remedy}"
    )


def _is_about_source(reason: str) -> bool:
    return "source policy" in reason


def publish(plan: Plan, products: Products, tell: Tell) -> None:
    built = dict(_built_files(products))
    write_json(plan.build / RECORD, describe_plan(plan) | {"digests": products.digests()})
    built[f"tables/{RECORD}"] = plan.build / RECORD
    new = {name: str(checksum(path)) for name, path in built.items()}
    written = Written.read(plan.results)
    ours = set(written.files)
    # Noted first, so that after a kill both the old and the new files are known to be ours.
    written.files = sorted(ours | set(new.items()))
    written.save(plan.results)
    kept = []
    for name, path in built.items():
        stable = plan.results / name
        if (present := checksum(stable)) != new[name]:
            if stable.exists() and (name, present) not in ours:
                kept.append(_keep(stable, plan.results / "kept" / name))
            stable.parent.mkdir(parents=True, exist_ok=True)
            write_whole({stable: path.read_bytes()}, plan.build)
    for name, old in ours:
        if name not in built and _is_inside(name) and checksum(plan.results / name) == old:
            (plan.results / name).unlink()
    if kept:
        tell(
            f"{len(kept)} files were in the way of new results, and may be your own or edited by "
            f"you. They were moved to {plan.results / 'kept'}, such as {kept[0]}"
        )
    (plan.results / "tables" / OUTDATED).unlink(missing_ok=True)
    written.files, written.runs = sorted(new.items()), _retire_runs(plan, written.runs)
    written.save(plan.results)
    products.drop_others()


def warn_if_edited(plan: Plan, tell: Tell) -> None:
    with suppress(InputError):
        if make_plan(plan.origins.path).index == (plan.whole or plan).index:
            return
    mark_outdated(plan)
    tell("the study or its code was edited while it ran. Run it again to update the results")


def published_warnings(products: Products) -> list[str]:
    """Those of the tables' warnings that only the runs could reveal."""
    return [
        f"{row['path']}: {text.format(row[column])}"
        for row in products.run_rows()
        for column, text in _RUN_WARNINGS.items()
        if float(row.get(column) or 0)
    ]


def _built_files(products: Products) -> Iterator[tuple[str, Path]]:
    for folder in products.all:
        if (files := product_files(folder)) is None:
            raise RunError(f"{folder} is incomplete. Run the same command again")
        for name in files:
            if not any(part.startswith("_") for part in name.split("/")):
                yield (f"tables/{name}" if folder == products.tables else name), folder / name


def _keep(path: Path, place: Path) -> Path:
    place.parent.mkdir(parents=True, exist_ok=True)
    names = (place.with_stem(f"{place.stem}-{n}") if n > 1 else place for n in count(1))
    return path.rename(next(name for name in names if not name.exists()))


def _is_inside(name: str) -> bool:
    """written.json may come from someone else's repository."""
    return not PurePosixPath(name).is_absolute() and ".." not in PurePosixPath(name).parts


def _retire_runs(plan: Plan, placed: list[str]) -> list[str]:
    """Move the runs that the study no longer names to the store, and give those that remain."""
    remaining = {run.path for run in (plan.whole or plan).runs}.intersection(placed)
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
