"""What made a run. It names no host, user or path."""

import platform
import shutil
import subprocess
from importlib.metadata import version
from pathlib import Path
from typing import Any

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
    checkout = Path(__file__).parents[3]
    if not (checkout / ".git").exists() or not shutil.which("git"):
        return None
    command = ["git", "-C", str(checkout), "rev-parse", "--verify", "--quiet", "HEAD"]
    return subprocess.run(command, capture_output=True, text=True).stdout.strip() or None
