"""carryover evaluate"""

import json
from typing import Annotated

import typer

from carryover.cli.terminal import AsJson, OtherTask, RunFolder, TaskStudy, count, warn


def evaluate(
    run_folder: RunFolder,
    task: OtherTask = None,
    study: TaskStudy = None,
    episodes: Annotated[
        int | None, typer.Option(min=1, max=1000, help="Default: as many as its final return has.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Score a run's policy. By default this gives the return that the run recorded."""
    from carryover.cli.stored_run import stored_transfer
    from carryover.determinism.global_rng import seed_globals
    from carryover.simulation.models import quiet
    from carryover.transfer.evaluation import Evaluator
    from carryover.transfer.policies import read_policy

    spec = stored_transfer(run_folder, task, study)
    seed_globals(spec.seed)
    with quiet():
        recorded = spec.evaluation.final_episodes or spec.evaluation.episodes
        evaluator = Evaluator(spec.target, spec.seed, episodes or recorded)
        returns, diverged = evaluator.score(read_policy(run_folder))
    if diverged:
        warn(f"{count(diverged, 'simulation')} diverged, and the episodes ended there")
    if as_json:
        score = {"return": returns.mean(), "episodes": len(returns), "returns": returns.tolist()}
        print(json.dumps(score | {"diverged": diverged}))
    else:
        spread = f"{returns.min():.1f} to {returns.max():.1f}"
        print(f"return {returns.mean():.1f} over {count(len(returns), 'episode')} ({spread})")
