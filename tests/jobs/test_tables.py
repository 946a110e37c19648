import json
import runpy
from pathlib import Path

from carryover.analysis.files import read_table
from carryover.jobs.tables import main

write_runs = runpy.run_path(Path(__file__).parents[2] / "benchmarks/report_runs.py")["write_runs"]
STUDY = "seeds: 2\ntransfer: {tasks: [fat-cheetah], methods: [scratch]}"


def test_the_job_writes_the_files_that_dvc_names_and_the_physics(tmp_path):
    write_runs(tmp_path, STUDY)
    assert main([str(tmp_path / "index.json"), str(tmp_path), str(tmp_path)]) == 0
    assert (
        tmp_path / "regret.csv"
    ).read_text() == "family,method,seed,tasks_seen,transfer_regret\n"
    assert len(read_table(tmp_path / "curves.csv")) == 2 * 11
    assert "fat-cheetah" in json.loads((tmp_path / "metrics.json").read_text())["transfer"]
    gravity = read_table(tmp_path / "physics.csv").set_index("quantity").loc["gravity"]
    assert (gravity["before"], gravity["after"]) == (-9.81, -15)
    assert "contact_friction" in read_table(tmp_path / "warnings.csv")["warning"][0]


def test_a_damaged_run_exits_2_and_writes_nothing(tmp_path, capsys):
    index, out = write_runs(tmp_path, STUDY), tmp_path / "out"
    out.mkdir()
    (tmp_path / index.runs[1].path / "curve.csv").write_text("steps,return,on_grid\n0,9000,1\n")
    assert main([str(tmp_path / "index.json"), str(tmp_path), str(out)]) == 2
    assert "curve.csv is damaged" in capsys.readouterr().err
    assert not any(out.iterdir())
