"""carryover record"""

from pathlib import Path
from typing import Annotated

import typer

from carryover.cli.terminal import OtherTask, RunFolder, TaskStudy, refuse_unwritable, write_new
from carryover.errors import InputError
from carryover.inputs.values import parse_count


def record(
    run_folder: RunFolder,
    steps: Annotated[str, typer.Option(metavar="N", help="The rows to log, such as 2000 or 2k.")],
    output: Annotated[Path, typer.Option(help="The .csv file to write.")],
    task: OtherTask = None,
    study: TaskStudy = None,
) -> None:
    """Log a run's policy on the target robot, as `fit` and a task's `logs` read it."""
    from carryover.fitting.logs.formats import MAX_ROWS

    refuse_unwritable(output, ".csv")
    try:
        rows = parse_count(steps)
    except ValueError as error:
        raise InputError(f"--steps: {error}") from None
    if not 0 < rows <= MAX_ROWS:
        raise InputError(f"--steps must be from 1 to the limit of {MAX_ROWS:,}, not {rows}")

    from carryover.cli.stored_run import stored_transfer
    from carryover.determinism.global_rng import seed_globals
    from carryover.fitting.logs.recording import recorded_csv
    from carryover.methods.base.context import stream
    from carryover.transfer.policies import read_policy

    spec = stored_transfer(run_folder, task, study)
    seed_globals(spec.seed)
    text = recorded_csv(spec.target, read_policy(run_folder), rows, stream(spec.seed, "record"))
    write_new(output, text.encode())
    print(output)
