import runpy
from pathlib import Path

import pytest

from carryover.analysis.files import read_tables
from carryover.workflow.jobs.tables import write_tables


@pytest.fixture(scope="session")
def write_runs():
    return runpy.run_path(Path(__file__).parents[2] / "benchmarks/report_runs.py")["write_runs"]


@pytest.fixture
def tables_of(write_runs, tmp_path):
    """The tables of a study whose runs are made up. A random policy scores -100."""

    def build(study, **options):
        index = write_runs(tmp_path, study, **options)
        (tmp_path / "tables").mkdir()
        write_tables(index, tmp_path, tmp_path / "tables")
        return read_tables(tmp_path / "tables")

    return build
