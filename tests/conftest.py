import os

from carryover.workflow.processes import start_process

start_process()
os.environ["DVC_NO_ANALYTICS"] = "1"
# The workflow tests start hundreds of processes.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
for name in [name for name in os.environ if name.startswith("CARRYOVER_")]:
    del os.environ[name]

import resource  # noqa: E402
import sys  # noqa: E402
from contextlib import contextmanager  # noqa: E402
from pathlib import Path  # noqa: E402
from textwrap import dedent  # noqa: E402
from types import SimpleNamespace  # noqa: E402

import pytest  # noqa: E402

pytest_plugins = [f"fixtures.{name}" for name in ("experiments", "projects", "robots", "tables")]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """The tests that share a slow fixture go to one worker, which then builds it once."""
    for item in items:
        for name in {"finished", "published", "awkward", "built"}.intersection(item.fixturenames):
            item.add_marker(pytest.mark.xdist_group(name))


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Write a file into a throwaway current folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))

    def write(text, name="study.yaml"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else dedent(text).lstrip("\n").encode())
        return path.relative_to(tmp_path)

    yield write
    for name, module in list(sys.modules.items()):
        if str(vars(module).get("__file__")).startswith(str(tmp_path)):
            del sys.modules[name]


@pytest.fixture
def command(monkeypatch, capfd):
    """Run the command line in this process."""
    from carryover.cli.main import main

    def command(*arguments):
        monkeypatch.setattr(sys, "argv", ["carryover", *map(str, arguments)])
        capfd.readouterr()
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capfd.readouterr()
        return SimpleNamespace(status=stop.value.code, out=out, err=err)

    return command


@pytest.fixture
def little_room(monkeypatch):
    """A context in which only the start of a file can be written."""
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    @contextmanager
    def limited(room):
        limits = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
        try:
            yield
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)

    return limited


@pytest.fixture
def on_a_full_disk(command, little_room):
    """Run a command that must fail, and change no file."""

    def run(*arguments, room=300):
        def files():
            return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}

        before = files()
        with little_room(room):
            done = command(*arguments)
        assert (done.status > 0, "File too large" in done.err) == (True, True), done.err
        assert files() == before

    return run


@pytest.fixture
def avx2_build():
    """The variables with which the kernels are compiled for AVX2 alone."""
    return {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2,+fma"}
