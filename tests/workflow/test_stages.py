"""Studies whose results decide their later runs, with methods of known effect."""

import json
import os
import re
import signal
import time
from pathlib import Path

import pandas as pd
import pytest
from fixtures.projects import Project

from carryover.errors import InputError
from carryover.staleness.revisions import expand
from carryover.study.index import Index, index_text
from carryover.workflow.plan import SNAKEFILE, make_plan
from carryover.workflow.stages import replay, runs_left
from carryover.workflow.study_record import describe_plan

CODE = """\
import gymnasium
import numpy as np

import carryover


class Dial(gymnasium.Env):
    "One step, whose reward is the action."

    observation_space = action_space = gymnasium.spaces.Box(-1, 1, (1,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return np.zeros(1, np.float32), {}

    def step(self, action):
        return np.zeros(1, np.float32), float(action[0]), True, False, {}


gymnasium.register("Dial-v0", Dial)


class Known(carryover.Method):
    "Its return is `level`, plus or minus `noise` from seed to seed. It is best at `turn` = 2."

    class Options(carryover.Options):
        level: float = 0.5
        noise: float = 0.0
        turn: float = 2.0

    def learn(self):
        pass

    def policy(self):
        seed, options = self.context.seed, self.options
        action = options.level + options.noise * (-1) ** seed + 0.01 * (seed % 3)
        action -= 0.1 * abs(options.turn - 2)
        return lambda observations: np.full((len(observations), 1), action)
"""
HEAD = """\
seeds: {start: 5, up_to: 20}
baseline: base
transfer:
  source_steps: 8
  target_steps: 8
  ppo: {environments: 1}
  evaluation: {points: 1, episodes: 1, final_episodes: 1}
  tasks:
    dial: {robot: "known:Dial-v0", shift: {}}
  methods:
    base: {kind: "known:Known"}
"""
STUDY = f"""{HEAD}\
    winner: {{kind: "known:Known", level: 0.9}}
    twin: {{kind: "known:Known"}}
    noisy: {{kind: "known:Known", noise: 0.45}}
"""
MAIN = "from carryover.cli.main import main; main()"
STORE_EVERY_RUN = """\
import sys
from functools import partial
from pathlib import Path
from carryover.workflow.processes import in_processes, start_process
start_process()
import carryover.transfer.training
from carryover.store.store import Store
from carryover.workflow.jobs.run import RunJob, obtain
from carryover.workflow.plan import make_plan
from carryover.workflow.stages import replay, runs_left
from carryover.workflow.stages import replay, runs_left
plan = make_plan(Path("params/quick.yaml"))
runs = {run.key: run for run in plan.possible_runs if run.name not in sys.argv}
jobs = [RunJob(run, plan.study_folder, Path("../scratch")) for run in runs.values()]
for job in (job for job in jobs if not job.run.source):
    obtain(job, Store.default(), len)
works = (partial(obtain, job, Store.default(), len) for job in jobs if job.run.source)
sys.exit(any(in_processes(works)))
"""


def project_with(folder, study, *untrained):
    """All runs but the `untrained` are in the store, needed or not. Forks train them quickly."""
    (folder / "params").mkdir(parents=True)
    (folder / "params/known.py").write_text(CODE)
    (folder / Project.study).write_text(study)
    (project := Project(folder)).call("python", "-c", STORE_EVERY_RUN, *untrained)
    return project


def table(project, name):
    return pd.read_csv(project.results / f"tables/{name}.csv")


def files_of(project):
    return {path: path.stat().st_mtime_ns for path in project.results.rglob("*")}


def drop_seeds_from(first, tables):
    """Make the tables those of someone who stopped by hand."""
    for path in tables.glob("*.csv"):
        if "seed" in (rows := pd.read_csv(path, dtype=str)):
            rows[rows["seed"].astype(int) < first].to_csv(path, index=False)
    record = json.loads((tables / "study.json").read_bytes())
    record["decided"]["seeds"]["dial"] = dict.fromkeys(record["decided"]["seeds"]["dial"], first)
    (tables / "study.json").write_text(json.dumps(record))


