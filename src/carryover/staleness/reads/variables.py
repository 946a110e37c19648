"""Environment variables, as a run depends on them. Only hashes are kept: they may be secrets."""

import hashlib
import os
import re
from collections.abc import Mapping
from functools import cache

from carryover.hashing import json_digest

ALL, COMMAND = "=all", "=command"
"""Two names that no variable can have: every variable, and the command that is running."""
JOB_KEY = "CARRYOVER_JOB_KEY"
"""A random key that a command passes to its jobs, in their environment."""
_SESSION = re.compile(
    # A terminal or a login
    r"_|(OLD)?PWD|SHLVL|COLUMNS|LINES|(COLOR)?TERM(_.*)?|DISPLAY|WINDOWID|TMUX(_PANE)?|STY|TMPDIR"
    r"|(SSH|XDG_SESSION|DBUS|GNOME|VSCODE|ITERM|SLURM)_.*"
    # The programs that start a study, and carryover's own settings of its libraries
    r"|(DVC|SNAKEMAKE|PYTEST)_.*|MAKE(FLAGS|LEVEL)|MFLAGS"
    r"|CARRYOVER_(PREPARED|JOB_KEY|STORE|SNAKEMAKE_ARGS|ASSUME_UNCHANGED)"
    r"|(OMP|OPENBLAS|MKL|VECLIB|ONEDNN|ATEN|NPY)_.*"
)


def variables_now() -> dict[str, str]:
    """Returns a hash of each environment variable. Schedulers add some, so take them once."""
    found = {name: json_digest([name, value]) for name, value in os.environ.items()}
    lasting = {name: mark for name, mark in found.items() if not _SESSION.fullmatch(name)}
    return found | {ALL: json_digest(lasting), COMMAND: os.urandom(8).hex()}


def job_key() -> str:
    """The value of `JOB_KEY`. The first call in a command sets it."""
    return os.environ.setdefault(JOB_KEY, os.urandom(16).hex())


def masked(variables: Mapping[str, str]) -> dict[str, str]:
    """Encrypt the hashes of `variables_now` for a job's file. A second call decrypts them."""
    key = job_key()
    return {
        name: f"{int(mark, 16) ^ int(json_digest([key, name]), 16):016x}"
        for name, mark in variables.items()
    }


@cache
def concealed(name: str, mark: str | None) -> str | None:
    """Returns a slow, salted hash of a variable, so that a shared run does not leak a password."""
    if mark is None:
        return None
    return hashlib.scrypt(mark.encode(), salt=os.fsencode(name), n=2**14, r=8, p=1, dklen=8).hex()
