"""What users' code reads makes its run stale, however it reads it. Nothing else does."""

import json
import os
import shutil
import socket
import sqlite3
import time
from contextlib import closing
from importlib import import_module
from pathlib import Path
from textwrap import dedent

import h5py
import numpy as np
import onnx
import pytest
from safetensors.numpy import save_file

from carryover.inputs.files import UserCode
from carryover.staleness.reads import file_names, recorder, touched
from carryover.staleness.reads.current import CurrentInputs, Read
from carryover.workflow.processes import in_processes

PAPERWORK = (
    *("notes.md", "NOTES.txt", "paper/main.tex", "paper/refs.bib", "figures/a.png", "a.pdf"),
    *("plot.py", "run.log", "MUJOCO_LOG.TXT", ".git/index", "results/study/.build/tables.csv"),
)


@pytest.fixture(autouse=True)
def project(write, tmp_path, monkeypatch):
    """The study lies in project/, so that there is an outside."""
    recorder._distributions()
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")


def put(name, text=""):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(dedent(str(text)))


def record(code, options=(), then=lambda: None):
    """The reads of a module of the user's, in a process of its own."""
    put("lab.py", "import os, subprocess, sys\nfrom pathlib import Path\n" + dedent(code))

    def run():
        listener = recorder.Recorder(CurrentInputs(Path.cwd()), [Path(".store")], options)
        with listener.recording():
            UserCode.named_in({"kind": "lab:x"}, "kind", Path()).module()
            with listener.paused():
                then()
        put(".store/reads", json.dumps(listener.reads()))

    put(".store/reads", "null")
    in_processes([run])
    return [Read(*read) for read in json.loads(Path(".store/reads").read_text()) or ()]


def reason(reads):
    assert reads
    staleness = CurrentInputs(Path.cwd())
    changed = staleness.changed(reads)
    return changed and staleness.describe(changed)


def hdf5(name, value):
    with h5py.File(name, "w") as file:
        file["x"] = value


def tensors(name, value):
    save_file({"x": np.array([value])}, name)


def graph(name, value):
    header = '<ir_version: 8, opset_import: ["": 17]>'
    body = f"g () => (float x) {{x = Constant<value_float = {value}.0>()}}"
    onnx.save(onnx.parser.parse_model(header + body), name, format="protobuf")


def database(name, value):
    with closing(sqlite3.connect(name)) as connection:
        connection.execute(f"pragma user_version = {value}")


READERS = {
    "h5py": (hdf5, "import h5py; h5py.File(NAME)['x'][()]"),
    "safetensors": (tensors, "from safetensors.numpy import load_file; load_file(NAME)"),
    "onnxruntime": (graph, "import onnxruntime; onnxruntime.InferenceSession(NAME).run(None, {})"),
    "sqlite3": (database, "import sqlite3; sqlite3.connect(f'file:{NAME}?mode=ro', uri=True)"),
    "cat": (put, "subprocess.run(['cat', NAME], check=True)"),
    "a shell": (put, "assert not os.system(f'cat < {NAME}')"),
    "linecache": (put, "import linecache; linecache.getline(NAME, 1)"),
}


@pytest.mark.parametrize("name", ["data/prior.bin", "../outside/prior.bin"])
@pytest.mark.parametrize("reader", READERS)
def test_a_file_counts_however_it_is_read_and_paperwork_does_not(reader, name, tmp_path):
    save, code = READERS[reader]
    import_module("onnxruntime")
    put(name), save(name, 1)
    # No string in the code is the file's name.
    reads = record(f"NAME = {str(Path(name).resolve())[::-1]!r}[::-1]\n{code}")
    assert str(tmp_path)[1:] not in repr(reads)
    for each in PAPERWORK:
        put(each, "new")
    put("other.yaml", "transfer: {}")
    assert not reason(reads)
    before = Path(name).read_bytes()
    save(name, 2)
    assert reason(reads).endswith("prior.bin changed")
    Path(name).write_bytes(before)
    assert not reason(reads)


UNSEEN = {
    "a file that nothing names": ("data/x.csv", "os.system('cat d*/*')"),
    "a script's script": ("tools/inner.py", "subprocess.run(['sh', 'tools/outer.sh'])"),
    "a hidden file in a script": (".scale", "subprocess.run(['sh', 'tools/outer.sh'])"),
    "a program": ("../bin/tool", "os.system('tool')"),
    "a file in a variable": ("../x.txt", "os.system('cat $FILE')"),
    "a file in an option": ("../option.bin", "import scipy"),
    "pictures by a pattern": ("maps/1.png", "import scipy; name = f'maps/{os.getpid()}.png'"),
    "a robot's log that nothing names": ("walks/1.log", "import scipy"),
    "a log in a folder that is named": ("logs/1.log", "os.system('ls logs')"),
    "a note in such a folder": ("data/notes.txt", "import scipy; folder = 'data'"),
    "a hidden file in such a folder": ("data/.gains", "os.system('ls data')"),
    "a log by a shell's pattern": ("1.log", "os.system('cat *.log')"),
    "a folder outside": ("../data/x.bin", "import scipy; folder = '../data'"),
}


