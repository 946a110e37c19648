import json
from pathlib import Path

import pytest
from fixtures.made_up_runs import write_runs

from carryover.workflow.jobs.tables import write_tables
from carryover.workflow.plan import make_plan
from carryover.workflow.study_record import describe_plan

ROOT = Path(__file__).parents[2]
STUDY = """
seeds: 3
transfer:
  tasks: [icy-cheetah]
  methods: {scratch: , ours: {kind: kickstarting, weight: %d}}
claims: {higher: {method: ours, beats: scratch, metric: final_return}}
"""


def results(folder, weight):
    def returns(run, steps):
        return steps / steps[-1] * (1000 + weight * (10 + run.spec.seed) * (run.method == "ours"))

    index, tables = write_runs(folder, STUDY % weight, returns=returns), folder / "tables"
    tables.mkdir()
    write_tables(index, folder, tables)
    record = describe_plan(make_plan(folder / "study.yaml")) | {"digests": {}}
    (tables / "study.json").write_text(json.dumps(record))
    return folder


def test_it_gives_the_settings_runs_numbers_and_verdicts_that_changed(tmp_path, command):
    a, b = results(tmp_path / "a", 1), results(tmp_path / "b", 201)
    found = json.loads(command("compare", a, b, "--json").out)
    assert [[*row.values()] for row in found["settings"]] == [
        ["transfer.methods.ours.settings.weight", 1, 201]
    ]
    assert found["runs"] == {"same": 6, "changed": 3, "added": 0, "removed": 0}
    assert {row["method"] for row in found["numbers"]} == {"ours"}
    (final,) = (row for row in found["numbers"] if row["metric"] == "final_return")
    assert (final["change"], final["high"]) == pytest.approx((2200, 2200 + 4.30265 * 200 / 3**0.5))
    assert "higher  icy-cheetah  inconclusive  ->  reproduced" in command("compare", a, b).out
    assert command("compare", a, a / "tables").out.count("no change") == 3

    old = command("compare", ROOT / "tests/released/results/old", a)
    assert old.status == 0 and "0 same, 1 changed, 8 added, 3 removed" in old.out
    (b / "tables/summary.csv").write_text("task\nice")
    for other, cause in ((b, "summary.csv is damaged"), (tmp_path, "holds no tables")):
        done = command("compare", a, other)
        assert done.status == 2 and cause in done.err
