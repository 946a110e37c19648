"""The README and the manual, held to the committed results and to each other."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from carryover.study.load import load_study
from carryover.study.methods import BUILTIN_METHODS, settings_of

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
MEASURED = re.compile(r"<!-- measured: \w+ -->\n.*?<!-- end -->", re.DOTALL)
LINK = re.compile(r"!?\[([^]]*)\]\([^)]*\)")


def check(root):
    command = [sys.executable, root / "benchmarks/quoted", "--check"]
    return subprocess.run(command, capture_output=True, text=True)


def test_every_quoted_figure_is_that_of_a_committed_result():
    assert check(ROOT).stderr == ""


def test_a_changed_result_makes_its_pages_stale(tmp_path):
    for path in (
        *PAGES,
        *ROOT.glob("benchmarks/*/*.*"),
        *ROOT.glob("results/*/tables/*.csv"),
        ROOT / "results/outdated.json",
    ):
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


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_no_line_of_prose_is_over_120_characters(page):
    """A link counts by its visible text. Code, tables and lone links may be longer."""
    text = re.sub(r"(?ms)^ *```.*?^ *```", "", page.read_text("utf-8"))
    is_exempt = re.compile(rf" {{4}}.*| *\|.*| *{LINK.pattern}").fullmatch
    prose = [LINK.sub(r"\1", line) for line in text.splitlines() if not is_exempt(line)]
    assert [line for line in prose if len(line) > 120] == []


def test_the_study_of_the_reference_page_loads(write):
    study = re.search(r"```yaml\n(.*?)```", (ROOT / "docs/study-file.md").read_text("utf-8"), re.S)
    assert "heavy@total_mass=x1.5" in load_study(write(study[1]))[0].transfer.tasks


@pytest.mark.parametrize("kind", BUILTIN_METHODS)
def test_a_method_with_options_has_a_table_of_them(kind):
    marker = f"<!-- measured: {kind.replace('-', '_')}_options -->"
    has_table = any(marker in page.read_text("utf-8") for page in PAGES)
    assert has_table == bool(settings_of(kind).model_fields.keys() - {"kind"})
