"""Writing the file that `--output` names."""

from pathlib import Path

from carryover.errors import InputError
from carryover.saving import write_whole


def refuse_unwritable(path: Path, suffix: str) -> None:
    if path.suffix.lower() != suffix or path.is_dir():
        raise InputError(f"--output must name a {suffix} file, not {path}")


def write_new(path: Path, content: bytes) -> None:
    """A file that is there already, with other content, may be the only copy of a real log."""
    try:
        if path.exists() and path.read_bytes() != content:
            raise InputError(f"{path} exists already. Remove it, or choose another --output")
        path.parent.mkdir(parents=True, exist_ok=True)
        write_whole({path: content})
    except OSError as error:
        raise InputError(
            f"cannot write {path}: {error.strerror}. Make room, or choose another --output"
        ) from None
