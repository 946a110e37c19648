"""Run folders with made-up learning curves, for the report's tests and its benchmark."""

import zlib
from pathlib import Path

import numpy as np

from carryover.matrixrl.training import train
from carryover.staleness.keys import expand
from carryover.store.folder import seal, write_csv, write_json
from carryover.study.index import Index
from carryover.study.load import load_study

RANDOM_RETURN = -100.0


def noisy_returns(run, steps):
    """A rising curve whose height and pace depend on the method, with noise by run."""
    method = np.random.default_rng(zlib.crc32(run.method.encode()))
    random = np.random.default_rng(zlib.crc32(run.name.encode()))
    if run.spec.method.kind == "zero-shot":
        return np.full(len(steps), random.normal(50, 40))
    height, pace = method.uniform(1000, 4000) * random.normal(1, 0.1), method.uniform(2, 12)
    return height * (1 - np.exp(-pace * steps / steps[-1])) + random.normal(0, 60, len(steps))


def noisy_progress(run, updates):
    random = np.random.default_rng(zlib.crc32(run.name.encode()))
    drift = random.uniform(0.1, 0.4)
    for update in range(1, updates + 1):
        share = update / updates
        row = {"steps": round(share * run.spec.steps), "simulator_steps": 0, "kl": random.random()}
        if run.spec.method.kind.startswith("atl"):
            closeness = 0.2 + drift * share + random.normal(0, 0.02)
            row["beta"] = run.spec.method.beta + (drift * share if run.spec.method.beta_rate else 0)
            row["intrinsic_mean"] = closeness
            row["intrinsic_return"] = -1000 * closeness if update % 4 == 0 else ""
        yield row


def make_up(run, home, returns, progress, updates, result):
    budget = run.spec.steps
    grid = np.linspace(0, budget, run.spec.evaluation.points + 1).round().astype(int)
    steps = np.union1d(grid, [early for early in (1000, 2000, 5000) if early < grid[1]])
    values = returns(run, steps)
    rows = zip(steps, values, np.isin(steps, grid).astype(int), strict=True)
    columns = ("steps", "return", "on_grid")
    write_csv(home / "curve.csv", (dict(zip(columns, row, strict=True)) for row in rows))
    learns = run.spec.method.kind != "zero-shot"
    write_csv(home / "progress.csv", progress(run, updates) if learns else [])
    outcome = {"final_return": float(values[-1]), "random_return": RANDOM_RETURN}
    outcome |= {"target_steps": budget * learns, "simulator_steps": 0, "diverged": 0}
    write_json(home / "result.json", outcome | {"parameters": 5708} | (result or {}))


def write_runs(
    folder: Path,
    study: str,
    returns=noisy_returns,
    progress=noisy_progress,
    updates=12,
    result=None,
) -> Index:
    """Write the runs of the YAML text `study`, and index.json. Meta runs are really trained."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "study.yaml").write_text(study)
    loaded = load_study(folder / "study.yaml")[0]
    runs = expand(loaded)
    for run in runs:
        home = folder / run.path
        home.mkdir(parents=True)
        if run.entry.part == "meta":
            train(run.spec, home)
        else:
            make_up(run, home, returns, progress, updates, result)
        write_json(home / "spec.json", run.identity)
        software = {"carryover": "0.1.0", "commit": None, "python": "3.11", "machine": "x86_64"}
        write_json(home / "provenance.json", software | {"libraries": {"mujoco": "4.2.0"}})
        seal(home, run.key, [path.name for path in home.iterdir()])
    index = Index(name="made-up", study=loaded, runs=tuple(run.entry for run in runs))
    (folder / "index.json").write_text(index.model_dump_json())
    return index