@pytest.mark.parametrize("case", UNSEEN)
def test_what_native_code_could_have_reached_counts(case, monkeypatch):
    name, code = UNSEEN[case]
    put("tools/outer.sh", "true tools/inner.py .scale"), put(name, "true")
    Path(name).chmod(0o755)
    monkeypatch.setenv("FILE", "../x.txt")
    monkeypatch.setenv("PATH", str(Path("../bin").resolve()), prepend=os.pathsep)
    reads = record(code, {"prior": "../option.bin"})
    assert not reason(reads)
    put(name, "false")
    assert reason(reads)


def test_a_file_of_the_system_counts_if_the_code_names_it(tmp_path, monkeypatch):
    monkeypatch.setattr(touched, "_SYSTEM", [str(tmp_path / "etc")])
    put(name := tmp_path / "etc/robot.ini", 1)
    reads = record(f"open({str(name)!r})")
    put(name, 2)
    assert reason(reads) == f"{name} changed"


def test_a_model_near_the_study_counts_without_its_comments():
    put("arm.xml", "<mujoco/>")
    reads = record("import mujoco; mujoco.MjModel.from_xml_path('arm.xml')")
    put("arm.xml", "<!-- A note --><mujoco/>")
    assert not reason(reads)
    put("arm.xml", "<mujoco><option timestep='1'/></mujoco>")
    assert reason(reads) == "arm.xml changed"


def test_plain_python_depends_on_nothing_that_it_did_not_ask_for(monkeypatch):
    code = "import numpy; HERE = Path(__file__).resolve().parent\nif __name__ == '__main__': pass\n"
    reads = record(code)
    put("data.csv"), put("lab.py", Path("lab.py").read_text() + "# A comment")
    monkeypatch.setenv("OTHER", "1")
    assert not reason(reads)


@pytest.mark.parametrize(
    "code",
    [
        "os.environ['API_KEY']",
        "os.getenv('API_KEY'); import scipy",
        "'API_KEY' in os.environ",
        "subprocess.run(['true', os.environ['API_KEY']], env={**os.environ})",
        "os.system('true')",
        "import ctypes",
    ],
)
def test_a_variable_counts_and_its_value_is_stored_nowhere(code, monkeypatch):
    monkeypatch.setenv("API_KEY", "SECRET123")
    reads = record(code)
    assert not any(b"SECRET123" in p.read_bytes() for p in Path().rglob("*") if p.is_file())
    for name in ("SHLVL", "OLDPWD", "SSH_TTY"):
        monkeypatch.setenv(name, "another terminal")
    assert not reason(reads)
    monkeypatch.setenv("API_KEY", "other")
    assert "variable" in reason(reads)
    monkeypatch.delenv("API_KEY")
    assert "variable" in reason(reads)


@pytest.mark.parametrize(
    "code", ["Path('flag').exists()", "os.path.isfile('flag')", "os.access('flag', os.R_OK)"]
)
def test_an_existence_check_counts_both_ways(code):
    absent = record(code)
    put("flag")
    present = record(code)
    assert (reason(absent), reason(present)) == ("flag changed", [])
    Path("flag").unlink()
    assert (reason(absent), reason(present)) == ([], "flag changed")


@pytest.mark.parametrize(
    "log", ["Path(f'demos/{os.getpid()}.txt').touch()", "os.system('echo $$ >> demos/log')"]
)
def test_a_folder_that_runs_list_and_write_into_counts_without_their_files(log):
    runs = [
        record(f"os.makedirs('demos', exist_ok=True); [*Path('demos').glob('*.npy')]; {log}")
        for _ in range(2)
    ]
    assert not any(map(reason, runs))
    put("demos/b.npy")
    assert [*map(reason, runs)] == ["demos changed"] * 2


def test_what_native_code_writes_is_no_input_even_in_a_moved_folder(monkeypatch):
    put("old.log")
    code = """
        import h5py, sqlite3
        h5py.File("trace.h5", "a")[str(os.getpid())] = 1
        sqlite3.connect("trace.db").execute(f"pragma user_version = {os.getpid()}")
        os.system(f"echo $$ > {os.getpid()}.csv; echo $$ >> old.log")
        os.system("mkdir -p out; cp old.log out/$$.csv")
        from safetensors.numpy import save_file; save_file({}, f"{os.getpid()}.bin")
        """
    runs = [record(code) for _ in range(2)]
    monkeypatch.chdir(shutil.copytree(".", "../moved"))
    assert [*map(reason, runs)] == [[], []]


