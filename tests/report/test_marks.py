"""A report on a part of a study, and on a method whose fit failed."""

import json
import re

import pytest
from fixtures import made_up_runs

from carryover.analysis.files import read_tables
from carryover.workflow.jobs.latex import write_latex
from carryover.workflow.jobs.own_figure import write_own
from carryover.workflow.jobs.tables import write_tables
from carryover.workflow.plan import make_plan

STUDY = """
seeds: 3
transfer:
  evaluation: {points: 2}
  tasks: {ice: {kind: icy-cheetah}, fat: {kind: fat-cheetah}, fat2: {kind: crippled-cheetah}}
  methods: [scratch, calibrate]
claims: {faster: {method: calibrate, beats: scratch}}
figures: {main: {kind: learning-curves, tasks: [ice]}}
"""


def progress(run, updates):
    for row in made_up_runs.noisy_progress(run, updates):
        failed = run.name in ("ice/calibrate/seed0", "ice/calibrate/seed2")
        yield row | {"falls_back": int(failed and row["steps"] == run.spec.steps)}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """Gives the folder of the tables and LaTeX of the runs that match the patterns."""
    folder, result = tmp_path_factory.mktemp("marks"), {"simulator_steps": 9}
    made_up_runs.write_runs(folder, STUDY, progress=progress, updates=100, result=result)

    def build(*only):
        index = make_plan(folder / "study.yaml").restricted(only).index
        (tables := tmp_path_factory.mktemp("out") / "tables").mkdir()
        write_tables(index, folder, tables)
        write_latex(index, tables, tables.parent)
        return index, tables.parent

    return build, *build()


def macros(out):
    text = (out / "latex/macros.tex").read_text("utf-8")
    return dict(re.findall(r"^\\carryoverset{(.*?)}{(.*)}$", text, re.MULTILINE))


@pytest.mark.parametrize("only", ["ice", "fat*", "seed[01]"])
def test_a_part_of_a_study_has_no_overall_verdict(built, only):
    build, _, whole = built
    overall, part = {"verdict/study/faster", "verdict/study/faster/all"}, build(only)[1]
    assert overall <= macros(whole).keys() and overall.isdisjoint(macros(part))
    assert "only a part of the study" in (part / "latex/results.tex").read_text("utf-8")
    claims, every = (read_tables(out / "tables")["claims"] for out in (part, whole))
    assert "all" not in set(claims["task"])
    if only == "seed[01]":
        assert macros(part)["verdict/study/faster/ice"].endswith("(on 2 of 3 seeds)")
    else:
        lows = [table.set_index("task")["low"].to_dict() for table in (claims, every)]
        assert lows[0].items() <= lows[1].items()


def test_fallbacks_are_counted_and_marked_in_tables_and_figures(built):
    _, index, out = built
    tables, mark = read_tables(out / "tables"), "calibrate (fell back in 2 of 3 runs)"
    marked = tables["runs"].query("runs_that_fell_back > 0")
    assert marked[["task", "seed"]].to_numpy().tolist() == [["ice", 0], ["ice", 2]]
    areas = tables["summary"].query("method == 'calibrate' and metric == 'area'")
    counts = areas.set_index("task")["runs_that_fell_back"]
    assert counts.to_dict() == {"fat": 0, "fat2": 0, "ice": 2}
    assert tables["warnings"]["warning"].str.contains("failed with seeds 0, 2").sum() == 1
    printed = (out / "latex/results.tex").read_text("utf-8")
    assert printed.count("fell back in") == printed.count(mark) > 0
    assert mark in macros(out)["sentence/study/faster/ice"]
    assert "fell back" not in macros(out)["sentence/study/faster/fat"]
    write_own("main", index, out / "tables", out)
    (figure,) = json.loads((out / "_pictures.json").read_text())
    assert mark in [line["label"] for line in figure["legend"]]
