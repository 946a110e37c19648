import json
import shutil

import pytest
from fixtures.made_up_runs import write_runs

from carryover.analysis.files import read_table, write_table
from carryover.analysis.run_tables import RUN_TABLES
from carryover.errors import InputError
from carryover.workflow.jobs.tables import derived_tables, main, write_tables

STUDY = "seeds: 2\ntransfer: {tasks: [fat-cheetah], methods: [scratch]}"


def test_the_job_writes_the_files_that_dvc_names_and_the_physics(tmp_path):
    write_runs(tmp_path, STUDY)
    main(tmp_path / "index.json", tmp_path, tmp_path)
    regret = read_table(tmp_path / "regret.csv")
    assert regret.empty and list(regret)[3:5] == ["tasks_seen", "transfer_regret"]
    assert len(read_table(tmp_path / "curves.csv")) == 2 * 11
    assert "fat-cheetah" in json.loads((tmp_path / "metrics.json").read_text())["transfer"]
    gravity = read_table(tmp_path / "physics.csv").set_index("quantity").loc["gravity"]
    assert (gravity["before"], gravity["after"]) == (-9.81, -15)
    assert "contact_friction" in read_table(tmp_path / "warnings.csv")["warning"][0]


def test_a_damaged_run_is_named_and_nothing_is_written(tmp_path):
    index, out = write_runs(tmp_path, STUDY), tmp_path / "out"
    out.mkdir()
    (tmp_path / index.runs[1].path / "curve.csv").write_text("steps,return,on_grid\n0,9000,1\n")
    with pytest.raises(InputError, match=r"curve\.csv is damaged"):
        main(tmp_path / "index.json", tmp_path, out)
    assert not any(out.iterdir())


BOTH_PARTS = """
seeds: 2
transfer:
  tasks: {fat-cheetah: , short: {kind: icy-cheetah, source_steps: 8000}}
  methods: {zero-shot: , scratch: , atl: {beta_rate: {sweep: [1, 2]}}}
meta:
  episodes: 4
  horizon: 8
  train_tasks: 2
  test_tasks: 2
  probe_tasks: 1
  families: {"007": {kind: riverswim}}
  methods: [no-bias, oracle, low-bias]
"""


def test_every_summary_follows_from_the_written_per_run_tables(tmp_path):
    index, out = write_runs(tmp_path / "results", BOTH_PARTS), tmp_path
    write_tables(index, tmp_path / "results", out)
    shutil.rmtree(tmp_path / "results")
    per_run = {name: read_table(out / f"{name}.csv") for name in {*RUN_TABLES} - {"robot_returns"}}
    derived = derived_tables(index.study, per_run)
    assert {path.stem for path in out.glob("*.csv")} == {*per_run, *derived, "physics", "settings"}
    for name in derived.keys() - {"warnings"}:
        write_table(derived[name], out / "again")
        assert (out / "again").read_bytes() == (out / f"{name}.csv").read_bytes(), name
    with pytest.raises(InputError, match="missing, such as low-bias on 007 with seed 0"):
        derived_tables(index.study, per_run | {"runs": per_run["runs"].iloc[1:]})


def test_a_study_cut_down_to_one_swept_value_says_so(tmp_path):
    study = STUDY.replace("[scratch]", "{atl: {beta_rate: {sweep: [2]}}}")
    index = write_runs(tmp_path, study).model_copy(update={"only": ("*/atl*/*",)})
    write_tables(index, tmp_path, tmp_path)
    assert (
        "only the runs that match */atl*/*" in read_table(tmp_path / "warnings.csv")["warning"][0]
    )
    assert read_table(tmp_path / "best.csv")["runner_up"].isna().all()