def test_a_file_that_a_run_adds_to_and_reads_counts_without_what_it_added():
    put("list.txt", "1")
    reads = record("print(2, file=open('list.txt', 'a')); open('list.txt').read()")
    assert not reason(reads)
    put("list.txt", "3")
    assert reason(reads) == "list.txt changed"


def test_a_cache_counts_once_the_user_replaces_it_even_after_a_kill():
    code = "if not Path('cache').exists(): Path('cache').write_text('1')"
    first = record(code)
    assert not reason(first)
    put("cache", 2)
    assert reason(first) == "cache changed"

    Path("cache").unlink()
    assert not record(code, then=lambda: os._exit(1))
    CurrentInputs(Path.cwd()).names.close_outputs()
    assert not reason(first)
    put("cache", 2)
    assert reason(first) == "cache changed"


def test_an_edit_while_native_code_runs_is_not_taken_for_its_output():
    put("data.csv", 1)
    assert (
        reason(record("os.system('true')", then=lambda: put("data.csv", 22))) == "data.csv changed"
    )


@pytest.mark.parametrize(
    "code", ["import scipy", "os.system('cat data/*')", "os.system('cat data/new.csv')"]
)
def test_data_that_is_added_while_a_run_trains_is_not_its_output(code):
    put("data/old.csv")
    reads = record(code, then=lambda: (time.sleep(0.02), put("data/new.csv")))
    assert reason(reads) == "data/new.csv changed"


def test_a_file_that_a_program_made_counts_once_the_user_replaces_it():
    reads = record("os.system('test -f cache || echo 1 > cache')")
    assert not reason(reads)
    put("cache", 2)
    assert reason(reads) == "cache changed"


def test_torch_depends_on_the_files_that_it_maps_and_not_on_the_terminal(monkeypatch):
    import torch

    put("gains.bin", 1), torch.save([], "archive.pt")
    monkeypatch.setenv("OLDPWD", "one")
    code = """
        import torch
        torch.UntypedStorage.from_file("gains.bin", False, 1)
        torch._C.PyTorchFileReader("archive.pt")
        # As sympy does when torch's optimisers import it.
        exec(compile("os.environ.copy()", "<library>", "exec"), {"__name__": "library", "os": os})
        """
    reads = record(code)
    assert [read for read in reads if read.kind == "variable" and read.content] == []
    put("gains.bin", 2), put("archive.pt")
    assert reason(reads) == "archive.pt, gains.bin changed"


@pytest.mark.parametrize(
    "code",
    [
        "from scipy import special",
        "import importlib; importlib.import_module('scipy')",
        "subprocess.run(['true', '-c', 'import scipy'])",
    ],
)
def test_an_upgraded_package_counts(code, monkeypatch):
    reads = record(code)
    assert not reason(reads)
    put("../site/scipy-1.dist-info/METADATA", "Name: scipy\nVersion: 99\n")
    monkeypatch.syspath_prepend("../site")
    assert reason(reads) == "package scipy changed"


def test_what_cannot_be_checked_is_stale_unless_the_user_vouches_for_it(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as server:
        online = record(f"import socket; socket.create_connection({server.getsockname()})")
    assert reason(online) == "it used the network, which cannot be checked"
    with monkeypatch.context() as patch:
        patch.setenv("CARRYOVER_ASSUME_UNCHANGED", "1")
        assert not reason(online)
    for module in (file_names, touched):
        monkeypatch.setattr(module, "MAX_ENTRIES", 2)
    put("a"), put("b")
    crowded = record("import scipy")
    assert reason(crowded) == "it used a folder of 2 files or more, which cannot be checked"


SB3_SCRIPT = """
import gymnasium
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import SubprocVecEnv

model = PPO("MlpPolicy", "Pendulum-v1", n_steps=8, batch_size=8, n_epochs=1).learn(8)
model.save("model.zip")
RATE = Path("rates.csv").read_text()
if sys.argv == ["fork"]:
    SubprocVecEnv([lambda: gymnasium.make("Pendulum-v1")], "fork").close()
"""


def test_stable_baselines3_depends_on_the_files_that_it_reads_until_it_starts_a_process(
    monkeypatch,
):
    put("rates.csv", 1), put("unrelated.csv", 1)
    plain = record(SB3_SCRIPT)
    monkeypatch.setattr("sys.argv", ["fork"])
    forked = record(SB3_SCRIPT)
    put("unrelated.csv", 2), put("new.csv")
    assert (reason(plain), reason(forked)) == ([], "new.csv changed")
    monkeypatch.setenv("UNRELATED", "1")
    put("rates.csv", 2)
    assert reason(plain) == "rates.csv changed"
    assert ("package", "stable_baselines3") in {(read.kind, read.name) for read in plain}
