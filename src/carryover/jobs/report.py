"""Write figures, LaTeX and the page: `python -m carryover.jobs.report INDEX.json TABLES OUT`."""

import gc
import os
import sys
from pathlib import Path

from carryover.errors import InputError
from carryover.study.index import read_index


def main(arguments: list[str]) -> int:
    # Imports make no garbage, and searching their objects for it would take a tenth of the job.
    gc.disable()
    from carryover.report.build import write_report

    gc.freeze()
    gc.enable()

    index, tables, out = map(Path, arguments)
    try:
        write_report(read_index(index), tables, out, int(os.environ.get("CARRYOVER_THREADS", 1)))
    except InputError as error:
        sys.stderr.write(f"{error}\n")
        return 2
    return 0


if __name__ == "__main__":
    # seaborn treats these as optional. No figure uses them, and they take two seconds to import.
    sys.modules.update(dict.fromkeys(("scipy.stats", "scipy.cluster")))  # type: ignore[arg-type]
    sys.exit(main(sys.argv[1:]))
