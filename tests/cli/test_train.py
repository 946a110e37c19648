"""Single runs in the foreground: users' robots, policies and methods, and using what was stored."""

import json
import re
import shutil
from pathlib import Path

import gymnasium
import numpy as np
import pandas as pd
import pytest

import carryover
from carryover.transfer.evaluation import episode_seeds

EXAMPLES = Path(__file__).parents[2] / "examples"
STUDY = """
seeds: 1
transfer:
  source_steps: 256
  target_steps: 128
  ppo: {environments: 4}
  evaluation: {points: 2, episodes: 2}
  tasks:
    t: {robot: Hopper-v5, shift: {gravity: -5}}
  methods:
    m: {kind: warm-start}
"""


@pytest.fixture
def train(command):
    def train(study, task="t", method="m", *more):
        done = command("train", study, "--task", task, "--method", method, *more)
        assert done.status == 0, done.err
        return Path(done.out.strip())

    return train


def recorded(folder):
    return json.loads((folder / "result.json").read_text())


def test_a_stored_policy_scores_what_its_run_recorded(write, train, command):
    folder = train(write(STUDY))
    shutil.copytree(folder, "shared")
    score = json.loads(command("evaluate", "shared", "--json").out)
    assert score["return"] == recorded(folder)["final_return"]

    policy, env = carryover.load_policy("shared"), carryover.make_env("Hopper-v5", {"gravity": -5})
    for seed, expected in zip(episode_seeds(0, 10), score["returns"], strict=True):
        (observation, _), total, ended = env.reset(seed=seed), 0.0, False
        while not ended:
            observation, reward, *endings, _ = env.step(policy(observation))
            total, ended = total + reward, any(endings)
        assert total == pytest.approx(expected, rel=1e-3)

    other = command("evaluate", "shared", "--task", "grippy-hopper", "--episodes", 3, "--json")
    assert json.loads(other.out)["episodes"] == 3
    assert json.loads(other.out)["returns"][0] != score["returns"][0]
    assert "does not fit" in command("evaluate", "shared", "--task", "fat-cheetah").err

    Path("shared/policy.safetensors").write_bytes(b"cut short")
    refused = command("evaluate", "shared")
    assert refused.status == 2
    assert "policy.safetensors is damaged" in refused.err


def test_progress_has_a_row_for_each_update(write, train):
    folder = train(write(STUDY.replace("environments: 4", "environments: 1")))
    progress = pd.read_csv(folder / "progress.csv")
    assert progress["steps"].tolist() == [64, 128]
    assert progress[["kl", "entropy", "value_loss", "episode_length"]].notna().any().all()


def test_a_run_folder_or_a_function_can_be_the_source_policy(write, train, command):
    source = train(write(STUDY), "t", "source")
    given = STUDY.replace(" t: {", f" t: {{source_policy: {source}, ")
    weights = [
        (train(write(text, name)) / "policy.safetensors").read_bytes()
        for text, name in ((STUDY, "study.yaml"), (given, "given.yaml"))
    ]
    assert weights[0] == weights[1]
    assert not Path("results/given/runs/Hopper-v5").exists()
    wrong = command("check", write(given.replace("robot: Hopper", "robot: Walker2d")))
    assert (wrong.status, "shape is 11 in and 3 out" in wrong.err) == (2, True)

    write("def lean(seen):\n    return [seen[1], 0.5, 0]\n", "lab.py")
    function = STUDY.replace(" t: {", " t: {source_policy: 'lab:lean', ")
    for kind in ("zero-shot", "atl", "kickstarting", "jump-start", "residual"):
        folder = train(write(function.replace("warm-start", kind)))
        assert recorded(folder)["target_steps"] == (0 if kind == "zero-shot" else 128)
    with pytest.raises(carryover.InputError, match="holds no policy"):
        carryover.load_policy(folder)


def test_a_users_model_file_travels_with_the_run(write, train, command):
    hopper = Path(gymnasium.__file__).parent / "envs/mujoco/assets/hopper.xml"
    model = write(hopper.read_text().replace('gear="200.0"', 'gear="20"'), "weak.xml")
    folder = train(write(STUDY.replace(" t: {", " t: {xml_file: weak.xml, ")))
    assert recorded(folder)["final_return"] != recorded(train(write(STUDY)))["final_return"]
    model.unlink()
    score = json.loads(command("evaluate", folder, "--json").out)
    assert score["return"] == recorded(folder)["final_return"]


