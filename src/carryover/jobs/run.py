"""Put one run into the results: from the store if it is there, and else by training it.

python -m carryover.jobs.run ORDER DESTINATION/run.json [SOURCE_RUN/run.json]
"""

import errno
import json
import os
import sys
import time
from pathlib import Path

from carryover.errors import InputError, RunError
from carryover.runs.folder import MANIFEST, open_run, seal, write_json
from carryover.runs.keys import Run, entry_modules
from carryover.runs.provenance import provenance
from carryover.runs.store import Store, Tell, copy_run
from carryover.study.fingerprints import project_code
from carryover.study.meta import MetaRun
from carryover.study.transfer import TransferRun

DISK_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS)


def obtain(run: Run, destination: Path, source: Path | None, tell: Tell) -> None:
    store, key = Store.default(), run.key
    with store.lock(key, lambda: tell("Another command is training this run. Waiting for it.")):
        if not store.verified(store.finished(key), key, tell):
            folder = store.partial(key)
            folder.mkdir(exist_ok=True)
            tell(f"Training in {folder}")
            names, seconds = _train(run, folder, source)
            write_json(folder / "spec.json", run.identity)
            write_json(folder / "provenance.json", provenance(run.part, seconds))
            names += ["spec.json", "provenance.json"]
            seal(folder, key, names)
            folder.rename(store.finished(key))
            for path in store.finished(key).iterdir():
                if path.name not in (*names, MANIFEST):
                    path.unlink()
        copy_run(open_run(store.finished(key)), destination)


def _train(run: Run, folder: Path, source: Path | None) -> tuple[list[str], dict[str, float]]:
    if isinstance(run.spec, MetaRun):
        from carryover.jobs.meta import train

        start = time.perf_counter()
        return train(run.spec, folder), {"training": time.perf_counter() - start, "evaluation": 0}
    from carryover.jobs.transfer import Training

    training = Training(run.spec, folder, source)
    names, evaluation = training.run(), training.experiment.curve.seconds
    return names, {"training": training.seconds - evaluation, "evaluation": evaluation}


def _tell(message: str) -> None:
    sys.stderr.write(f"{message}\n")


def main(text: str, destination: str, source: str = "") -> int:
    order = json.loads(text)
    try:
        spec = (MetaRun if order["part"] == "meta" else TransferRun).model_validate(order["spec"])
        run = Run("", "", spec, project_code(*entry_modules(spec)))
        if run.key != order["key"]:
            raise RunError("carryover's code changed after the study was read. Run it again")
        obtain(run, Path(destination).parent, Path(source).parent if source else None, _tell)
    except (InputError, RunError) as error:
        _tell(f"error: {error}")
        return 1
    except OSError as error:
        if error.errno not in DISK_ERRORS:
            raise
        _tell(f"error: cannot write: {error}. Make room and run again; finished runs are safe")
        return 1
    return 0


if __name__ == "__main__":
    status = main(*sys.argv[1:])
    sys.stdout.flush()
    # Tearing torch down takes half a second, and nothing is left to save.
    os._exit(status)
