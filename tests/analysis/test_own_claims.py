"""A study's own claims, its baseline, and curves that were not run here."""

from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from carryover.analysis.provenance import claims_stated
from carryover.analysis.runs import open_runs
from carryover.analysis.significance import Lead, pooled
from carryover.store.folder import seal, write_json
from carryover.study.metrics import METRICS

STUDY = """
seeds: 5
transfer:
  target_steps: 1000
  evaluation: {points: 2}
  tasks: {ice: {kind: icy-cheetah, name: Ice}}
  methods:
    scratch: {name: PPO}
    ours: {kind: warm-start, name: IDA (ours)}
    theirs: {kind: external, curves: theirs.csv}
"""
THEIRS = np.array([[5, 700, 900], [20, 800, 1300], [-10, 750, 1100]])


def ours(seed):
    return np.array([400 + seed, 3000 + 50 * seed, 3000 - 20 * seed])


def returns(run, steps):
    if run.method == "source":
        return steps / 1000
    return ours(run.spec.seed) if run.method == "ours" else np.array([0, 500, 1000]) + run.spec.seed


@pytest.fixture
def build(tables_of, tmp_path):
    def build(more, first=0):
        rows = [f"{s},{500 * n},{x}" for (s, n), x in np.ndenumerate(THEIRS) if n >= first]
        (tmp_path / "theirs.csv").write_text("\n".join(["seed,steps,return", *rows]))
        return tables_of(STUDY + more, returns=returns)

    return build


def test_a_claim_gets_each_verdict_on_each_metric(build):
    tables = build("""
claims:
  area: {method: ours, beats: [scratch, theirs]}
  final: {method: ours, beats: scratch, metric: final_return, by: 1000}
  start: {method: ours, beats: scratch, metric: jumpstart}
  sooner: {method: ours, beats: scratch, metric: steps_to_threshold}
  backwards: {method: scratch, beats: ours}
  greedy: {method: ours, beats: scratch, metric: final_return, by: 5000}
  close: {method: theirs, beats: scratch, metric: final_return}
""")
    claims, four = tables["claims"].set_index("claim"), ["value", "low", "high", "seeds"]
    leads = tables["comparisons"].query("method == 'ours' and baseline == 'scratch'")
    leads = leads.set_index("metric").loc[["final_return", "jumpstart", "steps_to_threshold"], four]
    assert (claims.loc[["greedy", "start", "sooner"], four].to_numpy() == leads.to_numpy()).all()
    jump = tables["summary"].query("method == 'ours' and metric == 'jumpstart'")
    assert (jump[four] == leads.loc["jumpstart"]).all(axis=None)
    assert claims["verdict"].to_dict() == {
        **dict.fromkeys(["area", "final", "start", "sooner"], "reproduced"),
        **dict.fromkeys(["backwards", "greedy"], "not reproduced"),
        "close": "inconclusive",
    }
    assert claims.loc["final", "sentence"].startswith(
        "On Ice, IDA (ours) ends above PPO by more than 1000. The lead in final return is 1958 ("
    )
    assert claims.loc["sooner", "lead_text"] == "500 [400, 500]"
    assert "is inconclusive whether theirs (not run here) ends" in claims.loc["close", "sentence"]


def test_flat_curves_bar_a_claim_unless_its_method_takes_no_target_step(tables_of):
    study = """
transfer: {tasks: [icy-cheetah], methods: [zero-shot, warm-start, scratch]}
claims: {a: {method: zero-shot, beats: scratch}, b: {method: warm-start, beats: scratch}}
"""
    claims = tables_of(study, returns=lambda run, at: 0 * at + 900 * (run.method != "scratch"))[
        "claims"
    ]
    assert claims["verdict"].tolist() == ["reproduced", "inconclusive"]
    assert claims["reason"][1] == "no method learns"


def allowing(test, our_mean, their_mean):
    """The test's interval, if one of our five seeds or of their three had scored -100."""
    low, high = test.confidence_interval()
    return pytest.approx((low - (our_mean + 100) / 5, high + (their_mean + 100) / 3))