def test_a_users_registered_robot_is_not_imported_by_a_stored_run(write, train, command):
    write(
        """
        import gymnasium
        gymnasium.register(
            "Stick-v0",
            "gymnasium.envs.mujoco.inverted_pendulum_v5:InvertedPendulumEnv",
            max_episode_steps=7,
        )
        """,
        "lab.py",
    )
    study = write(STUDY.replace("Hopper-v5", "'lab:Stick-v0'").replace("warm-start", "atl"))
    folder = train(study)
    assert 0 < recorded(folder)["final_return"] <= 7
    assert "needs the code lab:Stick-v0" in command("evaluate", folder).err
    assert command("evaluate", folder, "--study", study).status == 0
    (source,) = Path(folder).parents[2].glob("Stick-v0/source/seed*")
    for task in ((), ("--task", "Stick-v0")):
        score = json.loads(command("evaluate", source, "--study", study, "--json", *task).out)
        assert score["return"] == recorded(source)["final_return"]
    del gymnasium.registry["Stick-v0"]


def test_robots_past_their_budget_fail_and_name_the_count(write, command):
    write(
        """
        import carryover
        class Greedy(carryover.Method):
            def learn(self):
                robot = self.context.target.robots(1, self.context.rng("robot"))
                while True:
                    robot.step(self.context.low[None])
        """,
        "lab.py",
    )
    study = write(STUDY.replace("warm-start", "'lab:Greedy'"))
    done = command("train", study, "--task", "t", "--method", "m")
    assert done.status == 1
    assert "129 target steps, and its budget is 128" in done.err
    assert "Did you mean 'm'" in command("train", study, "--task", "t", "--method", "mm").err


@pytest.mark.parametrize(
    ("name", "task", "method", "column"),
    [
        ("stay-close", "heavy", "stay-close", "gap"),
        ("weights", "heavy", "ewc", "entropy"),
        ("weak-ant", "weak-ant", "atl", "beta"),
        ("three-shifts", "weak", "l2-to-source@strength=1", "entropy"),
    ],
)
def test_the_examples_run_on_a_tiny_budget(write, train, name, task, method, column):
    shutil.copytree(EXAMPLES, "examples")
    text = re.sub(r"_steps: \d+[kM]", "_steps: 128", (EXAMPLES / f"{name}.yaml").read_text())
    text = re.sub(r"evaluation: .*", "evaluation: {points: 1, episodes: 1}", text)
    folder = train(write(text, f"examples/{name}.yaml"), task, method)
    assert recorded(folder)["target_steps"] == 128
    assert np.isfinite(pd.read_csv(folder / "progress.csv")[column]).all()
    policy = carryover.load_policy(folder)
    assert policy(np.zeros(policy.widths[0])).shape == policy.low.shape


def test_both_model_files_of_a_task_travel_with_the_run(write, train, command):
    hopper = (Path(gymnasium.__file__).parent / "envs/mujoco/assets/hopper.xml").read_text()
    models = [write(hopper.replace('"200.0"', f'"{gear}"'), f"{gear}.xml") for gear in (150, 50)]
    task = "xml_file: 150.xml, target: {xml_file: 50.xml}"
    folder = train(write(STUDY.replace("shift: {gravity: -5}", task)))
    for model in models:
        model.unlink()
    score = json.loads(command("evaluate", folder, "--json").out)
    assert score["return"] == recorded(folder)["final_return"]


@pytest.mark.parametrize("kind", ["atl", "calibrate", "domain-randomisation"])
def test_check_refuses_a_method_that_needs_mujoco_on_a_task_without_it(write, command, kind):
    task = "Pendulum-v1, target: {kwargs: {g: 1.6}}"
    study = STUDY.replace("Hopper-v5, shift: {gravity: -5}", task)
    assert command("check", write(study)).status == 0
    done = command("check", write(study.replace("warm-start", kind)))
    assert done.status == 2
    assert "'m' cannot run on the task 't': Pendulum-v1 is not a MuJoCo environment" in done.err


def test_a_method_need_not_suit_the_tasks_that_leave_it_out(write, command):
    other = "    p: {robot: Pendulum-v1, target: {kwargs: {g: 1.6}}, methods: [m]}\n  methods:"
    study = write(STUDY.replace("  methods:", other) + "    atl:\n")
    assert "5 of 5 runs" in command("run", study, "--dry-run", "--only", "seed0").out
