"""The settings that really ran, as each run's folder records them."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from carryover.analysis.runs import group_names
from carryover.analysis.sweeps import as_text
from carryover.store.folder import StoredRun
from carryover.study.index import Entry


def settings_table(runs: pd.DataFrame, stored: dict[Entry, StoredRun]) -> pd.DataFrame:
    folders, rows = {entry.path: run for entry, run in stored.items()}, []
    runs = runs[runs["part"] == "transfer"]
    for (task, method), paths in runs["path"].groupby([group_names(runs), runs["method"]]):
        run = folders[paths.iloc[0]]
        spec = run.json("spec.json")["run"]
        settings = {
            "robot": spec["target"]["name"],
            "steps": spec["steps"],
            "parameters": run.json("result.json")["parameters"],
            **{part: spec[part] for part in (spec["learner"], "method", "evaluation")},
        }
        rows += [(task, method, name, as_text(value)) for name, value in flat(settings)]
    return pd.DataFrame(rows, columns=["task", "method", "setting", "text"])


def flat(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, object]]:
    for name, value in settings.items():
        if isinstance(value, Mapping):
            yield from flat(value, f"{prefix}{name}.")
        elif value is not None:
            yield prefix + name, value
