"""carryover init"""

import json
import os
import shutil
import subprocess
import sys
from contextlib import ExitStack, chdir
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Annotated

import typer

from carryover.cli.terminal import say
from carryover.errors import InputError, RunError
from carryover.saving import write_whole

STUDY = Path("study.yaml")
PAPER = {
    STUDY.name: "starter_paper/study.yaml",
    "method.py": "starter_paper/method.py.txt",
    "paper.tex": "starter_paper/paper.tex",
}
ROBOT = {STUDY.name: "starter_robot/study.yaml", "my_robot.py": "starter_robot/robot.py.txt"}
MADE_BY_LATEX = ("/paper.aux", "/paper.log", "/paper.pdf")
IGNORED = (
    ".snakemake/",
    ".store/",
    "__pycache__/",
    "/results/*/runs",
    "/results/*/logs/",
    "/results/*/.build/",
)


def init(
    folder: Annotated[Path, typer.Argument(help="It is created if need be.")] = Path(),
    paper: Annotated[
        bool, typer.Option("--paper", help="Write a method, a claim and a LaTeX paper too.")
    ] = False,
    robot: Annotated[
        Path | None,
        typer.Option(metavar="MODEL", help="Write a carryover.Robot for this URDF or MJCF file."),
    ] = None,
    dvc: Annotated[bool, typer.Option("--dvc", help="Set up git and DVC too.")] = False,
) -> None:
    """Write a commented starter study and a Snakefile. No file is ever overwritten."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a folder")
    if paper and robot:
        raise InputError("--paper and --robot each write a study. Choose one")
    facts = _facts(robot, folder) if robot else {}
    starters = PAPER if paper else ROBOT if robot else {STUDY.name: "starter.yaml"}
    # With --dvc alone, a study that is there already is kept and used.
    for name in (*(["dvc.yaml"] if dvc else []), *(starters if paper or robot or not dvc else ())):
        if (taken := folder / name).exists() or taken.is_symlink():
            raise InputError(f"{taken} exists already, and was left as it is. Name another folder")
    folder.mkdir(parents=True, exist_ok=True)
    with chdir(folder), ExitStack() as undo:
        new = {
            Path(name): (files("carryover.cli") / starter).read_bytes()
            for name, starter in starters.items()
            if not Path(name).exists()
        }
        if robot:
            new = {
                path: Template(text.decode()).substitute(facts).encode()
                for path, text in new.items()
            }
        new |= _workflow_files()
        write_whole(new | _with_lines(".gitignore", *IGNORED, *(MADE_BY_LATEX if paper else ())))
        for path in new:
            undo.callback(path.unlink)
        if dvc:
            _set_up_dvc(undo)
        undo.pop_all()
    command = "dvc repro" if dvc else f"carryover run {STUDY}"
    then = ", then pdflatex paper.tex" if paper else ""
    say(f"Next, in {folder.absolute()}: {command}{then}")


def _workflow_files() -> dict[Path, bytes]:
    """A Snakefile that uses ours, and our default profile. Nothing, if there is a workflow here."""
    from carryover.workflow.plan import WORKFLOW

    profile = Path("profiles/default/config.yaml")
    if any(map(os.path.lexists, ("Snakefile", "workflow/Snakefile", str(profile)))):
        return {}
    profile.parent.mkdir(parents=True, exist_ok=True)
    starter = files("carryover.cli") / "starter.smk"
    return {Path("Snakefile"): starter.read_bytes(), profile: (WORKFLOW / profile).read_bytes()}


def _facts(path: Path, folder: Path) -> dict[str, str]:
    """What the starter in `folder` says of the model at `path`."""
    from carryover.cli.robot_facts import robot_facts

    model = json.dumps(os.path.relpath(path, folder), ensure_ascii=False)
    return robot_facts(path) | {"model": model}


def _set_up_dvc(undo: ExitStack) -> None:
    """After a failure, `undo` removes the half-made folders, which would block the next try."""
    from carryover.workflow.dvc_stage import NOT_HASHED, stage_text
    from carryover.workflow.plan import make_plan

    stage = stage_text(make_plan(STUDY), Path())
    inside = subprocess.run(["git", "rev-parse", "--show-prefix"], capture_output=True, text=True)
    dvc = [sys.executable, "-m", "dvc"]
    commands = [["git", "init", "--quiet"]] if inside.returncode else []
    if not Path(".dvc").exists():
        commands.append([*dvc, "init", "--quiet", *(["--subdir"] if inside.stdout.strip() else [])])
    commands.append([*dvc, "config", "core.analytics", "false"])
    commands.append([*dvc, "config", "core.check_update", "false"])
    for name in (".git", ".dvc"):
        if not os.path.lexists(name):
            undo.callback(shutil.rmtree, name, ignore_errors=True)
    for command in commands:
        if subprocess.run(command, env=os.environ | {"DVC_NO_ANALYTICS": "1"}).returncode:
            raise RunError(f"`{' '.join(command)}` failed, for the reason above")
    ignoring = _with_lines(".gitignore", "dvc_plots/") | _with_lines(".dvcignore", *NOT_HASHED)
    write_whole(ignoring | {Path("dvc.yaml"): stage})


def _with_lines(name: str, *lines: str) -> dict[Path, bytes]:
    old = path.read_bytes() if (path := Path(name)).exists() else b""
    new = [line for line in map(str.encode, lines) if line not in old.splitlines()]
    ending = b"" if old[-1:] in (b"", b"\n") else b"\n"
    return {path: old + ending + b"".join(line + b"\n" for line in new)}
