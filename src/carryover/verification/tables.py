"""Where two tables differ. Each difference is named in words."""

import math
from collections.abc import Collection
from typing import Any

import pandas as pd

_NAMING = (
    *("claim", "bound", "sweep", "task", "family", "method", "baseline", "metric"),
    *("seed", "steps", "tasks_seen", "episode", "probe", "theorem"),
)
MOST_PER_TABLE = 5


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
