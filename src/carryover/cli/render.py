"""carryover render"""

from pathlib import Path
from typing import Annotated

import typer

from carryover.cli.terminal import (
    OtherTask,
    RunFolder,
    TaskStudy,
    refuse_unwritable,
    warn,
    write_new,
)
from carryover.errors import InputError


def render(
    run_folder: RunFolder,
    output: Annotated[Path, typer.Option(help="The .mp4 file to write.")],
    task: OtherTask = None,
    study: TaskStudy = None,
    seconds: Annotated[float, typer.Option(help="The longest that the video may be.")] = 10,
    alone: Annotated[bool, typer.Option("--alone", help="Leave out the source policy.")] = False,
) -> None:
    """Film a run's policy, beside its source policy on the source and on the target robot."""
    refuse_unwritable(output, ".mp4")
    if not 0 < seconds <= 600:
        raise InputError(f"--seconds must be above 0 and at most 600, not {seconds:g}")

    from carryover.simulation.video import Scene, load_opengl, record
    from carryover.store.folder import open_run

    open_run(run_folder)
    load_opengl()

    from carryover.cli.stored_run import stored_transfer
    from carryover.simulation.models import quiet
    from carryover.transfer.evaluation import episode_seeds
    from carryover.transfer.policies import read_policy

    spec = stored_transfer(run_folder, task, study)
    method = run_folder.resolve().parent
    side = "source" if spec.source == spec.target else "target"
    scenes = [Scene(f"{method.name} policy, {side} robot", spec.target, read_policy(run_folder))]
    if spec.source_key and not alone:
        if found := sorted(method.parents[1].glob(f"*/*/seed*-{spec.source_key}")):
            source = read_policy(found[0])
            robots = {"source": spec.source, "target": spec.target}
            scenes[:0] = [Scene(f"source policy, {s} robot", r, source) for s, r in robots.items()]
        else:
            warn(f"the source run {spec.source_key} is not beside this one, so it is left out")
    with quiet():
        write_new(output, record(scenes, episode_seeds(spec.seed, 1)[0], seconds))
    print(output)
