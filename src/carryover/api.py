"""The functions that `carryover` offers to Python programs."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from carryover.arrays import Array
from carryover.errors import InputError
from carryover.inputs.arguments import without_reserved
from carryover.learners.policy import Policy
from carryover.simulation.checks.inspection import inspect_task, refuse_inert
from carryover.simulation.environment import make
from carryover.simulation.making import Env
from carryover.study import entries
from carryover.study.builtin_tasks import BUILTIN_TASKS
from carryover.study.document import Section, error_context
from carryover.transfer.policies import read_policy, read_weights

if TYPE_CHECKING:
    from pandas import DataFrame


def make_env(name: str, shift: Mapping[str, Any] | None = None, **kwargs: Any) -> Env:
    """Returns a Gymnasium environment with shifted dynamics.

    Args:
        name: A built-in task, such as "fat-cheetah", or any Gymnasium id, such as "Hopper-v5".
            For a task, you get its target robot.
        shift: The change to the dynamics, as in a study file. For example, `{"total_mass": "x2"}`.
        **kwargs: Arguments for `gymnasium.make`, such as `render_mode` or `xml_file`.

    Raises:
        InputError: If the name is unknown, or the shift is invalid. Also if a part of the shift
            would not change how the robot moves.
    """
    entry = Section()
    is_task = name in BUILTIN_TASKS or not ("-v" in name or ":" in name)
    entry.update({"kind" if is_task else "robot": name, "shift": dict(shift or {})})
    if "xml_file" in kwargs:
        entry["xml_file"] = str(kwargs.pop("xml_file"))
    with error_context(entry, line=None):
        task = entries.task(name, entry, Path())
        if shift:
            robot = task.robot.model_copy(update={"kwargs": without_reserved(kwargs)})
            refuse_inert(inspect_task(task.model_copy(update={"robot": robot})))
        return make(task.target_robot, **kwargs)


def registered_env(task: str, **kwargs: Any) -> Env:
    """Makes a task for `gymnasium.make`, which then adds the time limit and its checks."""
    return make_env(task, max_episode_steps=-1, disable_env_checker=True, **kwargs)


def load_policy(run_folder: str | PathLike[str]) -> Policy:
    """Returns a run's final policy, as a `carryover.Policy`. Loading it runs no stored code.

    Args:
        run_folder: The folder that `carryover train` prints, under `results/STUDY/runs/`.
    """
    return read_policy(Path(run_folder))


def load_weights(run_folder: str | PathLike[str]) -> dict[str, Array]:
    """Returns the weights of your method's own torch modules and tensors.

    A run stores these weights only if your method lists them in its attribute `saved`.

    Args:
        run_folder: The folder that `carryover train` prints, under `results/STUDY/runs/`.

    Returns:
        A dict of NumPy arrays. For example, "model.weight" is the array `self.model.weight`.
    """
    return read_weights(Path(run_folder))


def load_results(folder: str | PathLike[str]) -> "dict[str, DataFrame]":
    """Returns a study's tables as a dict of pandas data frames. docs/report.md lists the tables.

    Args:
        folder: The study's results folder, such as "results/quick".

    Returns:
        The tables by name, such as "summary". The table "progress" has a row for every update of
        every run. These rows come from the folder `runs/`, which a git clone does not include.
        Without `runs/`, "progress" has at most 40 rows for each run.
    """
    import pandas as pd

    from carryover.analysis.files import read_tables
    from carryover.store.folder import open_run

    results = Path(folder)
    if not (results / "tables" / "runs.csv").is_file():
        raise InputError(f"{results} holds no tables/runs.csv. Name a folder like results/quick")
    tables = dict(read_tables(results / "tables"))
    labels = ["task", "method", "seed", "key"]
    frames = []
    for run in tables["runs"].to_dict("records"):
        path = results / run["path"]
        if path.exists() and "progress.csv" in open_run(path).checksums:
            rows = pd.read_csv(path / "progress.csv")
            frames.append(pd.DataFrame({name: run[name] for name in labels} | dict(rows)))
    if frames:
        tables["progress"] = pd.concat(frames, ignore_index=True)
    else:
        thinned = tables.get("progress", tables["runs"][labels[:3]].head(0))
        tables["progress"] = tables["runs"][labels].merge(thinned, how="right")
    return tables