def test_an_external_baseline_is_compared_by_welchs_interval(build):
    tables, own = build("baseline: theirs"), np.array([ours(seed) for seed in range(5)])
    lead = tables["comparisons"].query("method == 'ours' and metric == 'area'").iloc[0]
    test = stats.ttest_ind(own.mean(axis=1), THEIRS.mean(axis=1), equal_var=False)
    assert (lead["low"], lead["high"]) == allowing(test, own.mean(), THEIRS.mean())
    assert (lead["baseline"], lead["not_run_here"]) == ("theirs", 1)
    jump = tables["summary"].query("method == 'ours' and metric == 'jumpstart'").iloc[0]
    test = stats.ttest_ind(own[:, 0], THEIRS[:, 0], equal_var=False)
    assert (jump["low"], jump["high"]) == allowing(test, own[:, 0].mean(), THEIRS[:, 0].mean())
    assert tables["curves"].query("not_run_here == 1")["return"].tolist() == [*THEIRS.flat]
    assert "theirs" not in set(tables["runs"]["method"])


def test_curves_that_start_late_get_no_metric_that_needs_their_start(build):
    tables = build("claims: {start: {method: ours, beats: theirs, metric: jumpstart}}", first=1)
    assert tables["summary"].query("method == 'theirs'")["metric"].tolist() == ["final_return"]
    assert tables["claims"].empty
    assert tables["warnings"]["warning"].str.contains("The claim start has no verdict").any()
    lead = tables["comparisons"].query("baseline == 'theirs' and metric == 'area'")["value"]
    assert lead.item() == pytest.approx(ours(2)[1:].mean() - THEIRS[:, 1:].mean())


def test_an_unpaired_lead_is_welchs_test_and_pools_over_unequal_seeds():
    first, second, third = (np.random.default_rng(n).normal(n, n, n) for n in (6, 4, 3))
    lead = Lead(first, apart=(-second,))
    test = stats.ttest_ind(first, second, equal_var=False, alternative="greater")
    assert lead.p_value == pytest.approx(test.pvalue)
    both = pooled([lead, Lead(first, apart=(-third,))])
    assert both.interval()[0] == pytest.approx(first.mean() - (second.mean() + third.mean()) / 2)


@pytest.mark.parametrize(
    ("new", "text"),
    [
        (["ours"], "stated before 2 of its runs were trained; 2 existed already"),
        (["ours", "scratch"], "stated before its 4 runs were trained"),
        ([], "stated after its 4 runs were trained"),
    ],
)
def test_stored_baselines_do_not_make_a_claim_late(write_runs, tmp_path, new, text):
    study = "seeds: 2\nclaims: {a: {method: ours, beats: scratch}}\ntransfer:\n"
    study += "  {tasks: [fat-cheetah], methods: {scratch: , ours: {kind: warm-start}}}"
    index = write_runs(tmp_path, study)
    for entry in (entry for entry in index.runs if entry.method in new):
        folder = tmp_path / entry.path
        write_json(folder / "provenance.json", {"claims": [index.study.claims["a"].digest]})
        seal(folder, entry.key, [path.name for path in folder.iterdir() if path.name != "run.json"])
    assert claims_stated(index.study, open_runs(index, tmp_path)) == {"a": text}


def test_the_manual_lists_every_metric_of_a_claim():
    manual = (Path(__file__).parents[2] / "docs/paper.md").read_text("utf-8")
    section = manual.partition("## Claims")[2].partition("\n## ")[0]
    assert [name for name in METRICS if f"`{name}`" not in section] == []


def test_a_claim_on_families_is_about_less_regret(tables_of):
    claims = tables_of("""
seeds: 2
meta:
  {episodes: 4, horizon: 8, train_tasks: 1, test_tasks: 2, probe_tasks: 0,
   families: [riverswim], methods: [no-bias, oracle]}
claims: {mine: {method: oracle, beats: no-bias}}
""")
    regret = claims["summary"].set_index("method")["value"]
    four = ["value", "low", "high", "seeds"]
    (row,), (lead,) = (claims[name][four].to_numpy().tolist() for name in ("claims", "comparisons"))
    assert row == lead and row[0] == pytest.approx(regret["no-bias"] - regret["oracle"])
