"""Time and memory of the tables and the report, for 300 made-up runs and their source runs.

python benchmarks/report.py > benchmarks/results/report.md
"""

import hashlib
import os
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from report_runs import write_runs

from carryover.papers import figure_groups
from carryover.study.index import read_index

STUDY = """
seeds: 5
transfer:
  tasks: [fat-cheetah, crippled-cheetah, icy-cheetah, fat-walker, grippy-hopper, slippery-hopper]
  methods:
    zero-shot:
    scratch:
    warm-start:
    atl:
    atl-source: {kind: atl, start: source}
    atl-wide: {kind: atl, beta_rate: {sweep: [2, 4]}}
    residual:
    kickstarting:
    calibrate:
"""
UPDATES = 250


def measure(job, *paths):
    """Run a job in a new process: its CPU seconds, wall seconds and peak megabytes."""
    command = [sys.executable, "-m", f"carryover.jobs.{job}", *map(str, paths)]
    one_core = os.environ | {"OMP_NUM_THREADS": "1"}
    start = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawn(sys.executable, command, one_core), 0)
    if status:
        sys.exit(f"the {job} job failed")
    return usage.ru_utime + usage.ru_stime, time.perf_counter() - start, usage.ru_maxrss / 1024


def build(results, out):
    (out / "tables").mkdir(parents=True)
    index = results / "index.json"
    yield "tables", measure("tables", index, results, out / "tables")
    groups = {group: out / group for group in figure_groups(read_index(index).study)}
    for group, folder in groups.items():
        folder.mkdir()
        yield f"figures {group}", measure("figures", group, index, out / "tables", folder)
    yield "latex", measure("latex", index, out / "tables", out)
    yield "page", measure("page", index, out / "tables", out, *groups.values())


def checksums(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {p.relative_to(folder): hashlib.sha256(p.read_bytes()).digest() for p in files}


if __name__ == "__main__":
    with TemporaryDirectory() as temporary:
        results, first, second = (Path(temporary, name) for name in ("results", "1", "2"))
        index = write_runs(results, STUDY, updates=UPDATES)
        print("| Build | Job | CPU seconds | Wall seconds | Peak MB |\n|---|---|--:|--:|--:|")
        for out in (first, second):
            for job, (cpu, wall, memory) in build(results, out):
                print(f"| {out.name} | {job} | {cpu:.1f} | {wall:.1f} | {memory:.0f} |")
        same = checksums(first) == checksums(second)
        print(
            f"\n{len(index.runs)} runs, {len(checksums(first))} files, "
            f"a page of {(first / 'report.html').stat().st_size / 1e6:.1f} MB. "
            f"The two builds {'have the same bytes' if same else 'DIFFER'}."
        )
