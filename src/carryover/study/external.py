"""`kind: external`: another codebase's learning curves, read onto each task's grid of steps."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from difflib import get_close_matches
from pathlib import Path

from carryover.errors import InputError, unknown
from carryover.inputs.spreadsheet import CsvFile, read_rows
from carryover.inputs.values import Spec, Steps
from carryover.study.document import Section
from carryover.study.transfer import TransferPart

EXTERNAL = "external"
MAX_ROWS, MAX_SEEDS, MAX_NUMBER = 200_000, 1000, 1e15
_METHOD_COLUMNS = ("method", "algorithm", "algo")
_UNSCALED = r"(?!.*(\b[km]\b|[\d%]|thousand|million|normali|per step)).*"
_STEPS = r"((env|environment|target|time)\W*)?steps?|count|n|int(eger)?"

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
    label: str,
    shown_as: str,
    written: Section,
    folder: Path,
    part: TransferPart,
    left_out: Collection[str],
) -> dict[str, Curves]:
    """The curves by task. Rows on the tasks `left_out` are passed over."""
    entry = _Entry.model_validate(written)
    try:
        required = ["seed", "steps", "return"]
        if len(part.tasks) + len(left_out) > 1:
            required.append("task")
        sheet = read_rows(folder / Path(entry.curves).expanduser(), required, MAX_ROWS)
        found = _points(
            _rows_of_method(sheet, [label, shown_as], entry.method), [*part.tasks, *left_out]
        )
        return {
            name: _on_grid(sheet.path, name, found[name], entry.target_steps, part.on(name))
            for name, task in part.tasks.items()
            if name in found and label in (task.methods or [label])
        }
    except InputError as error:
        raise InputError(str(error), ("curves",)) from None


def _rows_of_method(sheet: CsvFile, names: list[str], method: str | None) -> CsvFile:
    """Returns the rows of `method`, or else those of the first of `names` that the file has."""
    if not (column := next((name for name in _METHOD_COLUMNS if name in sheet.header), None)):
        if method:
            raise InputError(
                f"{sheet.path} has no column `method` to find {method!r} in. Add the column, or "
                "remove `method` beside `curves`"
            )
        return sheet
    cells, rows = sheet.texts(column), defaultdict(list)
    if not all(cells):
        raise sheet.error(cells.index(""), f"{column} is empty. Fill it in, or remove the row")
    for row, cell in enumerate(cells):
        rows[cell.lower()].append(row)
    wanted = [method] if method else names
    if not (chosen := next((name.lower() for name in wanted if name.lower() in rows), None)):
        raise InputError(
            f"{sheet.path}: {unknown('method', wanted[0], set(cells))} Say whose rows to take, "
            "with `method: NAME` beside `curves`"
        )
    for row in _mistyped(sheet, rows, chosen, is_named=bool(method)):
        raise sheet.error(
            row,
            f"the {column} {cells[row]!r:.40} has only rows that {chosen!r} lacks, so it may be "
            "mistyped. Correct it, or remove its rows",
        )
    return sheet.only(rows[chosen])


def _mistyped(
    sheet: CsvFile, rows: Mapping[str, list[int]], chosen: str, is_named: bool
) -> list[int]:
    """Returns the rows whose method seems to be a misspelling of `chosen`.

    They fill gaps in its curves, or have a very similar name.
    """
    columns = (sheet.texts(name) for name in ("task", "seed", "steps") if name in sheet.header)
    points = [tuple(map(str.lower, cells)) for cells in zip(*columns, strict=True)]
    taken = {points[row] for row in rows[chosen]}
    curves = Counter(point[:-1] for point in taken)
    longest = max(curves.values())
    for name, theirs in rows.items():
        if len(theirs) <= len(taken) and taken.isdisjoint(points[row] for row in theirs):
            is_stray = all(points[row][:-1] in curves for row in theirs)
            if (is_stray and len(theirs) < max(longest, 2)) or (
                not is_named and get_close_matches(name, [chosen])
            ):
                return theirs
    return []


def _points(sheet: CsvFile, labels: list[str]) -> dict[str, dict[int, _Points]]:
    tasks = sheet.texts("task") if "task" in sheet.header else labels * len(sheet.rows)
    known = {label.lower(): label for label in labels}
    sheet.require_unit("steps", _STEPS, "single steps")
    sheet.require_unit("return", _UNSCALED, "plain returns")
    columns = [sheet.numbers(n, are_counts=n != "return")[0] for n in ("seed", "steps", "return")]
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
    for seeds in found.values():
        _refuse_strays(sheet, seeds)
    return found


def _refuse_strays(sheet: CsvFile, seeds: Mapping[int, _Points]) -> None:
    """Refuses a row that seems to be a mistyped seed or step, or a mean of other rows."""
    shared = Counter(steps for points in seeds.values() for steps in points)
    for seed, points in seeds.items() if len(seeds) > 1 else ():
        unshared = [steps for steps in points if shared[steps] == 1]
        others = [steps for steps in points if shared[steps] > 1]
        if len(points) == 1 < max(map(len, seeds.values())):
            row, fault = next(iter(points.values()))[1], "has this row alone"
        elif len(unshared) == 1 and others == sorted(others) and [*points] != sorted(points):
            row, fault = (
                points[unshared[0]][1],
                f"alone has {unshared[0]:.0f} steps, and out of order",
            )
        else:
            continue
        raise sheet.error(row, f"seed {seed} {fault}. Correct the row, or remove it")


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
    import numpy as np  # Most studies need none to be read.

    steps = sorted(points)
    return tuple(np.interp(grid, steps, [points[at][0] for at in steps]).tolist())