def test_seeds_go_to_open_comparisons_alone_and_a_kill_changes_no_table(tmp_path):
    late = ["dial/noisy/seed0", "dial/noisy/seed7", "dial/noisy/seed15"]
    whole = project_with(tmp_path / "whole", STUDY, *late, "dial/winner/seed5")
    killed = whole.copy(tmp_path / "killed")
    assert "1 to 4 runs are left" in whole.run("--dry-run")
    assert not whole.results.exists()

    output = whole.run("--cores", "2")
    assert "3 trained, 72 reused" in output
    assert "Stage 3 adds 1 run: noisy" in output
    seeds = table(whole, "runs").groupby("method")["seed"].apply(list).to_dict()
    counts = {"source": 20, "base": 20, "noisy": 20, "twin": 10, "winner": 5}
    assert seeds == {method: [*range(count)] for method, count in counts.items()}
    leads = table(whole, "comparisons").query("metric == 'area'").set_index("method")
    outcomes = {"winner": "better", "twin": "no practical difference", "noisy": "open"}
    assert leads["outcome"].to_dict() == outcomes

    imported = whole.call("python", "-X", "importtime", "-c", MAIN, "run", whole.study)
    assert "0 trained, 75 reused" in imported
    assert not {"pandas", "snakemake"} & set(imported.split())

    assert "same:" in whole.call("carryover", "verify", whole.study, "--sample", "1")

    process = killed.start("carryover", "run", killed.study, start_new_session=True)
    while not (killed.results / ".build/stages/after-1.json").exists():
        assert process.poll() is None, process.communicate()
        time.sleep(0.05)
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate()
    before = files_of(killed)
    assert killed.would_train().keys() == {late[1]}
    assert files_of(killed) == before
    profile = f"--workflow-profile={SNAKEFILE.parent}/profiles/default"
    bare = ("snakemake", "--snakefile", str(SNAKEFILE), profile, "--cores", "1")
    assert "checkpoint next_stage" in killed.call(*bare, "results/quick/tables/summary.csv")
    (killed.results / "tables/OUTDATED.txt").unlink(missing_ok=True)
    assert killed.tables() == whole.tables()

    drop_seeds_from(10, killed.results / "tables")
    output = killed.call("carryover", "verify", killed.study, "--sample", "1", status=1)
    assert "has 10 seeds of noisy on dial, and the rule for adding seeds asks for 20" in output


TUNED = HEAD.replace("start: 5, up_to: 20", "start: 2, up_to: 4") + (
    '    ours: {kind: "known:Known", level: 0.9, turn: {tune: [-1, 0, 1]},\n'
    "           ppo: {learning_rate: 2e-3}}\ntuning: {seeds: 2}\n"
)


def test_tuning_finds_the_best_setting_and_a_new_candidate_trains_only_what_it_must(tmp_path):
    project = project_with(
        tmp_path / "tuned", TUNED, "dial/ours@turn=0/seed1000", "dial/ours/seed3"
    )
    assert "2 trained" in (output := project.run())
    # Stages that pass between two updates are announced as one.
    assert sum(map(int, re.findall(r"Stage \d.* reuses (\d+)", output))) == 7
    (best,) = table(project, "best").itertuples()
    assert (best.sweep, best.setting, best.at_edge) == ("ours", "turn=1", True)
    assert {*table(project, "runs")["seed"]} == {0, 1, 2, 3}
    assert {*table(project, "tuning_runs")["seed"]} == {1000, 1001}
    returns = table(project, "scores").query("method == 'ours'")["final_return"]
    assert list(returns) == pytest.approx([0.8, 0.81, 0.82, 0.8])
    for name in ("report.html", "latex/appendix.tex"):
        text = (project.results / name).read_text()
        assert "in 6 runs with 3 settings" in text
        assert "lies at the edge of its grid" in text
        assert "base got fewer trials than ours: 1 setting against 3" in text
    printed = (project.results / "latex/best.tex").read_text()
    assert "so the results use fresh seeds" in printed
    macros = (project.results / "latex/macros.tex").read_text()
    assert "{text/quick/method/ours/ppo.learning_rate/dial}{0.002}" in macros
    verified = project.call("carryover", "verify", project.study, "--only", "ours@*/seed1000")
    assert "same:" in verified

    def would_train(grid):
        (project.folder / project.study).write_text(TUNED.replace("[-1, 0, 1]", grid))
        assert {*project.would_train()} == {
            f"dial/ours@turn={grid[-2]}/seed{k}" for k in (1000, 1001)
        }
        project.call("python", "-c", STORE_EVERY_RUN, *(f"dial/ours/seed{k}" for k in range(4)))
        return {*project.would_train()}

    assert would_train("[-1, 0, 1, 5]") == set()
    assert would_train("[-1, 0, 1, 2]") == {"dial/ours/seed0", "dial/ours/seed1"}


