"""`kind: external`: another codebase's learning curves, read onto each task's grid of steps."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Mapping
from pathlib import Path

from carryover.errors import InputError, unknown
from carryover.study.document import Section
from carryover.study.spreadsheet import Sheet, read_rows
from carryover.study.transfer import TransferPart
from carryover.study.values import Spec, Steps

EXTERNAL = "external"
MAX_ROWS, MAX_SEEDS, MAX_NUMBER = 200_000, 1000, 1e15

_Points = dict[float, tuple[float, int]]
"""One seed's return and row, by steps."""


class Curves(Spec):
    """One task's returns by seed, at the points of its grid that every seed covers."""

    steps: tuple[int, ...]
    returns: dict[int, tuple[float, ...]]


class _Entry(Spec):
    kind: str = EXTERNAL
    curves: str
    method: str | None = None
    target_steps: Steps | None = None


def read_external(
    label: str, written: Section, folder: Path, part: TransferPart, left_out: Collection[str]
) -> dict[str, Curves]:
    """The curves by task. Rows on the tasks `left_out` are passed over."""
    entry = _Entry.model_validate(written)
    try:
        required = ["seed", "steps", "return", *["task"] * (len(part.tasks) + len(left_out) > 1)]
        sheet = read_rows(folder / Path(entry.curves).expanduser(), required, MAX_ROWS)
        found = _points(_own_rows(sheet, label, entry.method), [*part.tasks, *left_out])
        return {
            name: _on_grid(sheet.path, name, found[name], entry.target_steps, part.on(name))
            for name, task in part.tasks.items()
            if name in found and label in (task.methods or [label])
        }
    except InputError as error:
        raise InputError(str(error), ("curves",)) from None


def _own_rows(sheet: Sheet, label: str, method: str | None) -> Sheet:
    """A file may hold several methods, as another study's curves.csv does."""
    if "method" not in sheet.header:
        return sheet
    methods = sheet.texts("method")
    if method is None and len({name.lower() for name in methods}) == 1:
        return sheet
    wanted = method or label
    kept = [row for row, name in enumerate(methods) if name.lower() == wanted.lower()]
    if not kept:
        raise InputError(
            f"{sheet.path}: {unknown('method', wanted, set(methods))} Say whose rows to take, "
            "with `method: NAME` beside `curves`"
        )
    rows, lines = [sheet.rows[row] for row in kept], [sheet.lines[row] for row in kept]
    return Sheet(sheet.path, sheet.header, rows, lines, sheet.delimiter)


def _points(sheet: Sheet, labels: list[str]) -> dict[str, dict[int, _Points]]:
    tasks = sheet.texts("task") if "task" in sheet.header else labels * len(sheet.rows)
    known = {label.lower(): label for label in labels}
    # Read apart, so that 10.000 steps cannot pass for 10 beside returns that have decimals.
    columns = [sheet.numbers(name)[0] for name in ("seed", "steps", "return")]
    found: dict[str, dict[int, _Points]] = defaultdict(lambda: defaultdict(dict))
    for row, (task, seed, steps, value) in enumerate(zip(tasks, *columns, strict=True)):
        if task.lower() not in known:
            raise sheet.error(row, unknown("task", task, labels))
        if max(seed, steps, abs(value)) > MAX_NUMBER or min(seed, steps) < 0 or seed % 1:
            raise sheet.error(
                row,
                "seeds must be whole, seeds and steps 0 or more, and every number at most "
                f"{MAX_NUMBER:.0e} in size",
            )
        points = found[known[task.lower()]][int(seed)]
        if steps in points:
            raise sheet.error(
                row,
                f"this repeats the task, seed and steps of line {sheet.lines[points[steps][1]]}. "
                "Keep one row, with the mean if they are episodes of one evaluation",
            )
        points[steps] = value, row
    return found


def _on_grid(
    path: Path, name: str, seeds: Mapping[int, _Points], budget: int | None, part: TransferPart
) -> Curves:
    task = part.tasks[name]
    budget, count = budget or task.target_steps, task.evaluation.points
    if len(seeds) > MAX_SEEDS:
        raise InputError(f"{path} has {len(seeds)} seeds on {name}, past the limit of {MAX_SEEDS}")
    end, seed = min((max(points), seed) for seed, points in seeds.items())
    if end < budget:
        raise InputError(
            f"{path}: seed {seed} on {name} stops at {end:.0f} steps, short of the budget of "
            f"{budget}, and carryover never extrapolates. Give longer curves, or compare at a "
            f"smaller budget with `target_steps: {end:.0f}` beside `curves`"
        )
    start, seed = max((min(points), seed) for seed, points in seeds.items())
    grid = sorted(at for at in {budget * n // count for n in range(count + 1)} if at >= start)
    least = min(budget, *(one.target_steps or task.target_steps for one in part.methods.values()))
    if not grid or grid[0] > least:
        raise InputError(
            f"{path}: seed {seed} on {name} starts at {start:.0f} steps, too late to compare at "
            f"the budget of {least}, and carryover never extrapolates. Give earlier rows"
        )
    return Curves(
        steps=tuple(grid), returns={seed: _between(seeds[seed], grid) for seed in sorted(seeds)}
    )


def _between(points: _Points, grid: list[int]) -> tuple[float, ...]:
    """Linear interpolation."""
    steps, values = sorted(points), []
    for at in grid:
        after = bisect_left(steps, at)
        high, low = steps[after], steps[after - 1]
        if high == at:
            values.append(points[at][0])
        else:
            share = (at - low) / (high - low)
            values.append(points[low][0] + share * (points[high][0] - points[low][0]))
    return tuple(values)
