"""What made a run. It names no host, user or path."""

import platform
import shutil
import subprocess
from importlib.metadata import version
from pathlib import Path
from typing import Any

from carryover.inputs.fingerprints import PACKAGE

_MADE = ("results/**", ".store/**", ".snakemake/**", "__pycache__/**", "dvc.lock")
"""Running a study changes these, which leaves its tree clean."""
_LIBRARIES = {"transfer": ("gymnasium", "mujoco", "numpy", "torch"), "meta": ("numpy",)}


def libraries(part: str) -> dict[str, str]:
    return {name: version(name) for name in _LIBRARIES[part]}


def provenance(part: str, probe: str, seconds: dict[str, float]) -> dict[str, Any]:
    return {
        "carryover": version("carryover"),
        "commit": commit(),
        "python": platform.python_version(),
        "machine": platform.machine(),
        "libraries": libraries(part),
        "numerics_probe": probe,
        "seconds": {name: round(value, 2) for name, value in seconds.items()},
    }


def commit() -> str | None:
    """Returns carryover's own git commit, or None if it does not run from a checkout."""
    checkout = PACKAGE.parents[1]
    return _head(checkout) if (checkout / ".git").exists() else None


def study_commit(folder: Path) -> dict[str, Any] | None:
    """Returns the git commit of the study's repository and whether it is clean, or None."""
    if folder.is_relative_to(PACKAGE) or not (head := _head(folder)):
        return None
    ignored = (f":(top,exclude,glob)**/{pattern}" for pattern in _MADE)
    changes = _git(folder, "status", "--porcelain", "--untracked-files=all", "--", ":/", *ignored)
    return {"commit": head, "clean": changes == ""}


def _head(folder: Path) -> str | None:
    return _git(folder, "rev-parse", "--verify", "--quiet", "HEAD")


def _git(folder: Path, *arguments: str) -> str | None:
    if not shutil.which("git"):
        return None
    command = ["git", "--no-optional-locks", "-C", str(folder), *arguments]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    return None if done.returncode else done.stdout.strip()
