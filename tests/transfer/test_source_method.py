"""A user's script trains the source policy too."""

import json
from pathlib import Path

import numpy as np
import pytest
from stable_baselines3 import PPO

import carryover
from carryover.staleness.revisions import expand
from carryover.store.folder import open_run
from carryover.study.load import load_study

STUDY = """
seeds: 1
transfer:
  source_method: script
  source_steps: 100
  target_steps: 40
  ppo: {environments: 4}
  evaluation: {points: 1, episodes: 1, final_episodes: 2}
  tasks:
    t: {robot: InvertedPendulum-v5, shift: {total_mass: x2}}
  methods:
    script: {kind: "lab:Script"}
    zero-shot:
    warm-start:
"""
SCRIPT = """
from stable_baselines3 import PPO

import carryover


class Script(carryover.Method):
    def learn(self):
        context = self.context
        env = context.target.environment(context.rng("env"))
        self.model = PPO("MlpPolicy", env, 0.01, n_steps=32, batch_size=32, seed=context.seed)
        for earlier in context.source_folder.glob("models/last.zip"):
            self.model = PPO.load(earlier, env)
            context.log({"earlier_steps": self.model.num_timesteps})
            earlier.unlink()
        self.model.learn(total_timesteps=context.target.budget)
        (context.folder / "models").mkdir()
        self.model.save(context.folder / "models/last.zip")

    def policy(self):
        return self.model


class Warm(carryover.Method):
    starts_from_source = True
"""
SEEN = np.random.default_rng(0).normal(0, 0.02, (20, 4))


def test_a_script_trains_the_source_of_every_method(write, command):
    write(SCRIPT, "lab.py")
    write(STUDY + "      target_steps: 0\n")
    runs = {}
    for method in ("source", "script", "zero-shot", "warm-start"):
        done = command("train", "study.yaml", "--task", "t", "--method", method)
        assert done.status == 0, done.err
        runs[method] = Path(done.out.strip())
    results = {name: json.loads((run / "result.json").read_text()) for name, run in runs.items()}
    assert [result["target_steps"] for result in results.values()] == [100, 40, 0, 0]
    actions = {name: carryover.load_policy(run)(SEEN) for name, run in runs.items()}
    assert abs(actions["source"]).max() > 1e-3
    for method in ("zero-shot", "warm-start"):
        assert actions[method] == pytest.approx(actions["source"], abs=1e-5)
    assert (runs["script"] / "progress.csv").read_text().split()[1] == "0,0,100"
    assert open_run(runs["source"]).files.keys() == {"files/models/last.zip"}
    saved = PPO.load(runs["script"] / "files/models/last.zip")
    assert actions["script"] == pytest.approx(saved.predict(SEEN, deterministic=True)[0], abs=1e-5)
    assert not list(Path(".store").glob("*.partial"))
    assert "0 of 4 runs" in command("run", "study.yaml", "--dry-run").out
    score = json.loads(command("evaluate", runs["script"], "--json").out)
    assert score["return"] == results["script"]["final_return"]


def test_a_source_method_need_not_run_on_a_target_and_its_options_count_in_every_key(write):
    write(SCRIPT, "lab.py")

    def keys(options):
        study = STUDY.replace("x2}", "x2}, methods: [zero-shot, warm-start]")
        runs = expand(load_study(write(study.replace('Script"', f'Script"{options}')))[0])
        return {run.method: run.key for run in runs}

    assert keys("").keys() == {"source", "zero-shot", "warm-start"}
    assert not keys("").items() & keys(", rate: 2").items()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("method: script", "method: scrip", "line 3: transfer.tasks.t.source_method: unknown"),
        ("method: script", "method: warm-start", "needs a source policy"),
        ("lab:Script", "lab:Warm", "needs a source policy"),
        ('Script"', 'Script", rate: {sweep: [1, 2]}', "has several settings"),
        ('Script"', 'Script", history: 2', "Give this task the same `history`"),
        ("x2}", 'x2}, source_policy: "lab:Warm"', "also has a `source_method`"),
    ],
)
def test_a_source_method_that_cannot_work_is_refused(write, command, old, new, message):
    write(SCRIPT, "lab.py")
    done = command("check", write(STUDY.replace(old, new)))
    assert (done.status, message in done.err) == (2, True), done.err
