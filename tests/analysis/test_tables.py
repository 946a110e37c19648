import shutil

import numpy as np
import pytest
from scipy import stats

from carryover.analysis.runs import open_runs
from carryover.analysis.tables import headlines
from carryover.errors import InputError
from carryover.study.metrics import METRICS, Metric

STUDY = """
seeds: 3
transfer:
  target_steps: 4000
  evaluation: {points: 2}
  tasks: [fat-cheetah]
  methods: %s
"""
TWO = STUDY % "{base: {kind: scratch}, fast: {kind: warm-start}}"
# At 0, 1000 (an early evaluation, off the grid), 2000 and 4000 steps.
CURVES = {
    "base": [[-100, 0, 200, 800], [-100, 0, 200, 900], [-100, 0, 200, 1000]],
    "fast": [[0, 850, 900, 600], [50, 0, 850, 900], [100, 0, 200, 300]],
}


def by_hand(run, steps):
    return steps / 1000.0 if run.method == "source" else CURVES[run.method][run.spec.seed]


def test_metrics_agree_with_values_worked_out_by_hand(tables_of):
    tables = tables_of(TWO, returns=by_hand)
    fast = tables["summary"].query("method == 'fast'").set_index("metric")
    assert fast.loc["final_return", "value"] == 600
    assert fast.loc["area", "value"] == pytest.approx((500 + 600 + 200) / 3)
    assert fast.loc["jumpstart", "value"] == 150
    assert fast.loc["jumpstart", "high"] == pytest.approx(150 + 4.3027 * 50 / 3**0.5, abs=0.01)
    assert fast.loc["jumpstart", "low"] == pytest.approx(100 - 4.3027 * 50 / 3**0.5, abs=0.01)
    assert fast.loc["transfer_ratio", "value"] == pytest.approx((1300 / 3 + 100) / (1000 / 3 + 100))
    # The threshold is -100 + 0.9 * 1000 = 800, and the last seed never reaches it.
    assert fast.loc["steps_to_threshold", "value"] == pytest.approx((1000 + 2000 + 4000) / 3)
    assert fast.loc["steps_to_threshold", "censored"] == 1
    lead = tables["comparisons"].query("method == 'fast' and metric == 'area'").iloc[0]
    expected = stats.ttest_rel([500, 600, 200], [300, 1000 / 3, 1100 / 3]).confidence_interval()
    # One of three seeds may fail, and score a random policy's -100.
    allowed = expected.low - (1300 / 3 + 100) / 3, expected.high + (1000 / 3 + 100) / 3
    assert (lead["low"], lead["high"]) == pytest.approx(allowed)
    assert headlines(tables)["transfer"]["fat-cheetah"]["fast"]["final_return"] == 600


def test_early_evaluations_are_published_apart_from_the_grid(tables_of):
    tables = tables_of(TWO, returns=by_hand)
    assert set(tables["curves"].query("method == 'fast'")["steps"]) == {0, 2000, 4000}
    assert set(tables["early_curves"].query("method == 'fast'")["steps"]) == {1000}


def test_methods_are_compared_at_the_smaller_budget(tables_of):
    study = STUDY % "{scratch: , long: {kind: warm-start, target_steps: 40000}}"
    tables = tables_of(study, returns=lambda run, steps: steps / 10)
    assert set(tables["comparisons"]["steps"]) == {4000}
    assert tables["comparisons"]["value"].tolist() == pytest.approx([0] * 4)
    ratios = tables["summary"].query("metric == 'transfer_ratio'")["value"]
    assert ratios.tolist() == pytest.approx([1, 1])


def test_one_seed_and_one_method_give_no_interval_and_no_metric_that_needs_scratch(tables_of):
    tables = tables_of((STUDY % "[warm-start]").replace("seeds: 3", "seeds: 1"))
    summary = tables["summary"]
    assert summary[["low", "high"]].isna().all(axis=None)
    assert not {"jumpstart", "transfer_ratio", "steps_to_threshold"} & set(summary["metric"])
    assert tables["regret"].empty and "transfer_regret" in tables["regret"]


def test_a_scratch_below_random_gives_a_warning_and_no_ratio(tables_of):
    tables = tables_of(STUDY % "[scratch]", returns=lambda run, steps: -200 - steps / 100)
    assert "transfer_ratio" not in set(tables["summary"]["metric"])
    assert tables["warnings"]["warning"].str.contains("no better than a random").sum() == 2


def test_each_diverged_run_gets_a_warning(tables_of):
    tables = tables_of(TWO, result={"diverged": 2})
    assert tables["warnings"]["warning"].str.contains("diverged").sum() == len(tables["runs"]) == 9
    assert set(tables["runs"]["diverged"]) == {2}


def test_variants_of_a_source_robot_are_kept_apart(tables_of):
    tasks = "{a: {kind: fat-cheetah, source_steps: 8000}, b: {kind: icy-cheetah}, fat-cheetah: }"
    study = (STUDY % "[zero-shot]").replace("[fat-cheetah]", tasks)
    summary = tables_of(study, returns=lambda run, steps: steps / 1000)["summary"]
    sources = summary.query("method == 'source'")[["task", "value", "seeds"]]
    expected = [["HalfCheetah-v5 (for a)", 8, 3], ["HalfCheetah-v5 (for b)", 1000, 3]]
    assert sources.to_numpy().tolist() == expected


