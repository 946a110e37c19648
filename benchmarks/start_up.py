"""The share of a study's CPU time that is neither training nor evaluation.

    python benchmarks/start_up.py carryover run params/quick.yaml

It runs the given command, which must train the whole study, in the current folder.
"""

import json
import os
import subprocess
import sys
import time

from carryover.store.folder import open_run
from carryover.store.store import Store

if __name__ == "__main__":
    before, start = set(Store.default().root.glob("*/run.json")), time.perf_counter()
    process = subprocess.Popen(sys.argv[1:], stdout=sys.stderr)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    wall = time.perf_counter() - start
    new = set(Store.default().root.glob("*/run.json")) - before
    timings = [open_run(path.parent).provenance["seconds"] for path in new]
    useful = {name: sum(each[name] for each in timings) for name in ("training", "evaluation")}
    total = usage.ru_utime + usage.ru_stime
    result = {"runs": len(new), "wall_seconds": wall, "cpu_seconds": total, **useful}
    result = {name: round(value) for name, value in result.items()}
    print(
        json.dumps(result | {"other_share": round(1 - sum(useful.values()) / total, 3)}, indent=2)
    )
