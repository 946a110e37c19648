"""Snakemake's own command, set up to leave the cores to the runs."""

import os
import threading
from collections.abc import Sequence

from carryover.workflow.processes import start_process


def rate_limit(arguments: Sequence[str]) -> list[str]:
    """Snakemake's default of 100 jobs a second, stated per minute.

    Each finished job leaves a timer that wakes the scheduler once per time span, and no option
    turns that off. At one second, a hundred of them take a tenth of a core.
    """
    has_own_limit = "SNAKEMAKE_PROFILE" in os.environ or any(
        "profile" in word or word.startswith("--max-jobs") for word in arguments
    )
    return [] if has_own_limit else ["--max-jobs-per-timespan=6000/1m"]


if __name__ == "__main__":
    start_process()

    from snakemake.cli import main

    try:
        main()
    finally:
        # Python would wait for them.
        for thread in threading.enumerate():
            if isinstance(thread, threading.Timer):
                thread.cancel()
