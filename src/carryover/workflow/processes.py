"""Starting and stopping carryover's processes."""

import atexit
import gc
import multiprocessing
import os
import signal
from collections.abc import Callable, Iterable
from contextlib import suppress
from multiprocessing.connection import wait
from typing import Any

from carryover.determinism.numerics import pin_numerics
from carryover.inputs.fingerprints import distrust_bytecode

JOBS = "carryover.workflow.jobs"
_JOB_PROGRAMS = (f"{JOBS}.run", "carryover.workflow.stage")


def start_process() -> None:
    """The first thing that each command and job does."""
    # Searching for garbage during imports, and once more at exit, would take a third of a start.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    pin_numerics()
    distrust_bytecode()


def collect_garbage_often() -> None:
    """Restore Python's default, before training: a method's cycles may hold large arrays."""
    gc.freeze()
    gc.set_threshold(700)


def usable_cores() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1


def in_processes(works: Iterable[Callable[[], object]], at_once: int | None = None) -> list[int]:
    """Do each in a process of its own, and return their exit statuses.

    The processes are forks: they need no imports, and an emulator follows them. By default, one
    runs on each core.
    """
    fork = multiprocessing.get_context("fork")
    processes = [fork.Process(target=_stoppable, args=(work,)) for work in works]
    running: list[Any] = []
    at_once = at_once or usable_cores()
    try:
        for process in processes:
            while len(running := [each for each in running if each.is_alive()]) >= at_once:
                wait([each.sentinel for each in running])
            process.start()
            running.append(process)
        for process in running:
            process.join()
    finally:
        for process in running:
            process.kill()
    return [process.exitcode or 0 for process in processes]


def _stoppable(work: Callable[[], object]) -> None:
    """Ctrl-C ends it with no traceback."""
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.SIG_DFL)
    work()


def stop_jobs() -> None:
    """Stop the jobs that this process has started, however many processes lie in between."""
    import psutil

    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            if any(word in _JOB_PROGRAMS for word in child.cmdline()):
                for process in (*child.children(recursive=True), child):
                    process.kill()
