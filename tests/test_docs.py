"""The README and the manual, held to the committed results and to each other."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from carryover.learners.sac.settings import SAC
from carryover.study.load import load_study
from carryover.study.methods import BUILTIN_METHODS, settings_of

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
MEASURED = re.compile(r"<!-- measured: \w+ -->\n.*?<!-- end -->", re.DOTALL)


def check(root):
    command = [sys.executable, root / "benchmarks/quoted", "--check"]
    return subprocess.run(command, capture_output=True, text=True)


def test_every_quoted_figure_is_that_of_a_committed_result():
    assert check(ROOT).stderr == ""


def test_a_changed_result_makes_its_pages_stale(tmp_path):
    for path in (*PAGES, *ROOT.glob("benchmarks/*/*.*"), *ROOT.glob("results/*/tables/*.csv")):
        copy = tmp_path / path.relative_to(ROOT)
        copy.parent.mkdir(parents=True, exist_ok=True)
        if path.is_file():
            shutil.copyfile(path, copy)
    claims = tmp_path / "results/atl/tables/claims.csv"
    claims.write_bytes(claims.read_bytes().replace(b"not reproduced", b"reproduced"))
    done = check(tmp_path)
    assert (done.returncode, "results.md." in done.stderr) == (1, True)


@pytest.mark.parametrize("name", ["README.md", "docs/results.md", "docs/benchmarks.md"])
def test_no_table_of_numbers_is_typed_in(name):
    typed = MEASURED.sub("", (ROOT / name).read_text(encoding="utf-8"))
    assert re.findall(r".*(?:--:\||\d ± \d|\d×).*", typed) == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for link, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / link if link else page
        assert target.exists(), link
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]


def test_the_methods_page_gives_the_defaults_of_the_code():
    text = (ROOT / "docs/methods.md").read_text(encoding="utf-8")
    rows = dict(re.findall(r"^\| `([\w-]+)` \|.*\|(.*)\|$", text.split("\n## ")[0], re.MULTILINE))
    assert rows.keys() == set(BUILTIN_METHODS)
    del rows["atl-printed"]
    for kind, cell in rows.items():
        pairs = re.findall(r"`(\w+)` \((.*?)\)", cell)
        listed = {name: None if value == "unset" else value.strip("`") for name, value in pairs}
        assert listed.keys() == settings_of(kind).model_fields.keys() - {"kind"}
        assert settings_of(kind)(**listed) == settings_of(kind)()


@pytest.mark.parametrize(
    "name", ["first-study.md", "calibrate.md", "families.md", "study-file.md", "sac.md"]
)
def test_the_studies_on_a_page_load(write, name):
    studies = re.findall(
        r"```yaml\n(seeds:.*?)```", (ROOT / "docs" / name).read_text("utf-8"), re.S
    )
    assert studies
    write("", "walk.csv")
    assert all(load_study(write(study))[0].transfer for study in studies)


def test_the_sac_page_gives_the_defaults_and_the_preset_of_the_code():
    text = (ROOT / "docs/sac.md").read_text("utf-8").partition("## Returns")[0]
    rows = re.findall(r"^\| `(\w+)` \| (.*?) \| (.*?) \|", text, re.MULTILINE)
    assert {row[0] for row in rows} == SAC.model_fields.keys()
    for column, expected in ((1, SAC()), (2, SAC(preset="textbook"))):
        assert SAC(**{row[0]: YAML().load(row[column]) for row in rows}) == expected
