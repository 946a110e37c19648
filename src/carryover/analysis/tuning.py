"""The trials of tuned methods: their scores, and the winner on each task."""

import pandas as pd

from carryover.analysis import metrics
from carryover.analysis.files import ALL_TASKS, Tables
from carryover.analysis.run_tables import FIRST_COLUMNS
from carryover.analysis.runs import read_groups, require_every_run
from carryover.analysis.sweeps import sweep_tables
from carryover.study.candidates import Winners, trials
from carryover.study.study import Study

TUNING_TABLES = {f"tuning_{name}": name for name in ("runs", "curves", "early_curves")}
"""The trials' per-run tables, and the table that each is like. No result is taken from them."""


def trial_tables(study: Study, per_run: Tables) -> dict[str, pd.DataFrame]:
    """Returns the tuned methods' rows of `sweeps`, `sweep_runs` and `best`, if there are any."""
    if not (tried := trials(study)):
        return {}
    given = {name: pd.DataFrame(columns=list(first)) for name, first in FIRST_COLUMNS.items()}
    given |= {like: per_run[name] for name, like in TUNING_TABLES.items() if name in per_run}
    require_every_run(tried, given["runs"][["task", "method", "seed"]].itertuples(index=False))
    scores = metrics.scores_table(read_groups(given)[0], {}, None, [])
    # A curve that starts late has no area. Its rivals are then judged by their end too.
    sweeps = scores["method"].map({one.label: one.base for one in tried.swept})
    has_area = scores["area"].notna().groupby([scores["task"], sweeps]).transform("all")
    scores["score"] = scores["area"].where(has_area, scores["final_return"])
    scores["metric"] = has_area.map({True: "area", False: "final_return"})
    scores = scores.assign(part="transfer", scaled=metrics.normalised(scores, "score"))
    tables = sweep_tables(tried.swept, scores)
    return {name: table[table["task"] != ALL_TASKS] for name, table in tables.items()}


def winners(study: Study, per_run: Tables) -> Winners:
    """Returns the candidate with the best mean on each task, as in `best.csv`."""
    found: Winners = {}
    for row in trial_tables(study, per_run).get("best", pd.DataFrame()).to_dict("records"):
        found.setdefault(row["task"], {})[row["sweep"]] = row["method"]
    return found
