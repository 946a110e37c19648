"""A run is never reused after something that it read has changed, and a revert finds it again."""

import json
import os
import py_compile
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path
from textwrap import dedent, indent

import gymnasium
import mujoco
import numpy as np
import pandas as pd
import pytest

from carryover import hashing
from carryover.errors import RunError
from carryover.inputs.files import ModelFile
from carryover.store.folder import open_run, seal
from carryover.workflow.jobs.job_list import JOB_LIST, JobList
from carryover.workflow.jobs.run import RunJob
from carryover.workflow.plan import make_plan
from carryover.workflow.prepare import prepare, write_jobs
from carryover.workflow.products import Products
from carryover.workflow.stage import refuse_changed

STUDY = """
seeds: 1
transfer:
  source_steps: 16
  target_steps: 16
  ppo: {environments: 2}
  evaluation: {points: 1, episodes: 1}
  tasks:
    t: {robot: Hopper-v5, shift: {gravity: -5}}
  methods:
    m: {kind: "lab:Mine"}
"""
METHOD = """
import importlib, importlib.util, os, pathlib, sys
import numpy as np
import carryover

HERE = pathlib.Path(__file__).parent

class Mine(carryover.Method):
    def after_update(self):
{}
        return {{"value": value}}
"""


def carryover(*arguments, path="", status=0):
    """In a process of its own, as a run must be for its imports to be seen."""
    search = os.pathsep.join(filter(None, [path, os.environ.get("PYTHONPATH")]))
    done = subprocess.run(
        [Path(sys.executable).with_name("carryover"), *arguments],
        env=os.environ | {"PYTHONPATH": search},
        capture_output=True,
        text=True,
    )
    assert done.returncode == status, done.stderr
    return done.stdout + done.stderr * bool(status)


def train(**options):
    return Path(carryover("train", "study.yaml", "--task", "t", "--method", "m", **options).strip())


def value(**options):
    return pd.read_csv(train(**options) / "progress.csv")["value"].item()


def reasons(**options):
    listing = carryover("run", "study.yaml", "--dry-run", **options)
    return dict(re.findall(r"^\S+/(\S+)/seed0 +(.+)$", listing, re.MULTILINE))


def method(write, body):
    write(STUDY)
    write(METHOD.format(indent(dedent(body), " " * 8)), "lab.py")


READERS = {
    "a module on PYTHONPATH": ("lib/helper.py", "from helper import value"),
    "a module put on sys.path": (
        "other/helper.py",
        "sys.path.append(str(HERE / 'other')); from helper import value",
    ),
    "a module named at run time": ("helper.py", "value = importlib.import_module('helper').value"),
    "a file loaded as a module": (
        "other/x.py",
        """
        spec = importlib.util.spec_from_file_location("x", "other/x.py")
        spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
        value = module.value
        """,
    ),
    "a data file": ("data/x.txt", "value = np.loadtxt(HERE / 'data/x.txt', usecols=2)"),
}


@pytest.mark.parametrize("case", READERS)
def test_an_edit_to_what_a_method_reads_retrains_it_and_a_revert_does_not(write, case):
    name, body = READERS[case]
    method(write, body)
    file = write("value = 1\n", name)
    assert value(path="lib") == 1
    # The same size and date, beside bytecode of the old text, as after a quick edit.
    if file.suffix == ".py":
        py_compile.compile(file)
    status = file.stat()
    write("value = 2\n", name)
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
    (reason,) = reasons(path="lib").values()
    assert re.fullmatch(rf".*{file.stem}\S* changed", reason)
    assert value(path="lib") == 2
    write("value = 1" + "  # a comment" * (file.suffix == ".py") + "\n", name)
    assert reasons(path="lib") == {}


def test_what_a_method_looked_for_or_listed_counts_and_what_it_wrote_does_not(write):
    body = """
        value = len(os.listdir("logs"))
        for attempt in (lambda: open("optional.txt"), lambda: __import__("speedups")):
            try: attempt()
            except (OSError, ImportError): pass
        pathlib.Path("mine.log").write_text("1"); pathlib.Path("mine.log").read_text()
        import torch; torch.save(torch.ones(1), "best.pt"); torch.load("best.pt")
        os.mkdir(f"board/run{len(os.listdir('board'))}")
        os.system("echo 1 > scratch"); open("scratch").close(); os.remove("scratch")
        """
    method(write, body)
    write("", "logs/a"), write("", "board/a")
    train()
    write("2", "mine.log"), write("2", "best.pt")
    assert reasons() == {}
    for name in ("logs/b", "optional.txt", "speedups.py"):
        write("", name)
    assert reasons() == {"m": "optional.txt, logs, module speedups changed"}


