"""Whole reports from made-up runs, read back by LaTeX, poppler and Chromium."""

import html
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from fixtures.made_up_runs import write_runs

from carryover.analysis.files import read_table, read_tables, write_table
from carryover.papers import figure_groups
from carryover.report import sweep_figures
from carryover.report.style import Looks
from carryover.workflow.jobs.figures import write_group
from carryover.workflow.jobs.latex import write_latex
from carryover.workflow.jobs.page import write_page
from carryover.workflow.jobs.tables import write_tables

LONG = "A_very_long_label_of_a_method_WWWWWWWWWWWWWWWWWW"
MARKUP = r"=<b>50% & $x_1$ #{\bad}~^ é"
AWKWARD = f"""
seeds: 2
transfer:
  tasks:
    {LONG}: {{kind: crippled-cheetah}}
  methods:
    scratch:
    zero-shot:
    warm-start:
    atl:
    "NA": {{kind: residual}}
    "null": {{kind: kickstarting}}
    "007": {{kind: jump-start, target_steps: 20k}}
    {LONG}: {{kind: atl-printed, start: source, intrinsic: algorithm-1, normaliser: z-score}}
    swept: {{kind: atl, beta: {{sweep: [0.01, 1]}}, ppo: {{hidden: {{sweep: [[8], [64, 64]]}}}}}}
"""
SMALL = """
seeds: 1
venue: neurips
transfer:
  tasks:
    moon: {robot: Hopper-v5, shift: {gravity: {sweep: [x0.5, x2]}}}
  methods: [scratch]
"""


def needs(*programs):
    missing = [program for program in programs if not shutil.which(program)]
    return pytest.mark.skipif(bool(missing), reason=f"needs {' and '.join(missing)} on the PATH")


def run(*command, **options):
    return subprocess.run(command, check=True, capture_output=True, text=True, **options)


def write_report(index, tables, out):
    groups = {group: out / f"_{group}" for group in figure_groups(index.study)}
    for group, folder in groups.items():
        folder.mkdir()
        write_group(group, index, tables, folder)
        shutil.copytree(folder / "figures", out / "figures", dirs_exist_ok=True)
    write_latex(index, tables, out)
    write_page(index, tables, out, *groups.values())


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    """Twelve methods, negative returns, odd labels, and a model whose part is named in markup."""

    def returns(run, steps):
        return np.random.default_rng(list(run.name.encode())).normal(-900, 50) + np.sqrt(steps) / 4

    folder = tmp_path_factory.mktemp("awkward")
    index, tables = write_runs(folder, AWKWARD, returns=returns), folder / "tables"
    tables.mkdir()
    write_tables(index, folder, tables)
    physics = read_table(tables / "physics.csv")
    write_table(physics.replace({"bfoot": MARKUP}), tables / "physics.csv")
    warning = pd.DataFrame([{"part": "transfer", "task": LONG, "warning": MARKUP}])
    write_table(warning, tables / "warnings.csv")
    write_report(index.model_copy(update={"name": "my_study 100%"}), tables, folder)
    return folder


def test_the_page_opens_with_its_answer_and_keeps_text_as_text(awkward):
    page = (awkward / "report.html").read_text(encoding="utf-8")
    sections = re.findall(r'<h2 id="(\w+)"', page)
    assert sections == ["transfer", "controls", "warnings", "provenance"]
    opening = page[: page.index('<details class="part"')]
    assert "Differences between methods" in opening and "the final return is" in opening
    assert "Table I of the Adapt-to-Learn" in page and "Settings of atl" in page
    assert "<b>" not in page and "<script" not in page
    assert html.unescape(page).count(MARKUP) == 3
    assert all(f"<td>{label}</td>" in page for label in ("NA", "null", "007"))
    assert all(
        link.startswith(("data:", "#")) for link in re.findall(r'(?:src|href)="(.*?)"', page)
    )


def test_every_figure_and_table_has_all_its_formats(awkward):
    figures = {path.stem for path in awkward.glob("figures/*")}
    assert figures >= {"learning-curves", "learning-curves-log", "intrinsic-return", "beta"}
    assert figures >= {"crippled-robot", "ablation", "sweep-transfer-method-swept"}
    assert len(list(awkward.glob("figures/*"))) == 4 * len(figures)
    tables = {path.stem for path in awkward.glob("latex/*.csv")}
    assert tables >= {"results", "claims", "physics", "settings", "best", "ablation"}
    assert {path.stem for path in awkward.glob("latex/*.tex")} == tables | {"macros", "appendix"}


@needs("pdffonts", "pdftotext")
def test_figures_embed_truetype_fonts_and_show_labels_as_written(awkward):
    for figure in awkward.glob("figures/*.pdf"):
        fonts = run("pdffonts", figure).stdout.splitlines()[2:]
        assert fonts and all(re.search(r"TrueType .* yes yes yes", font) for font in fonts)
    words = run("pdftotext", awkward / "figures/learning-curves.pdf", "-").stdout.split()
    assert {"NA", "null", "007"} <= set(words)


