"""How commands write: results on stdout or to `--output`, and all else on stderr."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from carryover.errors import InputError, RunError
from carryover.saving import write_whole

StudyFile = Annotated[Path, typer.Argument(help="A study file, or the name of a built-in study.")]
RunFolder = Annotated[Path, typer.Argument(help="A finished transfer run.")]
OtherTask = Annotated[
    str | None,
    typer.Option(help="A built-in task, one of --study, or `source`. Default: its own."),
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


def refuse_unwritable(path: Path, suffix: str) -> None:
    if path.suffix.lower() != suffix or path.is_dir():
        raise InputError(f"--output must name a {suffix} file, not {path}")


def write_new(path: Path, content: bytes) -> None:
    """Writes a file, but never over other content, which may be the only copy of a real log."""
    try:
        if path.exists() and path.read_bytes() != content:
            raise InputError(f"{path} exists already. Remove it, or choose another --output")
        path.parent.mkdir(parents=True, exist_ok=True)
        write_whole({path: content})
    except OSError as error:
        raise InputError(
            f"cannot write {path}: {error.strerror}. Make room, or choose another --output"
        ) from None
