"""Locks that the operating system releases when their holder dies, however it dies."""

import fcntl
from collections.abc import Callable
from pathlib import Path
from typing import IO


def acquire(path: Path, on_wait: Callable[[], object]) -> IO[bytes]:
    """Wait for the lock at `path`. It lasts until the file, and any child's copy, is closed."""
    path.parent.mkdir(parents=True, exist_ok=True)
    file = path.open("ab")
    try:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            on_wait()
            fcntl.flock(file, fcntl.LOCK_EX)
    except BaseException:
        file.close()
        raise
    return file
