"""The tables of a study's `meta` part, from its stored runs."""

from collections import defaultdict

import pandas as pd

from carryover.runs.folder import StoredRun
from carryover.study.index import Entry, Index

_TABLE_OF_FILE = {
    "regret.csv": "regret",
    "episodes.csv": "episodes",
    "probes.csv": "probes",
    "bounds.csv": "regret_bounds",
}
_REGRET_COLUMNS = [
    *("family", "method", "seed", "tasks_seen", "transfer_regret"),
    *("lambda", "bias_error", "bias_bound", "nu_min", "sigma_max"),
]


def tables(index: Index, stored: dict[Entry, StoredRun]) -> dict[str, pd.DataFrame]:
    """`regret`, `episodes` and `families`, with `probes` and `regret_bounds` if any run probed."""
    if index.study.meta is None:
        return {}
    pieces: dict[str, dict[tuple[str, str, int], pd.DataFrame]] = defaultdict(dict)
    families = {}
    for entry, run in stored.items():
        if entry.part != "meta":
            continue
        for file, table in _TABLE_OF_FILE.items():
            if file in run.checksums:
                rows = pd.read_csv(run.folder / file)
                pieces[table][entry.task, entry.method, entry.seed] = rows
        kind = index.study.meta.families[entry.task].kind
        families[entry.task] = {"family": entry.task, "kind": kind}
        families[entry.task] |= run.json("result.json")["family"]
    labels = ["family", "method", "seed"]
    found = {
        table: pd.concat(runs, names=labels).reset_index(labels).reset_index(drop=True)
        for table, runs in pieces.items()
    }
    found["regret"] = found["regret"].reindex(columns=_REGRET_COLUMNS)
    spread = pd.DataFrame(families.values())
    first = ["family", "kind", "states", "actions", "d", "d_next", "variance"]
    return found | {"families": spread[[*first, *spread.columns.drop(first)]]}


def final_rows(regret: pd.DataFrame) -> pd.DataFrame:
    """Each run's row of `regret` after all of its training tasks."""
    last = regret.groupby(["family", "method", "seed"])["tasks_seen"].transform("max")
    return regret[regret["tasks_seen"] == last]
