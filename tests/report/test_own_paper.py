"""A user's names, figures and appendix, and what a report says of a run's costs."""

import html
import json
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from fixtures import made_up_runs
from matplotlib.figure import Figure

from carryover.analysis.files import read_table, read_tables
from carryover.analysis.names import unmarked
from carryover.errors import InputError
from carryover.papers import figure_kinds
from carryover.report.learning_curves import returns_figure
from carryover.report.requested_figures import as_asked, scalars_figure
from carryover.report.style import Looks
from carryover.store.folder import seal, write_json
from carryover.study.study import FigureRequest
from carryover.workflow.jobs.figures import declared
from carryover.workflow.jobs.latex import write_latex
from carryover.workflow.jobs.own_figure import write_own
from carryover.workflow.jobs.page import write_page
from carryover.workflow.jobs.tables import write_tables

NAMES = ["IDA (ours)", "50% & β_1", "<b>x</b>", "=1+1"]
STUDY = """
title: "Müller's <i>study</i>"
seeds: 3
transfer:
  tasks:
    ice: {kind: icy-cheetah, name: "50% & β_1"}
    logged: {kind: fat-cheetah}
  methods:
    scratch: {name: "=1+1"}
    ours: {kind: warm-start, name: "IDA (ours)"}
    calibrate: {name: "<b>x</b>"}
    theirs: {kind: external, curves: theirs.csv, name: "_a $b$"}
claims:
  backwards: {method: scratch, beats: calibrate, tasks: [ice]}
figures:
  main: {kind: learning-curves, tasks: [logged, ice], methods: [theirs, ours, scratch, calibrate]}
  kl: {scalars: kl, methods: [ours], tasks: [ice]}
  typo: {scalars: lk}
  bars: {kind: "bars_of_a_paper:bars", methods: [theirs, ours], tasks: [ice]}
"""
BARS = """
from matplotlib.figure import Figure

def bars(tables):
    names = tables["names"].query("axis == 'method'").set_index("label")["name"]
    rows = tables["summary"].query("metric == 'area'")
    axes = Figure().add_subplot()
    axes.bar(rows["method"].map(names), rows["value"])
    return axes.figure
"""
FITTED = "scored in a fitted simulator"
needs_latex = pytest.mark.skipif(
    not all(map(shutil.which, ("pdflatex", "pdftotext"))), reason="needs LaTeX and poppler"
)


def returns(run, steps):
    if run.method == "calibrate":
        return np.where(steps > 1200, 9000, 300) + run.spec.seed
    return made_up_runs.noisy_returns(run, steps)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("paper")
    (folder / "theirs.csv").write_text("task,seed,steps,return\nice,0,0,0\nice,0,5e5,900")
    (folder / "bars_of_a_paper.py").write_text(BARS)
    index = made_up_runs.write_runs(folder, STUDY, returns=returns)
    for entry in index.runs:
        home = folder / entry.path
        result = json.loads((home / "result.json").read_text())
        if entry.method == "calibrate":
            result |= {"target_steps": 1200, "simulator_steps": 10**6, "logged_steps": 2000}
        result["scored_in_fitted_simulator"] = entry.task == "logged"
        write_json(home / "result.json", result)
        seal(home, entry.key, [path.name for path in home.iterdir() if path.name != "run.json"])
    (tables := folder / "tables").mkdir()
    write_tables(index, folder, tables)
    drawn = [folder / label for label in ("main", "kl", "bars")]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "path", list(sys.path))
        for out in drawn:
            out.mkdir()
            write_own(out.name, index, tables, out)
    write_latex(index, tables, folder)
    write_page(index, tables, folder, *drawn)
    return index, folder


def text_of(pdf):
    return " ".join(subprocess.check_output(["pdftotext", "-raw", pdf, "-"], text=True).split())


def test_names_stay_text_in_the_page_and_the_tables(built):
    page = (built[1] / "report.html").read_text(encoding="utf-8")
    assert "<b>" not in page and "<i>" not in page
    assert all(text in html.unescape(page) for text in [*NAMES, "<h1>Müller's <i>study</i></h1>"])
    assert "not reproduced" in page and "was stated after its 6 runs were trained" in page
    assert "method,scratch,'=1+1" in (built[1] / "tables/names.csv").read_text(encoding="utf-8")
    assert set(NAMES) < set(read_table(built[1] / "tables/names.csv")["name"])


