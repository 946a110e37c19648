"""What may name a paper, and what each job's code includes."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

import carryover
from carryover.papers import figure_groups
from carryover.study.load import load_study

PACKAGE = Path(carryover.__file__).parent
PAPERS_WORDS = re.compile(
    r"(?<![a-z])atl(?![a-z])|adapt.to.learn|matrixrl|(no|low|high).bias|oracle|empirical.bayes"
    r"|[\"'`]frozen|carryover\.papers",
    re.IGNORECASE,
)
EVERYTHING = """
seeds: 1
transfer: {tasks: [fat-cheetah], methods: {atl: {beta_rate: {sweep: [1, 2]}}}}
meta: {families: [riverswim], methods: [oracle]}
"""


def loaded_by(*modules):
    """The modules that a new process holds after importing these."""
    code = f"import sys, {', '.join(modules)}; print(*sys.modules)"
    return {*subprocess.check_output([sys.executable, "-c", code], text=True).split()}


@pytest.mark.parametrize("package", ["analysis", "report"])
def test_the_general_packages_name_no_paper(package):
    files = [p for p in (PACKAGE / package).rglob("*") if p.suffix in (".py", ".html", ".css")]
    assert files
    assert [p.name for p in files if PAPERS_WORDS.search(p.read_text(encoding="utf-8"))] == []


def test_a_study_gets_the_groups_that_it_needs(write):
    def groups(text):
        return list(figure_groups(load_study(write(text))[0]))

    assert groups(EVERYTHING) == ["transfer", "atl", "matrixrl", "sweeps"]
    assert groups("seeds: 1\ntransfer: {tasks: [fat-cheetah], methods: [scratch]}") == ["transfer"]
    assert groups("seeds: 1\nmeta: {families: [riverswim], methods: [oracle]}") == ["matrixrl"]


def test_a_group_s_code_is_in_no_other_product(write):
    groups = {*figure_groups(load_study(write(EVERYTHING))[0]).values()}
    jobs = [f"carryover.workflow.jobs.{job}" for job in ("tables", "latex", "page", "figures")]
    assert not groups & loaded_by(*jobs)
    for group in groups:
        assert groups & loaded_by(group) == {group}


def test_the_list_of_papers_is_light_enough_for_the_snakefile():
    loaded = loaded_by("carryover.papers")
    assert not loaded & {"pandas", "matplotlib", "scipy"}
    assert "numpy" not in loaded - loaded_by("carryover")
