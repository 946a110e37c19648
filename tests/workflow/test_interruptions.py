"""Kills, failures and full disks lose nothing."""

import fcntl
import os
import resource
import signal
import time
from functools import partial

import psutil

# It waits at its second update for as long as the file `hold` is locked.
HELD = """
import os, pathlib, random, sys, time
import fcntl
import carryover
import numpy as np

class Held(carryover.Method):
    saved = ()

    def after_update(self):
        # Whether a file exists would be an input of the run. Whether it is locked is not.
        with open("hold") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                if self.progress > 0.25:
                    pathlib.Path("held").touch()
                    fcntl.flock(file, fcntl.LOCK_SH)
        return {}

    def reward(self, rollout):
        return rollout.steps.rewards * (random.random() + np.random.rand())

class Quits(carryover.Method):
    def learn(self):
        sys.exit(0)

class Vanishes(carryover.Method):
    def learn(self):
        os._exit(0)

class Broken(carryover.Method):
    def reward(self, rollout):
        return 1 / len([])
"""


def add_method(project, name):
    (project.folder / "lab.py").write_text(HELD)
    (project.folder / "hold").touch()
    entry = f"{name.lower()}: {{kind: 'lab:{name}', target_steps: 1024}}"
    project.edit(project.study, "    atl:", f"    atl:\n    {entry}")


def start_and_hold(project, command=("carryover", "run")):
    if hasattr(project, "hold"):
        project.hold.close()
    project.hold = (project.folder / "hold").open()
    fcntl.flock(project.hold, fcntl.LOCK_EX)
    (project.folder / "held").unlink(missing_ok=True)
    # A shell that starts the tests in the background has them ignore Ctrl-C.
    as_in_a_terminal = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    process = project.start(
        *command, project.study, start_new_session=True, preexec_fn=as_in_a_terminal
    )
    while not (project.folder / "held").exists():
        assert process.poll() is None, process.stdout.read()
        time.sleep(0.05)
    return process


def stop_cleanly(process, send, stop, status):
    """Signal the process, check that it ends with no traceback or job left, and give its output."""
    jobs = psutil.Process(process.pid).children(recursive=True)
    send(process.pid, stop)
    output = process.communicate()[0]
    assert "Traceback" not in output
    assert process.returncode == status
    assert all(job.status() == "zombie" for job in psutil.wait_procs(jobs, timeout=1)[1])
    return output


def test_after_ctrl_c_and_kill_the_same_command_resumes(project, tmp_path):
    add_method(project, "Held")
    unbroken = project.copy(tmp_path / "unbroken")
    expected = (
        unbroken.folder
        / unbroken.call(
            "carryover", "train", project.study, "--task", "moon", "--method", "held"
        ).splitlines()[-1]
    )

    for stop, status in ((signal.SIGINT, 130), (signal.SIGTERM, 130), (signal.SIGKILL, -9)):
        # A terminal signals every process. Docker signals the first alone.
        send = os.kill if stop == signal.SIGTERM else os.killpg
        stop_cleanly(start_and_hold(project), send, stop, status)
    assert (project.results / "tables/OUTDATED.txt").exists()

    first = start_and_hold(project)
    second = project.start("carryover", "run", project.study)
    assert "another command is running" in second.stdout.readline()
    project.hold.close()
    assert "1 trained" in first.communicate()[0]
    assert "0 trained" in second.communicate()[0]
    assert "Resuming after 256 steps" in next(project.results.glob("logs/moon/held/*")).read_text()
    for name in ("policy.safetensors", "curve.csv", "progress.csv", "result.json"):
        assert (project.runs()["held"] / name).read_bytes() == (expected / name).read_bytes()
    assert "OUTDATED.txt" not in (tables := project.tables())

    forced = ("snakemake", "--forcerun", "transfer", "--configfile")
    stop_cleanly(start_and_hold(project, forced), os.killpg, signal.SIGKILL, -9)
    project.hold.close()
    assert (project.would_train(), project.tables()) == ({}, tables)

    project.edit("lab.py", "0.25", "0.5")
    assert project.would_train() == {"moon/held/seed0": "the method's code changed"}


def test_make_reproduce_stops_cleanly_whichever_processes_get_the_signal(project):
    add_method(project, "Held")
    # As a terminal, Docker and `timeout` stop a command.
    stops = ((os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM), (os.killpg, signal.SIGTERM))
    for send, stop in stops:
        process = start_and_hold(project, ("python", "-m", "carryover.cli.reproduce"))
        assert "The same command resumes" in stop_cleanly(process, send, stop, 130)
    project.hold.close()


def test_a_failing_run_shows_its_traceback_and_lets_the_others_finish(project):
    for name in ("Broken", "Quits", "Vanishes"):
        add_method(project, name)
    project.edit(project.study, "zero-shot:", "zero-shot: {target_steps: 64}")
    output = project.run("--cores", "1", status=1)
    for words in ("moon/broken/seed0 failed", 'lab.py", line', "ZeroDivisionError", "3 of 6 runs"):
        assert words in output
    assert "lab.py called sys.exit(0) before the run had finished" in output
    assert output.count("ended itself with os._exit") == 1
    assert project.would_train()["moon/broken/seed0"] == "unfinished"


def test_a_failed_write_loses_no_finished_run(finished, project):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, 30_000))

    project.edit(project.study, "atl:", "atl: {beta: 0.2}")
    output = project.run(status=1, preexec_fn=limit_files)
    assert "cannot write" in output
    assert "Traceback" not in output
    assert project.stored() == finished.stored()
    project.edit(project.study, "atl: {beta: 0.2}", "atl:")
    assert project.would_train() == {}
