"""Seeds in stages, on made-up runs whose effects are known."""

import numpy as np
import pytest
from scipy import stats

from carryover.analysis.files import read_tables
from carryover.analysis.run_tables import RUN_TABLES
from carryover.analysis.sequential import TIE, error_rates
from carryover.analysis.stages import most_seeds, next_seeds, raised_seeds_warning
from carryover.errors import InputError
from carryover.study.load import load_study
from carryover.workflow.jobs.tables import PAPERS, derived_tables, write_tables

STUDY = """
transfer:
  target_steps: 1000
  evaluation: {points: 2}
  tasks: {fat-cheetah: , icy-cheetah: }
  methods: {scratch: , winner: {kind: warm-start}, twin: {kind: residual}, noisy: {kind: atl}}
"""
STAGES = "seeds: {start: 5, up_to: 20, first: 3}\n"
NO_PAPERS = STAGES + "papers: []\nbaseline: scratch\n"
FAT, ICY, FOUR = "fat-cheetah", "icy-cheetah", ["value", "low", "high", "seeds"]


def height(task, method, seed):
    """`noisy` equals scratch on average on one task, and clearly beats it on the other."""
    base = 1000 + 30 * (seed % 4)
    if method == "noisy" and task == FAT:
        return base + (500 if seed % 2 else -500)
    return base if method in ("scratch", "twin") else 3 * base


@pytest.fixture(scope="module")
def made(write_runs, tmp_path_factory):
    """A folder with 20 seeds of every method, and its per-run tables."""

    def returns(run, steps):
        return (steps > 0) * height(run.task, run.method, run.spec.seed)

    folder = tmp_path_factory.mktemp("stages")
    index = write_runs(folder, f"seeds: {[*range(3, 23)]}{STUDY}", returns=returns, updates=2)
    (folder / "tables").mkdir()
    write_tables(index, folder, folder / "tables")
    return {n: table for n, table in read_tables(folder / "tables").items() if n in RUN_TABLES}


@pytest.fixture
def load(tmp_path):
    def load(head, body=STUDY):
        (tmp_path / "study.yaml").write_text(head + body)
        return load_study(tmp_path / "study.yaml")[0]

    return load


def cut(tables, counts):
    """The rows of the runs in `counts`, and those of all source runs."""

    def is_kept(row):
        return row["seed"] - 3 < counts.get((row["task"], row["method"]), 20)

    return {n: t[t.apply(is_kept, axis=1)] if "task" in t else t for n, t in tables.items()}


def on(task, counts):
    return [counts[task, method] for method in ("scratch", "winner", "twin", "noisy")]


def test_only_open_comparisons_get_seeds_one_stage_at_a_time(made, load):
    study, finished, history = load(NO_PAPERS), {}, []
    for _ in range(4):
        history.append(counts := next_seeds(study, finished, PAPERS))
        finished = cut(made, counts)
    assert [on(FAT, each) for each in history] == [[5] * 4, [10, 5, 10, 10], *[[20, 5, 10, 20]] * 2]
    assert on(ICY, counts) == [10, 5, 10, 5]
    assert next_seeds(study, made, PAPERS) == counts
    assert next_seeds(study, cut(made, counts | {(ICY, "twin"): 9}), PAPERS) == history[1]
    assert set(most_seeds(study).values()) == {20}


def test_claims_choose_the_comparisons(made, load):
    claim = "claims: {a: {method: noisy, beats: winner, tasks: [icy-cheetah], by: 1000}}\n"
    study = load(STAGES + claim)
    counts, most = next_seeds(study, made, PAPERS), most_seeds(study)
    assert on(FAT, counts) == on(FAT, most) == on(ICY, counts) == [5] * 4
    assert on(ICY, most) == [5, 20, 5, 20]
    # With no claims, warm-start is a baseline too. It ties with `noisy`, which takes ten seeds.
    assert next_seeds(load(STAGES + "papers: []\n"), made, PAPERS)[ICY, "winner"] == 10


