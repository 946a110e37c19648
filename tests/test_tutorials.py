"""Every command and file of the manual's tutorials, in a shell, with small budgets."""

import json
import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest
from fixtures.projects import ROOT, Project

PIECE = re.compile(r"^```(\w+)\n(.*?)^```|^    (\S[^\n]*)", re.DOTALL | re.MULTILINE)
SMALLER = {
    r"(source_steps|target_steps|simulator_steps): [\d.]+[kM]": r"\1: 640",
    r"seeds: (\d|\{.*\})": "seeds: 1",
    r"(sweep: \[[^,]+,)[^]]*,": r"\1",
    r"  evaluation: .*\n": "",
    r"transfer:\n": "transfer:\n  evaluation: {points: 1, episodes: 1}\n",
}


def shrink_studies(folder):
    for path in folder.glob("*.yaml"):
        text = path.read_text("utf-8")
        for old, new in SMALLER.items():
            text = re.sub(old, new, text)
        path.write_text(text, "utf-8")


def follow(page, folder):
    """A block whose first line names a file is saved as that. Any other of Python is run."""
    shell, printed, assignments = Project(folder), [], []
    text = (ROOT / f"docs/{page}.md").read_text("utf-8")
    if page == "calibrate":  # A delay is fitted much sooner than other masses are.
        text = text.replace("total_mass: x2", "action_delay: 1")
    for language, block, line in PIECE.findall(text):
        if name := re.match(r"(?:#|<!--) (\S+\.\w+)(?: -->)?\n", block):
            (folder / name[1]).write_text(block, "utf-8")
        elif language == "python":
            printed.append(shell.call(sys.executable, "-c", block))
        elif line:
            shrink_studies(folder)
            line = line.replace("--steps 2000", "--steps 200")
            if variable := re.fullmatch(r"(\w+)=\$\((.*)\)", line):
                value = shell.call("bash", "-c", variable[2]).splitlines()[-1]
                assignments.append(f"{variable[1]}={shlex.quote(value)}")
            else:
                printed.append(shell.call("bash", "-ec", "\n".join([*assignments, line])))
    return "".join(printed)


def test_a_first_study(tmp_path):
    assert "4 trained" in follow("first-study", tmp_path)
    assert (tmp_path / "results/study/figures/paired-area.png").exists()


def test_from_a_urdf_to_a_policy(tmp_path):
    assert "Degrees from upright" in follow("robots", tmp_path)
    assert json.loads((tmp_path / "fitted/fit.json").read_bytes())["explained"]
    assert (tmp_path / "policy.onnx").exists()


def test_adapting_a_policy_from_a_log(tmp_path):
    assert "Action delay: 50 ms" in follow("calibrate", tmp_path)
    assert (tmp_path / "policy.onnx").exists()


def test_training_for_a_family(tmp_path):
    follow("families", tmp_path)
    assert "worst_tenth" in (tmp_path / "results/study/tables/summary.csv").read_text("utf-8")


def test_one_shift_after_another(tmp_path):
    """The study is only checked. Other tests train sequences, which is slow."""
    _, study, _ = PIECE.findall((ROOT / "docs/sequences.md").read_text("utf-8"))[0]
    (tmp_path / "study.yaml").write_text(study, "utf-8")
    shifts = Project(tmp_path).call("carryover", "check", "study.yaml")
    assert re.findall(r"(\w+) +120 +-> +-120", shifts) == ["bthigh", "fthigh"]


def test_your_own_method(tmp_path):
    printed = follow("extending", tmp_path)
    assert ",effort\n" in printed and "model.weight (6, 17)" in printed
    assert (tmp_path / Path(printed.splitlines()[-1]) / "policy.safetensors").exists()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
def test_a_paper_of_your_own(tmp_path):
    follow("paper", tmp_path)
    assert (tmp_path / "paper.pdf").exists()