def test_another_pythonpath_and_another_version_of_a_package_count(write):
    method(write, "import hypothesis; from helper import value")
    write("value = 1", "one/helper.py"), write("value = 2", "two/helper.py")
    folder = train(path="one")
    assert reasons(path="two") == {"m": "module helper changed"}
    write("Name: hypothesis\nVersion: 99\n", "one/hypothesis-99.dist-info/METADATA")
    assert reasons(path="one") == {"m": "package hypothesis changed"}

    # The record of release 0.2 has no variables or native reads, and so proves nothing.
    (folder / "reads.json").write_text('[{"kind": "module", "name": "x", "content": null}]')
    run = json.loads((folder / "run.json").read_text())
    seal(folder, run["key"], run["files"], run["source_digest"])
    assert reasons(path="one") == {"m": "an older release did not record all that your code read"}


def test_an_environment_named_by_a_string_and_its_model_count_for_all_runs_on_it(write):
    pendulum = Path(gymnasium.__file__).parent / "envs/mujoco/assets/inverted_pendulum.xml"
    model = write(pendulum.read_text(), "stick.xml")
    write(
        "import gymnasium; gymnasium.register('Stick-v0', 'stick:Stick', max_episode_steps=1)",
        "lab.py",
    )
    stick = """
        import os
        from gymnasium.envs.mujoco.inverted_pendulum_v5 import InvertedPendulumEnv
        class Stick(InvertedPendulumEnv):
            def __init__(self):
                super().__init__(os.path.abspath("stick.xml"))
            def step(self, action):
                seen, _, *rest = super().step(action)
                return seen, 1.0, *rest
        """
    write(stick, "stick.py")
    write(
        STUDY.replace("Hopper-v5", "'lab:Stick-v0'")
        .replace('"lab:Mine"', "zero-shot")
        .replace("gravity: -5", "total_mass: x2")
    )
    assert json.loads((train() / "result.json").read_text())["final_return"] == 1
    write(stick.replace("1.0", "100.0"), "stick.py")
    assert reasons() == dict.fromkeys(("source", "m"), "module stick changed")
    assert json.loads((train() / "result.json").read_text())["final_return"] == 100
    model.write_bytes(b"<!-- ---- -->" + model.read_bytes().replace(b"\n", b"\r\n"))
    assert reasons() == {}
    model.write_bytes(model.read_bytes().replace(b'gear="100"', b'gear="50"'))
    assert reasons() == dict.fromkeys(("source", "m"), "stick.xml changed")


def test_a_builtin_run_depends_on_gymnasiums_model_and_on_the_physics_engine(write):
    write(STUDY.replace('"lab:Mine"', "scratch"))
    (read,) = json.loads((train() / "reads.json").read_text())
    assert (read["kind"], read["name"]) == ("xml", "gymnasium:envs/mujoco/assets/hopper.xml")
    write(STUDY.replace('"lab:Mine"', "scratch").replace("seeds: 1", "seeds: 2"))
    assert reasons() == {}
    write("Name: mujoco\nVersion: 4.99\n", "new/mujoco-4.99.dist-info/METADATA")
    assert reasons(path="new") == {"m": "package mujoco changed"}


def test_prune_keeps_the_runs_of_another_folder_that_shares_the_store(write, command, monkeypatch):
    monkeypatch.setenv("CARRYOVER_STORE", str(Path("store").absolute()))
    meta = "{episodes: 2, train_tasks: 1, test_tasks: 1, families: [riverswim], methods: [frozen]}"
    one, two = (write(f"seeds: 1\nmeta: {meta}", f"{n}/s.yaml").absolute().parent for n in "ab")
    monkeypatch.chdir(one)
    assert command("train", "s.yaml", "--task", "riverswim", "--method", "frozen").status == 0
    monkeypatch.chdir(two)
    assert "0 unused" in command("prune", "--yes").out
    shutil.rmtree(one)
    assert "Deleted 1 folder" in command("prune", "--yes").out


def test_an_edit_while_a_run_trains_is_not_published_or_taken_for_the_old_code(write):
    body = """
        importlib.import_module("subprocess").run(["sed", "-i", "s/1/2/", "helper.py"])
        from helper import value
        """
    method(write, body)
    write("value = 1\n", "helper.py")
    assert value() == 2
    write("value = 1\n", "helper.py")
    assert reasons() == {"m": "module helper changed"}

    method(write, "\n".join(reversed(dedent(body).splitlines())))
    assert "helper.py changed while the study ran" in carryover("run", "study.yaml", status=1)
    assert not Path("results/study/tables").exists()


def test_a_job_gets_the_commands_variables_and_its_file_has_no_quick_hash_of_one(write):
    method(write, "value = 1")
    plan = make_plan(Path("study.yaml"))
    write_jobs(prepare(plan, Products(plan), print), {})
    assert plan.variables["PATH"] not in (plan.results / JOB_LIST).read_text()
    job = RunJob.listed(JobList.read(plan.results), str(plan.manifest(plan.runs[-1])))
    assert (job.variables, job.run.key) == (plan.variables, plan.runs[-1].key)


