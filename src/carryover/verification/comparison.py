"""What changed between two tables, or two folders of results: settings, runs and numbers."""

import math
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from carryover.analysis.files import read_table
from carryover.analysis.intervals import paired_interval
from carryover.analysis.runs import final_rows
from carryover.differences import Difference
from carryover.errors import InputError
from carryover.store.store import Tell
from carryover.workflow.publish import OUTDATED
from carryover.workflow.study_record import RECORD, read_record, study_differences

Row = dict[str, Any]
_METRIC = ("part", "task", "method", "metric")
_NAMING = (
    *("claim", "bound", "sweep", "task", "family", "method", "baseline", "metric"),
    *("seed", "steps", "tasks_seen", "episode", "probe", "theorem"),
)
MOST_PER_TABLE = 5


@dataclass(frozen=True)
class Results:
    folder: Path
    """The folder that holds the tables."""

    @classmethod
    def open(cls, path: Path, tell: Tell) -> "Results":
        folder = path / "tables" if (path / "tables").is_dir() else path
        if not (folder / "runs.csv").is_file():
            raise InputError(f"{path} holds no tables/runs.csv. Name a folder like results/quick")
        if (folder / OUTDATED).exists():
            tell(f"the tables of {path} are older than its study. Run it again to update them")
        return cls(folder)

    def table(self, name: str, *columns: str) -> pd.DataFrame:
        path = self.folder / f"{name}.csv"
        try:
            table = read_table(path) if path.exists() else pd.DataFrame(columns=list(columns))
            if missing := set(columns).difference(table):
                raise ValueError(f"it has no column {min(missing)}")
            numbers = {"value", "transfer_regret"}.intersection(columns)
            return table.astype(dict.fromkeys(numbers, float))
        except ValueError as error:
            raise InputError(f"{path} is damaged ({error}). Run its study again") from None

    def by(self, name: str, keys: tuple[str, ...], value: str) -> dict[tuple[Any, ...], Any]:
        rows = self.table(name, *keys, value).dropna(subset=value).to_dict("records")
        return {tuple(row[key] for key in keys): row[value] for row in rows}

    def record(self) -> Row | None:
        """The tables of runs of format 1 have none."""
        if not (self.folder / RECORD).exists():
            return None
        record = read_record(self.folder)
        return {**record["study"], "only": record["only"], "code": record["code"]}

    def by_seed(self) -> "dict[tuple[Any, ...], pd.Series[float]]":
        """Each metric of the runs that were trained here."""
        run = ["task", "method", "seed"]
        regrets = self.table("regret", "family", *run[1:], "tasks_seen", "transfer_regret")
        regrets = final_rows(regrets).rename(columns={"family": "task"})[[*run, "transfer_regret"]]
        trained = self.table("runs", *run)[run].drop_duplicates()
        found: dict[tuple[Any, ...], pd.Series[float]] = {}
        for part, table in (("transfer", self.table("scores", *run)), ("meta", regrets)):
            for (task, method), rows in table.merge(trained).groupby(run[:2]):
                columns = rows.set_index("seed").select_dtypes("number").dropna(axis="columns")
                found |= {(part, task, method, n): c.astype(float) for n, c in columns.items()}
        return found


def compare_results(a: Results, b: Results) -> Row:
    verdicts = (side.by("claims", ("claim", "task"), "verdict") for side in (a, b))
    return {
        "settings": [{"setting": d.place, "a": d.old, "b": d.new} for d in _settings(a, b)],
        "runs": _runs(a, b),
        "numbers": list(_numbers(a, b)),
        "verdicts": list(_changes(("claim", "task"), *verdicts)),
    }


def _settings(a: Results, b: Results) -> Iterator[Difference]:
    records: list[Any] = [a.record(), b.record()]
    if None in records:
        rows = (side.by("settings", ("task", "method", "setting"), "text") for side in (a, b))
        records = [{".".join(map(str, key)): text for key, text in each.items()} for each in rows]
    return study_differences(*records)


def _runs(a: Results, b: Results) -> dict[str, int]:
    """Counts the runs that are the same, changed, added or removed: by digest, or else by key."""
    run = ["task", "method", "seed"]
    tables = [side.table("runs", *run, "key") for side in (a, b)]
    mark = "digest" if all("digest" in table for table in tables) else "key"
    old, new = (table.groupby(run)[mark].agg(frozenset).to_dict() for table in tables)
    counts = Counter("same" if old[n] == new[n] else "changed" for n in old.keys() & new.keys())
    counts.update(added=len(new.keys() - old.keys()), removed=len(old.keys() - new.keys()))
    return {name: counts[name] for name in ("same", "changed", "added", "removed")}


def _changes(keys: tuple[str, ...], old: dict[Any, Any], new: dict[Any, Any]) -> Iterator[Row]:
    for place in sorted(old.keys() | new.keys(), key=lambda place: [*map(str, place)]):
        if not agree(old.get(place), new.get(place)):
            yield dict(zip(keys, place, strict=True)) | {"a": old.get(place), "b": new.get(place)}


def _numbers(a: Results, b: Results) -> Iterator[Row]:
    """Yields each metric that changed, with an interval if both sides ran the same seeds."""
    old, new = a.by_seed(), b.by_seed()
    for row in _changes(_METRIC, *(side.by("summary", _METRIC, "value") for side in (a, b))):
        place = tuple(row[key] for key in _METRIC)
        row["change"] = None if None in (row["a"], row["b"]) else row["b"] - row["a"]
        row["low"] = row["high"] = None
        if place in old and place in new and old[place].index.equals(new[place].index):
            change = paired_interval(new[place], old[place])
            row |= {"low": change.low, "high": change.high} if change.seeds > 1 else {}
        yield row


def table_differences(
    published: pd.DataFrame,
    computed: pd.DataFrame,
    tolerance: float = 1e-9,
    ignored: Collection[str] = (),
) -> list[str]:
    """Rows are compared in order. A column that one side lacks counts as empty there."""
    columns = [name for name in dict.fromkeys([*published, *computed]) if name not in ignored]
    theirs, ours = (table.to_dict("records") for table in (published, computed))
    found = []
    for old, new in zip(theirs, ours, strict=False):
        for name in columns:
            if not agree(old.get(name), new.get(name), tolerance):
                found.append(f"{name} of {_place(new)} is {old.get(name)}, and {new.get(name)}")
                break
        if len(found) == (MOST_PER_TABLE if len(theirs) == len(ours) else 1):
            break
    if len(theirs) != len(ours):
        extra = max(theirs, ours, key=len)[-1]
        where = found[0].partition(" is ")[0].partition(" of ")[2] if found else _place(extra)
        return [f"from {where} on, rows differ: there are {len(theirs)}, and {len(ours)}"]
    return found


def _place(row: dict[Any, Any]) -> str:
    return ", ".join(f"{name} {row[name]}" for name in _NAMING if not _is_blank(row.get(name)))


def _is_blank(value: Any) -> bool:
    return bool(pd.isna(value) or value == "")


def agree(first: Any, second: Any, tolerance: float = 1e-9) -> bool:
    if _is_blank(first) or _is_blank(second):
        return _is_blank(first) and _is_blank(second)
    if isinstance(first, str) or isinstance(second, str):
        return str(first) == str(second)
    return math.isclose(first, second, rel_tol=tolerance, abs_tol=tolerance)
