"""carryover init"""

import os
import subprocess
import sys
from contextlib import chdir
from importlib.resources import files
from pathlib import Path
from typing import Annotated

import typer

from carryover.cli.terminal import say
from carryover.errors import InputError, RunError

STUDY = Path("study.yaml")
PAPER = {
    STUDY.name: "starter_paper/study.yaml",
    "method.py": "starter_paper/method.py.txt",
    "paper.tex": "starter_paper/paper.tex",
}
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
    dvc: Annotated[bool, typer.Option("--dvc", help="Set up git and DVC too.")] = False,
) -> None:
    """Write a commented starter study. No file is ever overwritten."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a folder")
    starters = PAPER if paper else {STUDY.name: "starter.yaml"}
    # With --dvc alone, a study that is there already is kept and used.
    for name in (*["dvc.yaml"] * dvc, *(starters if paper or not dvc else ())):
        if (taken := folder / name).exists() or taken.is_symlink():
            raise InputError(f"{taken} exists already, and was left as it is. Name another folder")
    folder.mkdir(parents=True, exist_ok=True)
    with chdir(folder):
        for name, starter in starters.items():
            if not Path(name).exists():
                Path(name).write_bytes((files("carryover.cli") / starter).read_bytes())
        _add_lines(Path(".gitignore"), *IGNORED, *(MADE_BY_LATEX if paper else ()))
        if dvc:
            _set_up_dvc()
    command = "dvc repro" if dvc else f"carryover run {STUDY}"
    say(f"Next, in {folder.absolute()}: {command}{', then pdflatex paper.tex' * paper}")


def _set_up_dvc() -> None:
    from carryover.pipeline.plan import make_plan
    from carryover.pipeline.stage import stage_text

    stage = stage_text(make_plan(STUDY), Path())
    inside = subprocess.run(["git", "rev-parse", "--show-prefix"], capture_output=True, text=True)
    dvc = [sys.executable, "-m", "dvc"]
    commands = [["git", "init", "--quiet"]] if inside.returncode else []
    if not Path(".dvc").exists():
        commands.append([*dvc, "init", "--quiet", *["--subdir"] * bool(inside.stdout.strip())])
    commands.append([*dvc, "config", "core.analytics", "false"])
    commands.append([*dvc, "config", "core.check_update", "false"])
    for command in commands:
        if subprocess.run(command, env=os.environ | {"DVC_NO_ANALYTICS": "1"}).returncode:
            raise RunError(f"`{' '.join(command)}` failed, for the reason above")
    _add_lines(Path(".gitignore"), "dvc_plots/")
    _add_lines(Path(".dvcignore"), "__pycache__")
    Path("dvc.yaml").write_text(stage, encoding="utf-8")


def _add_lines(path: Path, *lines: str) -> None:
    old = path.read_bytes() if path.exists() else b""
    new = [line for line in map(str.encode, lines) if line not in old.splitlines()]
    with path.open("ab") as file:
        file.write(b"\n" * (old[-1:] not in (b"", b"\n")) + b"".join(line + b"\n" for line in new))