def test_a_figure_has_the_tasks_and_methods_that_it_asks_for_in_their_order(built):
    (main,), (kl,) = (
        json.loads((built[1] / n / "_pictures.json").read_text()) for n in ("main", "kl")
    )
    shown = [line["label"] for line in main["legend"]]
    assert shown[0] == "_a $b$ (not run here), 1 seed"
    assert shown[1:] == [f"{name}, 3 seeds" for name in ("IDA (ours)", "=1+1", "<b>x</b>")]
    assert [p["label"].split(",")[0] for p in main["panels"]] == [f"logged ({FITTED})", NAMES[1]]
    assert [panel["label"] for panel in kl["panels"]] == ["50% & β_1, kl, Target steps"]


def test_a_scalar_that_no_run_logged_is_refused(built):
    with pytest.raises(InputError, match=r"unknown scalar 'lk'.*kl"):
        write_own("typo", built[0], built[1] / "tables", built[1])


def test_a_study_can_ask_for_each_transfer_figure(built):
    study, tables = built[0].study, unmarked(read_tables(built[1] / "tables"))
    assert {figure.name for figure in declared("transfer", study, tables)} == {*figure_kinds(study)}


@needs_latex
def test_names_stay_text_in_the_figures_and_the_paper(built):
    folder = built[1]
    assert all(name in text_of(folder / "main/figures/main.pdf") for name in NAMES)
    assert "_a $b$ (not run here) IDA (ours)" in text_of(folder / "bars/figures/bars.pdf")
    (folder / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs,graphicx}\input{latex/macros}"
        r"\begin{document}\studytext{made-up/title} is \verdict{made-up/backwards}. "
        r"\claimsentence{made-up/backwards}\input{latex/appendix}\end{document}"
    )
    command = ["pdflatex", "-interaction=nonstopmode", "paper.tex"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    text = text_of(folder / "paper.pdf")
    assert "<i>study</i> is not reproduced. On 50% & β" in text and "IDA (ours)" in text
    assert "=1+1 learns faster than <b>x</b>" in text and "carryover verify made-up.yaml" in text


def test_every_table_says_which_task_was_scored_in_a_fitted_simulator(built):
    for path in built[1].glob("**/*.csv"):
        if path.parent.name in ("tables", "latex", "figures") and ",logged," in (
            text := path.read_text("utf-8").replace("\n", ",")
        ):
            assert FITTED in text or "scored_in_fitted_simulator" in text, path
    for name in ("results", "costs", "across-tasks", "settings", "physics"):
        assert FITTED in (built[1] / f"latex/{name}.tex").read_text("utf-8")
    runs = read_table(built[1] / "tables/runs.csv")
    assert runs["scored_in_fitted_simulator"].tolist() == (runs["task"] == "logged").tolist()
    assert runs["logged_steps"].tolist() == (2000 * (runs["method"] == "calibrate")).tolist()


@pytest.mark.parametrize("log", [False, True])
def test_a_curve_is_marked_where_its_method_stopped_and_is_flat_after(built, log):
    tables, looks = read_tables(built[1] / "tables"), Looks.of(built[0].study)
    tables = {name: t[t["method"] != "source"] for name, t in tables.items() if "method" in t}
    panels, sheet = returns_figure("", "", "", tables, looks, log).panels, Figure()
    for at, panel in enumerate(panels[:2], 1):
        panel.draw(sheet.add_subplot(1, 2, at))
    *lines, ring = sheet.axes[0].lines
    (curve,) = (dict(line.get_xydata()) for line in lines if line.get_label() == "calibrate")
    assert ring.get_xydata().tolist() == [[1200, 9001]]
    assert (curve[1000], {y for x, y in curve.items() if x >= 1200}) == (301, {9001})
    assert panels[1].x_label == ("Simulator steps" if log else "Target steps")
    assert ([10**6, 9001] in [line.get_xydata()[0].tolist() for line in sheet.axes[1].lines]) == log


def test_simulator_panels_share_the_range_of_the_tasks_that_are_drawn(built):
    tables, looks = read_tables(built[1] / "tables"), Looks.of(built[0].study)
    tables = {name: t[t["method"] != "source"] for name, t in tables.items() if "method" in t}
    scores = tables["scores"]
    scores.loc[scores["task"] != scores["task"].iloc[0], "simulator_steps"] = 0
    undrawn = scores.head(1).assign(task="undrawn", simulator_steps=10**7, target_steps=0)
    tables["scores"] = pd.concat([scores, undrawn], ignore_index=True)
    panels, sheet = returns_figure("", "", "", tables, looks, log=True).panels, Figure()
    for at, panel in enumerate(panels, 1):
        panel.draw(sheet.add_subplot(1, len(panels), at))
    drawn = zip(panels, sheet.axes, strict=True)
    limits = [axes.get_xlim() for panel, axes in drawn if panel.x_label == "Simulator steps"]
    assert len(limits) > 1 and set(limits) == {(-80_000, 1_080_000)}


def test_there_is_no_simulator_panel_if_no_drawn_task_has_simulator_steps(built):
    tables, looks = read_tables(built[1] / "tables"), Looks.of(built[0].study)
    tables = {name: t[t["method"] != "source"] for name, t in tables.items() if "method" in t}
    curves, scores = tables["curves"], tables["scores"]
    tables["curves"] = curves[(curves["task"] == "ice") | (curves["steps"] == 0)]
    tables["early_curves"] = tables["early_curves"].query("task == 'ice'")
    scores.loc[scores["task"] == "ice", "simulator_steps"] = 0
    scores.loc[scores["task"] != "ice", "target_steps"] = 0
    panels = returns_figure("", "", "", tables, looks, log=True).panels
    assert [panel.x_label for panel in panels] == ["Target steps"]


def test_a_curve_too_short_for_a_log_axis_is_drawn_on_a_linear_one():
    steps = {"short": [0, 1000], "long": [0, 1000, 2000]}
    rows = [(task, "m", 0, at, at / 10) for task in steps for at in steps[task]]
    curves = pd.DataFrame(rows, columns=["task", "method", "seed", "steps", "return"])
    scores = curves.groupby(["task", "method", "seed"], as_index=False).max()
    scores = scores.rename(columns={"steps": "target_steps", "return": "final_return"})
    tables = {"curves": curves, "scores": scores.assign(simulator_steps=0)}
    figure = returns_figure("", "", "", tables, Looks({"m": {"color": "k"}}), log=True)
    assert {panel.title: panel.log_x for panel in figure.panels} == {"short": False, "long": True}
    drawn = figure.data.groupby("task")["steps"].agg(list).to_dict()
    assert drawn == {"short": [0, 1000], "long": [1000, 2000]}


def test_each_scalar_gets_its_own_axis_label():
    own = FigureRequest(
        kind="scalars", scalars=["a", "b"], y_label=["Jerk", "Charge"], caption="Mine."
    )
    rows = {"task": "t", "method": "m", "seed": 0, "steps": [1, 2], "a": [3, 4], "b": [5, 6]}
    figure = as_asked(scalars_figure(own, {"progress": pd.DataFrame(rows)}, {}), "f", own)
    assert [panel.y_label for panel in figure.panels] == ["Jerk", "Charge"]
    assert figure.caption == "Mine."


def test_a_figure_of_some_tasks_needs_no_baseline(tmp_path):
    study = """
seeds: 3
transfer: {tasks: [icy-cheetah, fat-cheetah], methods: [residual, jump-start]}
figures: {both: {kind: across-tasks, tasks: [icy-cheetah, fat-cheetah]}}
"""
    index = made_up_runs.write_runs(tmp_path, study)
    (tables := tmp_path / "tables").mkdir()
    write_tables(index, tmp_path, tables)
    write_own("both", index, tables, tmp_path)
    assert set(read_table(tmp_path / "figures/both.csv")["statistic"]) == {"iqm"}
