"""Do a study's runs, tables and figures have the same bytes on emulated CPUs as on this one?

    python benchmarks/same_bytes.py STUDY.yaml [CPU ...]

An emulator does not follow `exec`, so all work is done in forks of one process, and each fork notes
the CPU that it sees. Use qemu-user 10: under 7.2, NumPy's argsort gives wrong orders and can crash.
"""

import ctypes
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from importlib import import_module
from pathlib import Path

from carryover.workflow.processes import JOBS, in_processes, start_process


def cpu_signature():
    """The family, model and stepping that the CPUID instruction gives to this process."""
    leaf = ctypes.CDLL(None)["__x86_get_cpuid_feature_leaf"]
    leaf.restype = ctypes.POINTER(ctypes.c_uint)
    return f"{leaf(0)[0]:x}"


def build(study, out):
    start_process()
    from carryover.papers import figure_groups
    from carryover.verification.retraining import retrain
    from carryover.workflow.plan import make_plan

    def job(name, *arguments):
        import_module(f"{JOBS}.{name}").main(*map(str, arguments))

    def note_cpu():
        (out / f"cpu-{os.getpid()}").write_text(cpu_signature())

    os.register_at_fork(after_in_child=note_cpu)
    plan, index, tables = make_plan(study), out / "index.json", out / "tables"
    retrain(plan.runs, plan.study_folder, out)
    index.write_text(plan.index.model_dump_json(context={"paths": True}))
    groups = {group: out / group for group in figure_groups(plan.study)}
    for folder in (tables, *groups.values()):
        folder.mkdir()
    stages = [
        [("tables", index, out, tables)],
        [("figures", group, index, tables, folder) for group, folder in groups.items()],
        [("latex", index, tables, out), ("page", index, tables, out, *groups.values())],
    ]
    for stage in stages:
        assert not any(in_processes(partial(job, *arguments) for arguments in stage))


def files(out):
    """All but what records the seconds that a run took."""
    paths = (path for path in out.rglob("*") if path.is_file() and "store" not in path.parts)
    timed = ("provenance.json", "_seconds.json", "appendix.tex")
    return {
        path.relative_to(out): path.read_bytes()
        for path in paths
        if path.name not in timed and not path.name.startswith("cpu-")
    }


def compare(study, cpus):
    native = None
    for cpu in (None, *cpus):
        with tempfile.TemporaryDirectory() as folder:
            out, start = Path(folder), time.perf_counter()
            emulator = ["qemu-x86_64", "-cpu", cpu] if cpu else []
            command = [*emulator, sys.executable, __file__, "--build", study, out]
            done = subprocess.run(command, capture_output=True, text=True)
            assert done.returncode == 0, done.stderr
            made, seen = files(out), [path.read_text() for path in out.glob("cpu-*")]
            runs = len(list(out.glob("runs/*/*/*")))
        native = native or made
        differing = sorted(str(n) for n in native.keys() | made if native.get(n) != made.get(n))
        print(
            f"{cpu or 'native'}: CPUID {' '.join(set(seen))} in {len(seen)} processes, "
            f"{runs} runs, {len(made)} files, {time.perf_counter() - start:.0f} s, "
            f"differing: {differing}",
            flush=True,
        )


if __name__ == "__main__":
    if sys.argv[1] == "--build":
        build(*map(Path, sys.argv[2:]))
    else:
        compare(sys.argv[1], sys.argv[2:] or ["Haswell", "EPYC-Rome"])
