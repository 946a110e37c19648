import csv
import shutil
from pathlib import Path

import numpy as np
import pandas as pd

import carryover
from carryover.analysis.files import read_table, write_table


def test_labels_and_numbers_come_back_as_written(tmp_path):
    table = pd.DataFrame(
        {
            "task": ["NA", "null", "nan"],
            "method": ["007", "1e3", "1.50"],
            "value": [0.1 + 0.2, -1e-300, float("nan")],
        }
    )
    write_table(table, tmp_path / "table.csv")
    pd.testing.assert_frame_equal(read_table(tmp_path / "table.csv"), table, check_exact=True)


def test_every_float_comes_back_with_the_same_bits(tmp_path):
    random = np.random.default_rng(0)
    values = random.normal(size=50_000) * 10.0 ** random.integers(-30, 30, 50_000)
    write_table(pd.DataFrame({"value": values}), tmp_path / "table.csv")
    assert read_table(tmp_path / "table.csv")["value"].tolist() == values.tolist()


def test_text_never_becomes_a_spreadsheet_formula(tmp_path):
    table = pd.DataFrame({"part": ["=1+1", "@leg", "-left", "'=x", "-15", "a=b"]})
    write_table(table, tmp_path / "table.csv")
    cells = [cell for (cell,) in csv.reader((tmp_path / "table.csv").read_text().splitlines())]
    assert cells == ["part", "'=1+1", "'@leg", "'-left", "''=x", "-15", "a=b"]
    pd.testing.assert_frame_equal(read_table(tmp_path / "table.csv"), table)


def test_results_without_their_runs_keep_the_table_of_progress(tmp_path):
    shutil.copytree(Path(__file__).parents[2] / "results/quick/tables", tmp_path / "tables")
    stored = read_table(tmp_path / "tables/progress.csv")
    loaded = carryover.load_results(tmp_path)["progress"]
    assert loaded["key"].nunique() == stored.groupby(["task", "method", "seed"]).ngroups > 0
    pd.testing.assert_frame_equal(loaded.drop(columns="key"), stored)
    (tmp_path / "tables/progress.csv").unlink()
    assert carryover.load_results(tmp_path)["progress"].shape == (0, 4)
