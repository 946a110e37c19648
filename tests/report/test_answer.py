"""The opening, the figures and the tables of a study whose methods have known effects."""

import json
import re
import zlib
from pathlib import Path

import numpy as np
import pytest
from fixtures.made_up_runs import write_runs
from matplotlib.figure import Figure

from carryover.analysis.files import read_table, read_tables
from carryover.analysis.names import Names
from carryover.report.answer import answer, as_text
from carryover.report.drawing import write_figures
from carryover.report.figure import TIE_BAND
from carryover.study.load import load_study
from carryover.workflow.jobs.figures import declared, tables_to_show
from carryover.workflow.jobs.latex import write_latex
from carryover.workflow.jobs.page import write_page
from carryover.workflow.jobs.tables import write_tables
from carryover.workflow.plan import builtin_studies

RESULTS = Path(__file__).parents[2] / "results"
STUDY = """
seeds: 20
transfer:
  evaluation: {points: 2}
  tasks: [fat-cheetah]
  methods:
    scratch:
    twin: {kind: scratch, seed_offset: 1}
    noisy: {kind: scratch, seed_offset: 2}
    strong: {kind: scratch, seed_offset: 3}
    close: {kind: scratch, seed_offset: 4}
style: {order: [strong, twin], colors: {strong: crimson}}
"""
HEIGHTS = {"strong": 4000, "close": 3990}


def returns(run, steps):
    height = np.random.default_rng(run.spec.seed).normal(HEIGHTS.get(run.method, 1000), 30)
    if run.method == "noisy":
        height += 700 * (-1) ** run.spec.seed
    elif run.method != "twin":
        height += np.random.default_rng(zlib.crc32(run.name.encode())).normal(0, 0.001)
    return height * steps / steps[-1]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """`strong` and `close` stop at five seeds, and the others have twenty."""
    folder = tmp_path_factory.mktemp("answer")
    index = write_runs(folder, STUDY, returns=returns, updates=1)
    (folder / "study.yaml").write_text(STUDY.replace("seeds: 20", "seeds: {start: 5, up_to: 20}"))
    study = load_study(folder / "study.yaml")[0]
    runs = tuple(run for run in index.runs if run.seed < 5 or run.method not in HEIGHTS)
    index = index.model_copy(update={"study": study, "runs": runs})
    (tables := folder / "tables").mkdir()
    write_tables(index, folder, tables)
    shown = tables_to_show(tables, study)
    wanted = ("differences", "learning-curves")
    figures = {f.name: f for f in declared("transfer", study, shown) if f.name in wanted}
    write_figures(figures.values(), index, Names.of(study, shown), folder)
    write_latex(index, tables, folder)
    write_page(index, tables, folder, folder)
    return folder, figures


def test_the_page_and_the_terminal_open_with_each_verdict_and_each_return(built):
    text = " ".join((built[0] / "_answer.txt").read_text("utf-8").split())
    page = (built[0] / "report.html").read_text("utf-8")
    opening = page[: page.index("<figure>")]
    for sentence in (
        "On fat-cheetah, strong learns faster than scratch. The lead of strong is 1500 in",
        "On fat-cheetah, there is no practical difference between scratch and twin.",
        "On fat-cheetah, it is inconclusive whether noisy learns faster than scratch.",
        "for strong, ",
    ):
        assert sentence in text and sentence in opening
    assert "with 5 to 20 seeds for each method" in opening
    assert "<code>contact_friction</code>" in page and "`" not in page


def test_the_figure_of_differences_has_the_intervals_and_ties_of_the_tables(built):
    (panel,), axes = built[1]["differences"].panels, Figure().add_subplot()
    panel.draw(axes)
    rows = read_table(built[0] / "tables/comparisons.csv").query("metric == 'area'")
    rows = rows.set_index("method").loc[["strong", "twin", "close", "noisy"]]
    assert panel.rows == [f"{m} vs scratch, {n} seeds" for m, n in rows["seeds"].items()]
    bars = [line.get_xdata() for line in axes.lines[1:]]
    assert np.allclose(bars, rows[["low", "value", "high"]])
    bands = [one.get_paths()[0].vertices for one in axes.collections if one.get_gid() == TIE_BAND]
    assert np.allclose([band[:, 0].max() for band in bands], rows["negligible"])


def test_a_legend_and_its_caption_say_how_many_seeds_there_are_and_what_was_drawn(built):
    curves = json.loads((built[0] / "_pictures.json").read_text())[1]
    shown = [line["label"] for line in curves["legend"]]
    assert shown[:3] == ["strong, 5 seeds", "twin, 20 seeds", "close, 5 seeds"]
    assert curves["caption"].endswith("means over 5 to 20 seeds. Bands are 95% t intervals.")


def test_a_table_bolds_the_best_and_its_equal_and_has_the_digits_of_the_macros(built):
    lines = (built[0] / "latex/results.tex").read_text("utf-8").splitlines()
    cells = [line.removesuffix(r" \tabularnewline").split(" & ") for line in lines if " & " in line]
    rows = {row[1]: dict(zip(cells[0], row, strict=True)) for row in cells[1:]}
    assert list(rows)[:2] == ["strong", "twin"]
    for metric in ("final return", "area"):
        assert {name for name, row in rows.items() if "textbf" in row[metric]} == set(HEIGHTS)
        numbers = re.findall(r"\d+(\.\d*)?", " ".join(row[metric] for row in rows.values()))
        assert len(numbers) == 10 and len(set(map(len, numbers))) == 1
    assert (rows["strong"]["seeds"], rows["twin"]["seeds"]) == ("5", "20")
    macros = (built[0] / "latex/macros.tex").read_text("utf-8")
    assert f"{{result/made-up/fat-cheetah/noisy/area}}{{{rows['noisy']['area']}}}" in macros
    lead = re.search(r"{result/made-up/fat-cheetah/strong/area-vs-scratch}{(.*)}\n", macros)[1]
    assert "[" in lead and lead in (built[0] / "latex/comparisons.tex").read_text("utf-8")


def opening(name, unranked=None):
    tables = read_tables(RESULTS / name / "tables")
    tables["iqm"] = tables["iqm"][tables["iqm"]["method"] != unranked]
    return as_text(answer(Names.of(load_study(builtin_studies()[name])[0], tables), tables))


def test_a_large_study_fits_a_screen_and_its_ranking_names_the_methods_left_out():
    text = opening("atl", unranked="warm-start")
    assert len(text.splitlines()) < 40 and "The report has" in text
    ranking, left_out = re.search(
        r"Over all tasks(.*)This leaves out(.*?)\.", " ".join(text.split())
    ).groups()
    assert "scratch" in ranking and "scratch" not in left_out
    assert "warm-start" in left_out and "warm-start" not in ranking


def test_one_method_alone_is_not_ranked():
    assert "Over all tasks" not in opening("fleet")
