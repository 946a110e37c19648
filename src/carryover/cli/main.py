"""The `carryover` command."""

import signal
import sys
from collections.abc import Callable
from importlib.metadata import version
from typing import Annotated

import typer

from carryover.cli.bench import bench
from carryover.cli.check import check
from carryover.cli.compare import compare
from carryover.cli.evaluate import evaluate
from carryover.cli.export import export
from carryover.cli.fit import fit
from carryover.cli.init import init
from carryover.cli.prune import prune
from carryover.cli.record import record
from carryover.cli.render import render
from carryover.cli.run import run
from carryover.cli.terminal import reporting_errors
from carryover.cli.train import train
from carryover.cli.update_stage import update_stage
from carryover.cli.verify import verify
from carryover.workflow.processes import start_process

COMMANDS: list[Callable[..., None]] = [
    init,
    check,
    run,
    verify,
    compare,
    train,
    evaluate,
    render,
    record,
    fit,
    export,
    prune,
    bench,
]


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"carryover {version('carryover')}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Does what an agent knows carry over when the dynamics change?"""


def main() -> None:
    start_process()
    # Slurm and Docker stop a program with SIGTERM, and a shell's `&` has it ignore SIGINT.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)
    app = typer.Typer(
        callback=_options,
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    for command in COMMANDS:
        app.command()(command)
    app.command(hidden=True)(update_stage)
    with reporting_errors():
        app(sys.argv[1:], prog_name="carryover")
