"""`source_return` and `forgetting`, and the course of a sequence, from `robot_returns`."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from carryover.analysis.files import Tables

RANDOM_ON_SOURCE = "source_random_return"


def source_scores(tables: Tables) -> dict[tuple[str, str, int], dict[str, float]]:
    """By task, method and seed, what is known of the two metrics and of `RANDOM_ON_SOURCE`.

    A method that starts from no source policy is measured against the one that it passed over: its
    own on the task before, or else the one that the task's other methods start from.
    """
    rows = tables["robot_returns"].to_dict("records") if "robot_returns" in tables else []
    found: dict[tuple[str, str, int], dict[str, float]] = defaultdict(dict)
    before: dict[tuple[Any, ...], float] = {}
    for row in (row for row in rows if row["side"] == "source"):
        run = row["robot_of"], row["method"], row["seed"]
        if row["policy"] == "random":
            found[run][RANDOM_ON_SOURCE] = row["return"]
        elif row["policy"] == "source":
            before[run] = row["return"]
            before.setdefault((row["task"], row["seed"]), row["return"])
        elif row["policy"] == "handed on":
            before[run] = row["return"]
        elif row["task"] == row["robot_of"]:
            found[run]["source_return"] = row["return"]
    for (task, method, seed), scores in found.items():
        start = before.get((task, method, seed), before.get((task, seed)))
        if start is not None and "source_return" in scores:
            scores["forgetting"] = start - scores["source_return"]
    return dict(found)


def course(sequence: Sequence[str], returns: pd.DataFrame) -> pd.DataFrame:
    """Each run's `return` on each `robot` of a sequence, after `trained` of its tasks.

    Robot 0 is the first task's source, and robot k the target of the k-th task.
    """
    places = {label: at for at, label in enumerate(sequence, 1)}

    def points() -> Iterator[tuple[Any, ...]]:
        for row in returns[returns["policy"] != "random"].to_dict("records"):
            robot = places.get(row["robot_of"])
            if row["task"] in places and robot and (row["side"] == "target" or robot == 1):
                robot = robot if row["side"] == "target" else 0
                trained = places[row["task"]] if row["policy"] == "final" else 0
                yield robot, row["method"], row["seed"], trained, row["return"]

    return pd.DataFrame(points(), columns=["robot", "method", "seed", "trained", "return"])
