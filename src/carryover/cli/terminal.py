"""How commands speak: results on stdout, all else on stderr."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from carryover.errors import InputError, RunError

StudyFile = Annotated[Path, typer.Argument(help="A study file, or the name of a built-in study.")]
RunFolder = Annotated[Path, typer.Argument(help="A finished transfer run.")]
OtherTask = Annotated[
    str | None, typer.Option(help="A built-in task, or one of --study. Default: the run's.")
]
TaskStudy = Annotated[Path | None, typer.Option(help="The study file that defines --task.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, and nothing else, on stdout.")]


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def warn(message: str) -> None:
    say(f"warning: {message}")


@contextmanager
def reporting_errors() -> Iterator[None]:
    try:
        yield
    except (InputError, RunError) as error:
        say(f"error: {error}")
        sys.exit(2 if isinstance(error, InputError) else 1)
    except OSError as error:
        say(f"error: {error}. Check the free space and permissions; finished runs are safe")
        sys.exit(1)


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def print_table(rows: Iterable[Sequence[str]], indent: str = "") -> None:
    rows = list(rows)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print(indent + "  ".join(map(str.ljust, row, widths)).rstrip())
