"""Files that appear whole or not at all."""

import shutil
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory


def write_whole(files: Mapping[Path, bytes], scratch: Path | None = None) -> None:
    """Writes files, and replaces none until all are written, so a full disk changes nothing.

    Drafts lie beside their files, or in `scratch`, which must be on the same file system.
    """
    with ExitStack() as stack:
        drafts = {}
        for path, content in files.items():
            place = path if scratch else path.resolve()
            try:
                folder = TemporaryDirectory(prefix=".draft-", dir=scratch or place.parent)
                drafts[place] = Path(stack.enter_context(folder), place.name)
                drafts[place].write_bytes(content)
            except OSError as error:
                raise OSError(error.errno, error.strerror, str(path)) from None
            if place.exists():
                shutil.copymode(place, drafts[place])
        for place, draft in drafts.items():
            draft.replace(place)