def test_a_comparison_keeps_the_look_that_settled_it_in_every_table(made, load):
    claims = ", ".join(f"{m}: {{method: {m}, beats: scratch}}" for m in ("winner", "twin", "noisy"))
    study = load(f"{STAGES}claims: {{{claims}}}\n")
    tables = derived_tables(study, cut(made, next_seeds(study, made, PAPERS)))
    leads = tables["comparisons"].query("baseline == 'scratch' and metric == 'area'")
    leads = leads.set_index(["method", "task"])
    verdicts = tables["claims"].set_index(["claim", "task"])
    assert leads.xs(FAT, level="task")[["outcome", "seeds"]].T.to_dict("list") == {
        "winner": ["better", 5],
        "twin": [TIE, 10],
        "noisy": ["open", 20],
    }
    assert verdicts.loc[leads.index, FOUR].to_numpy().tolist() == leads[FOUR].to_numpy().tolist()
    assert verdicts.loc[("twin", "all"), "verdict"] == TIE
    assert "no practical difference between twin and" in verdicts.loc[("twin", FAT), "sentence"]

    base = np.array([height(FAT, "scratch", seed) for seed in range(3, 23)]) * 2 / 3
    level = 1 - error_rates((5, 10, 20))[0]
    low, _ = stats.ttest_1samp(2 * base[:5], 0).confidence_interval(level)
    assert leads.loc[("winner", FAT), "low"] == pytest.approx(low - (3 * base[:5].mean() + 100) / 5)
    assert len(tables["leads"].query("method == 'winner' and metric == 'area'")) == 10

    summary = tables["summary"].set_index(["task", "method", "metric"])
    assert summary.loc[(FAT, "scratch", "area"), ["value", "seeds"]].tolist() == pytest.approx(
        [base.mean(), 20]
    )
    assert summary.loc[(FAT, "twin", "transfer_ratio"), FOUR].tolist() == [1, 1, 1, 10]
    iqm = tables["iqm"].query("metric == 'area'").set_index("method")
    assert iqm["seeds"].to_dict() == {"noisy": 5, "scratch": 10, "twin": 10, "winner": 5}
    assert iqm.loc["twin", "value"] == iqm.loc["scratch", "value"]


def test_seeds_that_are_raised_by_hand_after_an_open_verdict_get_a_warning(made, load):
    claim = "claims: {a: {method: %s, beats: scratch}}\n"
    earlier = load("seeds: [3, 4, 5, 6, 7]\n" + claim % "noisy")
    five = cut(made, dict.fromkeys(most_seeds(earlier), 5))
    tables, record = derived_tables(earlier, five), earlier.model_dump(mode="json")
    assert "write seeds: {start: 5, up_to: 40, first: 3}" in tables["claims"]["evidence"][0]
    assert "from 5 to 10" in raised_seeds_warning(load("seeds: 10"), record, tables)
    for advised in (STAGES, "seeds: 5", "seeds: {start: 10, up_to: 20, first: 100}"):
        assert raised_seeds_warning(load(advised), record, tables) is None
    settled = derived_tables(load("seeds: [3, 4, 5, 6, 7]\n" + claim % "winner"), five)
    assert raised_seeds_warning(load("seeds: 10"), record, settled) is None


def test_the_looks_double_up_to_the_limit(load):
    study = load("seeds: {start: 3, up_to: 20, first: 100}")
    assert (study.seeds, study.looks) == ((100, 101, 102), (3, 6, 12, 20))
    assert study.first_seeds(6) == tuple(range(100, 106))


@pytest.mark.parametrize(
    ("head", "cause"),
    [
        ("seeds: {start: 5}", "line 1: seeds: give the most seeds"),
        ("seeds: {start: 5, upto: 40}", "upto.*up_to"),
        ("seeds: {start: 5, up_to: 4}", r"seeds.up_to: must lie between start \(5\)"),
        ("seeds: {start: 1, up_to: 4}", "seeds.start: .*2"),
        ("seeds: {up_to: 5000}", "past the limit of 10000"),
        ("negligible: 15", "line 1: negligible: .*1"),
        ("papers: [alt]", "papers: .*'alt'.*atl"),
        ("seeds: {up_to: 40}\ntuned_in: tune.yaml", "tuned_in: .*seed 39, which tune.yaml tunes"),
    ],
)
def test_bad_seeds_are_refused(load, tmp_path, head, cause):
    (tmp_path / "tune.yaml").write_text("seeds: [39, 1000]" + STUDY)
    with pytest.raises(InputError, match=cause):
        load(head)


def test_stages_need_something_to_compare(load):
    with pytest.raises(InputError, match=r"line 1: seeds: .*this study has none"):
        load(STAGES, "transfer: {tasks: [fat-cheetah], methods: [residual, zero-shot]}")


def test_families_get_seeds_too(tables_of, load):
    body = """
meta: {episodes: 4, horizon: 8, train_tasks: 1, test_tasks: 2, probe_tasks: 1,
       families: [riverswim], methods: [no-bias, oracle, low-bias, high-bias]}
"""
    made, study = tables_of("seeds: 4" + body), load("seeds: {start: 2, up_to: 4}", body)
    assert max(next_seeds(study, made, PAPERS).values()) == 4
    # Some methods have more seeds than their rivals.
    uneven = {
        name: table[(table["method"] == "oracle") | (table["seed"] < 2)]
        for name, table in made.items()
        if name in RUN_TABLES
    }
    tables = derived_tables(study, uneven)
    assert set(tables["comparisons"]["seeds"]) == {2}
    assert tables["summary"].set_index("method")["seeds"]["oracle"] == 4
