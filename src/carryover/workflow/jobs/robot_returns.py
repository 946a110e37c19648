"""The table `robot_returns`: stored policies, scored on other robots than their run's target.

A row is one run's `policy` (its `final` one, its `source` policy, or `random` actions) on one
`side` of the task `robot_of`, in that task's final episodes. It needs only that run and its source.
The final policy is `handed on` where it is scored as the source policy of the next task.
"""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path

import pandas as pd

from carryover.analysis.run_tables import FIRST_COLUMNS, run_tables
from carryover.determinism.global_rng import seed_globals
from carryover.hashing import json_digest
from carryover.inputs.files import UserCode
from carryover.inputs.fingerprints import project_code
from carryover.saving import write_whole
from carryover.shifts.settings import Robot
from carryover.store.folder import StoredRun
from carryover.study.index import Entry
from carryover.study.study import Study
from carryover.study.transfer import Task, TransferPart
from carryover.workflow.processes import in_processes, usable_cores

SCORES = "scores"
"""The folder in a study's `.build` that keeps each score for the next command."""
_POLICY = "policy.safetensors"
_WORTH_A_PROCESS = 8


@dataclass(frozen=True)
class _Trial:
    """A policy on a robot. It is the one stored in `run`, or `given`'s own, or else random."""

    robot: Robot
    seed: int
    episodes: int
    run: StoredRun | None = None
    given: Task | None = None

    @property
    def key(self) -> str:
        named = {"source_policy", "source_normaliser", "source_actions", "robot", "source"}
        given = self.given and self.given.model_dump_json(include=named)
        policy = [self.run and self.run.checksums[_POLICY], given]
        return json_digest(
            [policy, self.robot.model_dump_json(), self.seed, self.episodes, _code()]
        )

    @property
    def runs_users_code(self) -> bool:
        is_code = self.given and isinstance(self.given.source_policy, UserCode)
        return bool(is_code or self.robot.registered_by)

    def score(self) -> float:
        from carryover.simulation.models import quiet
        from carryover.transfer.evaluation import Evaluator
        from carryover.transfer.policies import read_policy, source_policy_of, with_history

        seed_globals(self.seed)
        with quiet():
            policy = source_policy_of(self.given, None) if self.given else None
            if self.run:
                policy = read_policy(self.run.folder)
                policy = with_history(policy, self.robot) if self.robot.history else policy
            evaluator = Evaluator(self.robot, self.seed, self.episodes)
            score = evaluator.score(policy) if policy else evaluator.random_score()
        return float(score.returns.mean())


@cache
def _code() -> str:
    return json_digest([project_code(__name__), version("mujoco"), version("gymnasium")])


def per_run_tables(
    study: Study, stored: dict[Entry, StoredRun], build: Path | None = None
) -> dict[str, pd.DataFrame]:
    """Every table of `RUN_TABLES`. With `build`, scores are kept there and computed only once."""
    tables, part = run_tables(study, stored), study.transfer
    if not (part and any(task.is_scored_on_source for task in part.tasks.values())):
        return tables
    by_key, rows = {entry.key: run for entry, run in stored.items()}, []
    for entry in sorted(stored, key=lambda e: (e.task, e.method, e.seed)):
        is_target = entry.part == "transfer" and entry.method in part.methods
        if is_target and part.tasks[entry.task].is_scored_on_source:
            trials = _trials(part, entry, stored[entry], by_key.get(entry.source_key or ""))
            rows += [(entry, labels, trial) for labels, trial in trials]
    wanted = [trial for _, _, trial in rows if isinstance(trial, _Trial)]
    scores = iter(_scores(wanted, build))
    cells = [
        (e.task, e.method, e.seed, *labels, next(scores) if isinstance(x, _Trial) else x, e.key)
        for e, labels, x in rows
    ]
    columns = list(FIRST_COLUMNS["robot_returns"])
    return tables | {"robot_returns": pd.DataFrame(cells, columns=columns)}


def _trials(
    part: TransferPart, entry: Entry, run: StoredRun, source: StoredRun | None
) -> Iterator[tuple[tuple[str, str, str], _Trial | float]]:
    """Yields each row's `policy`, `robot_of` and `side`, with its trial or its known return."""
    task, method = part.tasks[entry.task], part.on(entry.task).methods[entry.method]
    history = method.history_on(task)

    def trial(label: str, side: str, run: StoredRun | None, given: Task | None = None) -> _Trial:
        on = part.tasks[label]
        robot = on.source_robot if side == "source" else on.target_robot
        episodes = on.evaluation.with_defaults().final_episodes or 0
        return _Trial(robot.with_history(history), entry.seed, episodes, run, given)

    earlier = part.up_to(entry.task)
    later = [label for label in sorted(part.tasks) if entry.task in part.up_to(label)[:-1]]
    sequence = [*earlier, *later] if later or task.after else []
    robots = [(earlier[0], "source"), *((label, "target") for label in sequence)]
    yield ("random", entry.task, "source"), trial(entry.task, "source", None)
    if _POLICY in run.checksums:
        following = [label for label in later if part.tasks[label].after == entry.task]
        wanted = [("final", *robot) for robot in dict.fromkeys([(entry.task, "source"), *robots])]
        wanted += [("handed on", label, "source") for label in following]
        own = trial(entry.task, "target", run)
        for policy, label, side in wanted:
            found = trial(label, side, run)
            is_known = found == own and not task.is_fitted
            final_return = float(run.json("result.json")["final_return"]) if is_known else None
            yield (policy, label, side), found if final_return is None else final_return
    # A later task's source policy is in the rows of the task before it.
    if method.settings.uses_source_policy and not task.after:
        given = task.model_copy(update={"history": history}) if task.source_policy else None
        if given or (source and _POLICY in source.checksums):
            for label, side in robots:
                yield ("source", label, side), trial(label, side, source, given)


def _scores(trials: Sequence[_Trial], build: Path | None) -> list[float]:
    """A score that ran a user's code is not kept, since nothing records what that code read."""
    with tempfile.TemporaryDirectory() as temporary:
        kept = build / SCORES if build else Path(temporary)
        kept.mkdir(parents=True, exist_ok=True)
        files = [Path(temporary if t.runs_users_code else kept, t.key) for t in trials]
        left = [
            (f, t) for f, t in dict(zip(files, trials, strict=True)).items() if _read(f) is None
        ]

        def score(share: Sequence[tuple[Path, _Trial]]) -> None:
            for file, trial in share:
                if _read(file) is None:
                    write_whole({file: f"{trial.score()!r}\n".encode()})

        if (count := min(usable_cores(), len(left) // _WORTH_A_PROCESS)) > 1:
            score(left[:1])  # The processes then start with all that scoring imports.
            in_processes(partial(score, left[at::count]) for at in range(count))
        score(left)  # If a process failed, this raises its error.
        return [float(file.read_bytes()) for file in files]


def _read(file: Path) -> float | None:
    with suppress(OSError, ValueError):
        return float(file.read_bytes())
    return None
