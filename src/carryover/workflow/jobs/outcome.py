"""How a job ended, in a file that it leaves for the command. A job that is killed leaves none."""

import errno
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from carryover.errors import InputError, RunError
from carryover.workflow.jobs.job_list import results_of

TRAINED, DONE, BAD_INPUT, FAILED = "trained", "done", "bad input", "failed"
OUTCOMES = ".build/outcomes"
_WARNINGS = "warnings.txt"
_DISK_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS)


def run_job(work: Callable[[], str], target: Path) -> int:
    """Call `work`, which makes `target` and returns its outcome. Returns the exit status."""
    outcome, message = FAILED, ""
    try:
        outcome = work()
    except (InputError, RunError) as error:
        outcome, message = BAD_INPUT if isinstance(error, InputError) else FAILED, str(error)
    except OSError as error:
        if error.errno not in _DISK_ERRORS:
            raise
        message = f"cannot write: {error}. Make room and run again; finished runs are safe"
    finally:
        with suppress(OSError):
            _outcome_file(target).parent.mkdir(parents=True, exist_ok=True)
            _outcome_file(target).write_text(f"{outcome}\n{message}", "utf-8")
    if message:
        sys.stderr.write(f"error: {message}\n")
    return int(outcome in (BAD_INPUT, FAILED))


def read_outcome(target: Path) -> tuple[str, str]:
    """The outcome of the job that makes `target`, and any error's message. Both may be empty."""
    file = _outcome_file(target)
    outcome, _, message = (file.read_text("utf-8") if file.exists() else "").partition("\n")
    return outcome, message


def leave_warning(results: Path, message: str) -> None:
    """Have the command show `message`, since few read the log of a job that went well."""
    (results / OUTCOMES).mkdir(exist_ok=True)
    with (results / OUTCOMES / _WARNINGS).open("a", encoding="utf-8") as file:
        file.write(f"{message}\n")


def left_warnings(results: Path) -> list[str]:
    file = results / OUTCOMES / _WARNINGS
    return file.read_text("utf-8").splitlines() if file.exists() else []


def _outcome_file(target: Path) -> Path:
    return Path(results_of(target), OUTCOMES, *target.parts[2:-1], f"{target.name}.txt")
