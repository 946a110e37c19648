"""Record what finished studies cost, and the software that made their runs.

python benchmarks/studies.py "Zen 3" results/quick results/calibrate

The first argument names the CPU that they ran on.
"""

import json
import sys
from pathlib import Path

from carryover.analysis.files import read_table
from carryover.analysis.provenance import provenance
from carryover.store.folder import open_run

RECORD = Path(__file__).with_name("results") / "studies.json"


def describe(results):
    runs = [open_run(results / path) for path in read_table(results / "tables/runs.csv")["path"]]
    seconds = sum(sum(run.provenance["seconds"].values()) for run in runs)
    return {"runs": len(runs), "minutes": round(seconds / 60, 3), "made_by": provenance(runs)}


if __name__ == "__main__":
    cpu, *folders = sys.argv[1:]
    record = json.loads(RECORD.read_bytes()) if RECORD.exists() else {}
    record |= {folder.name: describe(folder) | {"cpu": cpu} for folder in map(Path, folders)}
    RECORD.write_text(json.dumps(record, indent=2, sort_keys=True) + "\n", encoding="utf-8")
