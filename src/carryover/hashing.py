"""Short hashes of bytes, of JSON values and of files."""

import hashlib
import json
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

LARGE_FILE = 4_000_000
SETTLED_SECONDS = 2
"""Some file systems keep times this coarsely, so a younger file could change again unnoticed."""


def store_root() -> Path:
    return Path(os.environ.get("CARRYOVER_STORE") or ".store")


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def json_digest(value: Any) -> str:
    return digest(json.dumps(value, sort_keys=True).encode())


def file_digest(path: Path) -> str:
    """Returns a file's hash. A large file's is cached until its size, times or inode change."""
    status = path.stat()
    if status.st_size < LARGE_FILE:
        return digest(path.read_bytes())
    # Unlike the time of modification, the time of the last change cannot be set back.
    version = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    note = store_root() / "hashes" / json_digest([str(path.resolve()), version])
    with suppress(OSError):
        if len(known := note.read_text()) == len(digest(b"")):
            return known
    is_settled = time.time() - status.st_ctime > SETTLED_SECONDS
    with path.open("rb") as file:
        found = hashlib.file_digest(file, "sha256").hexdigest()[:16]
    if is_settled:
        with suppress(OSError):
            note.parent.mkdir(parents=True, exist_ok=True)
            note.write_text(found)
    return found