def test_thinned_progress_keeps_the_mean_and_the_last_beta(tables_of):
    def progress(run, updates):
        return [{"steps": n, "beta": n / 100, "kl": n if n % 2 else ""} for n in range(1, 81)]

    thinned = tables_of(STUDY % "[atl]", progress=progress)["progress"].query("seed == 0")
    assert thinned["steps"].tolist() == list(range(2, 81, 2))
    assert thinned["kl"].tolist() == list(range(1, 81, 2))
    assert thinned["beta"].iloc[-1] == 0.8


def test_a_nan_return_is_refused(tables_of):
    with pytest.raises(InputError, match="no finite return"):
        tables_of(TWO, returns=lambda run, steps: np.where(steps == 2000, np.nan, 1.0))


def test_a_missing_or_misplaced_run_is_refused(write_runs, tmp_path):
    index = write_runs(tmp_path, TWO)
    with pytest.raises(InputError, match="missing, such as fast on fat-cheetah with seed 2"):
        open_runs(index.model_copy(update={"runs": index.runs[:-1]}), tmp_path)
    last, other = (tmp_path / entry.path for entry in index.runs[:-3:-1])
    shutil.rmtree(last)
    with pytest.raises(InputError, match="not a finished run"):
        open_runs(index, tmp_path)
    shutil.copytree(other, last)
    with pytest.raises(InputError, match="holds the run"):
        open_runs(index, tmp_path)


def test_odrls_score_is_given_where_it_publishes_its_references(tables_of):
    study = (STUDY % "[scratch]").replace("[fat-cheetah]", "[fat-cheetah, odrl-hopper-gravity-0.5]")
    summary = tables_of(study, returns=lambda run, steps: steps / 4)["summary"]
    ((task, score),) = summary.query("metric == 'normalised_score'")[["task", "value"]].to_numpy()
    assert task == "odrl-hopper-gravity-0.5"
    assert score == pytest.approx(100 * (1000 + 26.336) / (3234.3 + 26.336))


def test_a_task_may_list_its_own_methods(tables_of):
    tasks = "{fat-cheetah: , icy-cheetah: {methods: [swept]}}"
    study = STUDY % "{scratch: , swept: {kind: warm-start, noise: {sweep: [source, reset]}}}"
    tables = tables_of(study.replace("[fat-cheetah]", tasks))
    assert tables["scores"].groupby("task").size().tolist() == [9, 6]
    assert set(tables["comparisons"].query("baseline == 'scratch'")["task"]) == {"fat-cheetah"}
    assert "scratch" not in set(tables["iqm"]["method"])


@pytest.mark.parametrize(
    ("listed", "cause"), [("scrach", "line 5.*'scrach'.*scratch"), ("scratch", "no task lists")]
)
def test_a_tasks_methods_must_match_the_studys(tables_of, listed, cause):
    study = STUDY.lstrip() % "[scratch, warm-start]"
    with pytest.raises(InputError, match=cause):
        tables_of(study.replace("[fat-cheetah]", f"{{fat-cheetah: {{methods: [{listed}]}}}}"))


def test_a_metric_of_the_curve_takes_one_row(tables_of, monkeypatch):
    peak = Metric("transfer", "peaks above", "best return", lambda returns: returns.max(axis=-1))
    monkeypatch.setitem(METRICS, "peak", peak)

    def returns(run, steps):
        return (steps == steps[-2]) * (run.method == "atl") * (500.0 + run.spec.seed)

    study = "seeds: 5\ntransfer: {tasks: [fat-cheetah], methods: [scratch, atl]}\n"
    claim = "claims: {higher: {method: atl, beats: scratch, metric: peak}}"
    tables = tables_of(study + claim, returns=returns)
    assert tables["summary"].query("metric == 'peak'")["value"].tolist() == [502, 0]
    assert "Peak of atl minus that of scratch" in tables["claims"]["evidence"][0]


@pytest.mark.parametrize(
    ("gear", "outcome"), [("uniform: [x0.9, x1]", "failed"), ("choice: [x1, x-1]", "not run")]
)
def test_a_policy_for_both_wirings_need_not_beat_the_source_policy_on_its_own(
    tables_of, gear, outcome
):
    study = """
    seeds: 3
    transfer:
      tasks: {heavy: {robot: HalfCheetah-v5, shift: {total_mass: x1.2}}}
      methods:
        zero-shot:
        domain-randomisation: {ranges: {total_mass: {uniform: [x1, x2]}, gear: {%s}}}
    """
    tables = tables_of(
        study % gear, returns=lambda run, steps: 0 * steps + 100 * (run.method == "zero-shot")
    )
    assert tables["controls"].set_index("method").at["domain-randomisation", "outcome"] == outcome
