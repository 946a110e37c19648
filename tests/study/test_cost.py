"""Time estimates, held to the times recorded in benchmarks/results/."""

import json
from pathlib import Path

import pytest

from carryover.bench.training import timed_run
from carryover.study.cost import transfer_seconds
from carryover.workflow.plan import builtin_studies, make_plan

ROOT = Path(__file__).parents[2]
SETTINGS = json.loads((ROOT / "benchmarks/results/ppo-cost.json").read_bytes())
STUDIES = json.loads((ROOT / "benchmarks/results/studies.json").read_bytes())
OUTDATED = json.loads((ROOT / "results/outdated.json").read_bytes())
PACES = {"Zen 5": 0.5, "slow Zen 5": 0.75, "Zen 3": 1}
"""A long run's time on each CPU that published a study, over that on the costs' typical core."""


def estimate(changes):
    return transfer_seconds(timed_run("HalfCheetah-v5", 5_000_000, ppo=changes))


@pytest.mark.parametrize("row", SETTINGS[1:], ids=lambda row: str(row["ppo"]))
def test_ppos_settings_change_the_estimate_as_they_changed_the_recorded_cost(row):
    recorded = row["microseconds_per_step"] / SETTINGS[0]["microseconds_per_step"]
    assert estimate(row["ppo"]) / estimate({}) == pytest.approx(recorded, rel=0.25)


@pytest.mark.parametrize("name", sorted(STUDIES.keys() - OUTDATED))
def test_a_published_studys_estimate_is_near_its_recorded_cost(name, monkeypatch):
    monkeypatch.chdir(ROOT)
    runs = make_plan(builtin_studies()[name]).runs
    recorded, rounding = STUDIES[name]["minutes"], 0.05
    # An estimate has half a second or more for starting the job, which a run does not record.
    estimated = PACES[STUDIES[name]["cpu"]] * sum(run.seconds - 0.5 for run in runs) / 60
    assert (recorded - rounding) / 1.7 < estimated < (recorded + rounding) * 1.7
