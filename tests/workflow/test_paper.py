"""The starter paper, through the real Snakemake."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

from carryover.workflow.plan import make_plan
from carryover.workflow.prepare import prepare
from carryover.workflow.products import Products

SMALLER = {
    "seeds: 5": "seeds: 1",
    "100k": "64",
    "50k": "64",
    "{points: 10, episodes: 2}": "{points: 1, episodes: 1}\n  ppo: {environments: 4}",
    "HalfCheetah": "Hopper",
    "    warm-start: {name: Fine-tuning}\n": "",
    "warm-start, ": "",
    "# theirs": "theirs",
    "scalars: [gap]": "kind: plots:line",
}
PLOTS = """
from pathlib import Path
from matplotlib.figure import Figure

def line(tables):
    return Figure().suptitle(Path("words.txt").read_text()).figure
"""


def edit(name, changes):
    text = Path(name).read_text()
    for old, new in changes.items():
        assert old in text
        text = text.replace(old, new)
    Path(name).write_text(text)


def to_do():
    """The runs and the products that the next command would make."""
    products = Products(plan := make_plan(Path("study.yaml")))
    runs = [run.name for run in prepare(plan, products, print).missing]
    return runs + [each.name.rpartition("-")[0] for each in products.all if not each.exists()]


def test_the_starter_paper_runs_compiles_and_follows_its_edits(write, command):
    assert command("init", "--paper").status == 0
    assert command("init", "--paper").status == 2
    edit("study.yaml", SMALLER)
    write(PLOTS, "plots.py"), write("first", "words.txt")
    write("seed;steps;return\n0;0;1,5\n0;70;9", "theirs.csv")
    assert "3 trained" in command("run", "study.yaml", "--cores", "1").out
    page = Path("results/study/report.html")
    assert "was stated before its 2 runs were trained" in page.read_text("utf-8")
    assert not re.search(
        r"(?i)adapt-to-learn|matrixrl|\batl\b", re.sub('src=".*?"', "", page.read_text("utf-8"))
    )
    if shutil.which("pdflatex") and shutil.which("pdftotext"):
        subprocess.run(["pdflatex", "-halt-on-error", "paper.tex"], check=True, capture_output=True)
        text = " ".join(subprocess.check_output(["pdftotext", "paper.pdf", "-"], text=True).split())
        assert "Staying close" in text and "Our claim is inconclusive. On Heavy cheetah" in text

    done = command("verify", "study.yaml", "--only", "scratch", "--json")
    assert (done.status, json.loads(done.out)["left_out"]) == (0, ["theirs"]), done.out

    assert to_do() == []
    write("second", "words.txt")
    assert to_do() == ["own_figure-gap", "page"]
    edit("study.yaml", {"[ours, scratch]": "[scratch, ours]"})
    assert to_do() == ["own_figure-curves", "own_figure-gap", "page"]
    edit("study.yaml", {"Staying": "Keeping", "(ours)": "(new)", "area}": "area, by: 1}"})
    edit("theirs.csv", {"1,5": "2,5"})
    assert to_do()[0] == "tables"
    assert command("verify", "study.yaml").status == 1


def test_a_figure_of_a_scalar_that_nothing_logs_fails_at_the_first_run(write):
    write("""
        seeds: 6
        transfer:
          target_steps: 64
          ppo: {environments: 4}
          evaluation: {points: 1, episodes: 1}
          tasks: {moon: {robot: Hopper-v5, shift: {gravity: -5}}}
          methods: [scratch]
        figures: {typo: {scalars: [kl, entorpy]}}
    """)
    # A command that stops its jobs ignores signals from then on, so it needs its own process.
    command = [Path(sys.executable).with_name("carryover"), "run", "study.yaml", "--cores", "1"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, "Did you mean 'entropy'" in done.stderr) == (2, True), done.stderr
    assert 1 <= len(list(Path("results").glob("study/runs/*/*/*/run.json"))) < 6