def test_a_file_that_appears_while_a_study_runs_retrains_it_but_an_edit_stops_it(write):
    method(write, "import h5py; value = 1")
    write("1", "data/old.csv"), train()
    plan, said = make_plan(Path("study.yaml")), []
    runs = [open_run(plan.folder(run)) for run in plan.runs]
    for text in "12":
        write(text, "data/new.csv")
        refuse_changed(runs, plan.inputs, said.append)
    assert [message.partition(" while")[0] for message in said] == ["data/new.csv changed"] * 2
    write("2", "data/old.csv")
    with pytest.raises(RunError, match=r"data/old\.csv changed while the study ran"):
        refuse_changed(runs, plan.inputs, said.append)


def test_files_counts_a_file_in_the_key(write, command):
    write(STUDY.replace('"lab:Mine"', "scratch, files: [prior.bin]"))
    assert (
        "line 10: transfer.methods.m.files: there is no file" in command("check", "study.yaml").err
    )
    write("1", "prior.bin")
    train()
    write("2", "prior.bin")
    assert reasons() == {"m": "files changed"}


MESH = "v 0 0 0\nv {} 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"
ASSET = '<asset><mesh name="m" file="{}"/></asset>'
MODELS = {
    "meshdir in an include": ('<include file="sub/dirs.inc"/>' + ASSET.format("a.obj"), "meshes"),
    "strippath": (
        '<compiler meshdir="meshes" strippath="true"/>' + ASSET.format("x/a.obj"),
        "meshes",
    ),
    "backslashes": (ASSET.format(r"meshes\a.obj"), "meshes"),
    "beside an include of an include": ('<include file="sub/outer.xml"/>', "sub"),
    "a nested model": (
        '<asset><model name="n" file="sub/n.mjcf" content_type="text/xml"/></asset>'
        '<worldbody><attach model="n" body="b" prefix="p"/></worldbody>',
        "sub",
    ),
}


@pytest.mark.parametrize("case", MODELS)
def test_a_models_digest_follows_the_mesh_that_mujoco_loads(write, case):
    body, folder = MODELS[case]
    model = write(f"<mujoco>{body}</mujoco>", "model.xml").absolute()
    write('<mujoco><compiler meshdir="meshes"/></mujoco>', "sub/dirs.inc")
    write('<mujoco><include file="inner.xml"/></mujoco>', "sub/outer.xml")
    write(f"<mujoco>{ASSET.format('a.obj')}</mujoco>", "sub/inner.xml")
    part = '<worldbody><body name="b"><geom type="mesh" mesh="m"/></body></worldbody>'
    write(f"<mujoco>{ASSET.format('a.obj')}{part}</mujoco>", "sub/n.mjcf")
    found = []
    for size in (1, 2):
        write(MESH.format(size), f"{folder}/a.obj")
        mujoco.mj_clearCache(mujoco.mj_getCache())
        found.append(
            (mujoco.MjModel.from_xml_path(str(model)).mesh_vert, ModelFile.fingerprint(model))
        )
    assert not np.array_equal(found[0][0], found[1][0])
    assert found[0][1] != found[1][1]
    write(f"<mujoco>\r\n  <!-- a -- note -->\r\n  {body}\r\n</mujoco>\r\n", "model.xml")
    assert ModelFile.fingerprint(model) == found[1][1]


def test_a_large_file_is_hashed_once_until_it_changes(write, monkeypatch):
    file, hashed, real = write(bytes(hashing.LARGE_FILE), "large"), [], hashing.hashlib.file_digest
    monkeypatch.setattr(hashing, "SETTLED_SECONDS", 0)
    monkeypatch.setattr(hashing.hashlib, "file_digest", lambda *a: hashed.append(1) or real(*a))
    before, status = {hashing.file_digest(file) for _ in range(3)}, file.stat()
    assert (len(before), len(hashed)) == (1, 1)
    time.sleep(0.02)
    with file.open("r+b") as content:
        content.write(b"1")
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert hashing.file_digest(file) not in before


def test_stale_bytecode_of_carryovers_own_code_is_not_run(project):
    file = project.folder / "src/carryover/methods/atl.py"
    py_compile.compile(file, invalidation_mode=py_compile.PycInvalidationMode.TIMESTAMP)
    status = file.stat()
    project.edit(file, '{"beta":', '{"BETA":')
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
    output = project.call("carryover", "train", project.study, "--task", "moon", "--method", "atl")
    assert "BETA" in (project.folder / output.splitlines()[-1] / "progress.csv").read_text()