@needs("pdflatex", "pdftotext")
def test_everything_compiles_in_a_two_column_paper_with_no_overfull_box(awkward):
    floats = [path for path in sorted(awkward.glob("*/*.tex")) if path.stem != "macros"]
    result = f"my_study 100(U+0025)/{LONG}/007/target_steps"
    (awkward / "paper.tex").write_text(
        r"\documentclass[twocolumn]{article}\usepackage{booktabs,graphicx}"
        r"\setlength{\textwidth}{6.75in}\setlength{\columnsep}{0.25in}"
        r"\setlength{\textheight}{9in}\setlength{\topmargin}{-0.5in}"
        r"\graphicspath{{figures/}}\input{latex/macros}\begin{document}"
        rf"It took \result{{{result}}} steps. "
        r"It is \verdict{my_study 100(U+0025)/value-bound/small MDPs}."
        + "".join(rf"\input{{{path.relative_to(awkward)}}}\clearpage" for path in floats)
        + r"\end{document}"
    )
    log = run("pdflatex", "-interaction=nonstopmode", "paper.tex", cwd=awkward).stdout
    assert not re.findall(r"Overfull.*|Float too large.*|Missing character.*", log)
    text = " ".join(run("pdftotext", "paper.pdf", "-", cwd=awkward).stdout.split())
    assert "It took 20000 steps. It is reproduced." in text
    assert "50% & $x" in text


@needs("chromium")
def test_the_page_opens_in_a_browser_and_fits_a_phone(awkward, tmp_path):
    # Headless windows are at least 500 pixels wide, so frames stand in for the two screens.
    page = html.escape((awkward / "report.html").read_text(encoding="utf-8"))
    (tmp_path / "screens.html").write_text(
        '<!DOCTYPE html><meta charset="utf-8">'
        + "".join(f'<iframe width="{width}" srcdoc="{page}"></iframe>' for width in (360, 1280))
        + """<script>onload = () => document.body.replaceChildren(JSON.stringify(
            [frames[0], frames[1]].map(frame => ({
                sideways: frame.document.documentElement.scrollWidth > frame.innerWidth,
                images: [...frame.document.images].every(image => image.naturalWidth > 0),
                answers: frame.innerWidth < 1000 || ["#answer li", ".panels img"].every(part =>
                    frame.document.querySelector(part).getBoundingClientRect().top < 300),
                requests: frame.performance.getEntriesByType("resource").length,
            }))))</script>""",
        encoding="utf-8",
    )
    shown = run(
        *("chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run"),
        *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
        *["--no-sandbox"] * (os.geteuid() == 0),
        *(f"--user-data-dir={tmp_path / 'profile'}", "--enable-logging=stderr", "--dump-dom"),
        (tmp_path / "screens.html").as_uri(),
        timeout=120,
    )
    assert "CONSOLE" not in shown.stderr
    screens = json.loads(re.search(r"<body>(.*)</body>", shown.stdout)[1])
    assert screens == [{"sideways": False, "images": True, "answers": True, "requests": 0}] * 2


@pytest.mark.parametrize(
    ("shift", "label"),
    [
        ("total_mass: {sweep: [x0.5, x2]}", "Total mass (factor)"),
        ("gear: {foot_joint: {sweep: [100, 150]}}", "Gear of foot_joint"),
    ],
)
def test_the_axis_of_a_swept_shift_is_labelled_in_words(tmp_path, shift, label):
    index = write_runs(tmp_path, SMALL.replace("gravity: {sweep: [x0.5, x2]}", shift))
    (tables := tmp_path / "tables").mkdir()
    write_tables(index, tmp_path, tables)
    (figure,) = sweep_figures.figures(index.study, read_tables(tables), Looks.of(index.study))
    assert [panel.x_label for panel in figure.panels] == [label]


def test_a_study_without_the_papers_methods_does_not_name_them_and_says_if_it_is_partial(tmp_path):
    index = write_runs(tmp_path, SMALL).model_copy(update={"only": ("<moon>*",)})
    write_tables(index, tmp_path, tmp_path)
    write_latex(index, tmp_path, tmp_path)
    write_page(index, tmp_path, tmp_path)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "only the runs that match &lt;moon&gt;*" in page[: page.index("</header>")]
    assert "Physical changes" in page and "Adapt-to-Learn" not in page


def test_the_jobs_give_the_same_bytes_again_in_new_processes(tmp_path):
    index = write_runs(tmp_path / "runs", SMALL)
    first, second = tmp_path / "first", tmp_path / "second"
    for out in (first, second):
        (out / "tables").mkdir(parents=True)
    write_tables(index, tmp_path / "runs", first / "tables")
    write_report(index, first / "tables", first)

    (tmp_path / "matplotlibrc").write_text("lines.solid_capstyle: butt\nsavefig.bbox: tight\n")
    shuffled = index.model_copy(update={"runs": index.runs[::-1]})
    (tmp_path / "index.json").write_text(shuffled.model_dump_json())

    def job(name, *arguments):
        code = (
            "import sys; from carryover.workflow.processes import start_process; start_process(); "
            f"from carryover.workflow.jobs.{name} import main; main(*sys.argv[1:])"
        )
        run(sys.executable, "-c", code, *arguments, cwd=tmp_path)

    job("tables", "index.json", "runs", "second/tables")
    inputs, groups = ("index.json", "second/tables"), ["second/_transfer", "second/_sweeps"]
    for group, folder in zip(("transfer", "sweeps"), groups, strict=True):
        (tmp_path / folder).mkdir()
        job("figures", group, *inputs, folder)
        shutil.copytree(tmp_path / folder / "figures", second / "figures", dirs_exist_ok=True)
    job("latex", *inputs, "second")
    job("page", *inputs, "second", *groups)

    files = sorted(path.relative_to(first) for path in first.rglob("*.*"))
    assert files == sorted(path.relative_to(second) for path in second.rglob("*.*"))
    assert Path("figures/sweep-transfer-task-moon.pdf") in files
    assert [f for f in files if (first / f).read_bytes() != (second / f).read_bytes()] == []
