"""How a job ended, in a file that it leaves for the command. A job that is killed leaves none."""

import errno
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from carryover.errors import InputError, RunError

TRAINED, DONE, BAD_INPUT, FAILED = "trained", "done", "bad input", "failed"
OUTCOMES = "outcomes"
_DISK_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS)


def run_job(work: Callable[[], str], log: Path) -> int:
    """Do `work`, which gives its outcome, and give the exit status."""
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
            outcome_file(log).parent.mkdir(parents=True, exist_ok=True)
            outcome_file(log).write_text(f"{outcome}\n{message}", "utf-8")
    if message:
        sys.stderr.write(f"error: {message}\n")
    return int(outcome in (BAD_INPUT, FAILED))


def outcome_file(log: Path) -> Path:
    """`log` lies under results/STUDY/logs."""
    return Path(*log.parts[:2], ".build", OUTCOMES, *log.parts[3:])


def read_outcome(log: Path) -> tuple[str, str]:
    """The outcome of the job that has this log, and any error's message. Both may be empty."""
    file = outcome_file(log)
    outcome, _, message = (file.read_text("utf-8") if file.exists() else "").partition("\n")
    return outcome, message


def forget_job(log: Path) -> None:
    log.unlink(missing_ok=True)
    outcome_file(log).unlink(missing_ok=True)
