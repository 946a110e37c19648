"""The `carryover` command."""

import sys
from collections.abc import Callable

import typer

from carryover.cli.bench import bench
from carryover.cli.check import check
from carryover.cli.evaluate import evaluate
from carryover.cli.init import init
from carryover.cli.prune import prune
from carryover.cli.render import render
from carryover.cli.run import run
from carryover.cli.terminal import reporting_errors
from carryover.cli.train import train

COMMANDS: list[Callable[..., None]] = [init, check, run, train, evaluate, render, prune, bench]


def main() -> None:
    app = typer.Typer(
        help="Does what an agent knows carry over when the dynamics change?",
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    for command in COMMANDS:
        app.command()(command)
    with reporting_errors():
        app(sys.argv[1:], prog_name="carryover")