@pytest.mark.parametrize(
    ("head", "entry", "error"),
    [
        ("seeds: [1001]", "methods: {atl: {beta_rate: {tune: [0, 1]}}}", "reports on seed 1001"),
        ("", "methods: {atl: {target_steps: {tune: [1k, 2k]}}}", "cannot be tuned"),
        ("", "methods: {atl: {beta_rate: {tune: []}}}", "write a sweep as"),
        ("", "methods: {atl: {beta_rate: {tune: [1]}, history: {sweep: [1]}}}", "both"),
        ("", "methods: [atl], ppo: {learning_rate: {tune: [1e-3]}}", "of one method"),
        ("tuning: {seed: 3}", "methods: [atl]", "seeds"),
    ],
)
def test_tuning_that_could_not_be_fair_is_refused(write, head, entry, error):
    with pytest.raises(InputError, match=error):
        make_plan(write(f"{head}\ntransfer: {{tasks: [fat-cheetah], {entry}}}"))


def test_the_limit_on_runs_counts_a_candidate_on_the_tuning_seeds_alone(write):
    def plan(word, tuning_seeds):
        rates = [n / 1e4 for n in range(1, 101)]
        method = f"scratch: {{ppo: {{learning_rate: {{{word}: {rates}}}}}}}"
        tuning = f"tuning: {{seeds: {tuning_seeds}}}\n" if word == "tune" else ""
        transfer = f"transfer: {{tasks: [fat-cheetah], methods: {{{method}}}}}"
        return make_plan(write(f"seeds: {{up_to: 200}}\n{tuning}{transfer}"))

    assert len(plan("tune", 1).runs) == 100
    with pytest.raises(InputError, match="has 10200 runs"):
        plan("tune", 100)
    with pytest.raises(InputError, match="has 20000 runs"):
        plan("sweep", None)


def test_the_cost_left_runs_from_the_cheapest_winner_to_the_dearest(write):
    methods = "{zero-shot: , scratch: {ppo: {epochs: {tune: [5, 30, 1]}}}}"
    head = "seeds: {start: 2, up_to: 4}\ntuning: {seeds: 1}\nbaseline: zero-shot"
    plan = make_plan(write(f"{head}\ntransfer: {{tasks: [fat-cheetah], methods: {methods}}}"))
    least, most = (
        [run.spec.learning.epochs for run in runs if run.method == "scratch"]
        for runs in runs_left(replay(plan, print))
    )
    assert (least, most) == ([1, 1], [30] * 4)


def test_a_swept_label_matches_all_of_its_values(write):
    heavy = "heavy: {robot: Hopper-v5, shift: {total_mass: {sweep: [x2, x3]}}}"
    transfer = f"transfer: {{tasks: {{{heavy}, fat-cheetah: }}, methods: [scratch]}}"
    found = make_plan(write(f"seeds: 1\n{transfer}")).matching(["heavy"], "--only")
    assert [run.task for run in found] == ["heavy@total_mass=x2", "heavy@total_mass=x3"]


@pytest.mark.parametrize("name", ["odrl", "paper", "fleet"])
def test_the_checkpoint_gets_the_same_runs_from_the_study_that_it_is_handed(name):
    index = make_plan(Path(name)).index
    assert expand(Index.model_validate_json(index_text(index)).study) == expand(index.study)


def test_raising_seeds_by_hand_is_warned_of_before_anything_trains(write, command):
    study = "transfer: {tasks: [fat-cheetah], methods: [scratch, warm-start]}"
    record = describe_plan(make_plan(write(f"seeds: 5\n{study}"))) | {"digests": {}}
    write(json.dumps(record), "results/study/tables/study.json")
    write("outcome\nopen\n", "results/study/tables/comparisons.csv")
    done = command("run", write(f"seeds: 10\n{study}"), "--dry-run")
    assert "seeds went from 5 to 10 after an inconclusive verdict" in done.err
