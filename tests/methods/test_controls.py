"""A small version of each positive control, on real runs. Broken on purpose, each method fails."""

import copy
from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from carryover.analysis.controls import transfer_controls
from carryover.analysis.runs import RunCurve
from carryover.determinism.global_rng import seed_globals
from carryover.learners.ppo.agent import Agent
from carryover.learners.ppo.settings import PPO
from carryover.methods import calibrate, darc, par
from carryover.shifts.randomising import Parameters
from carryover.staleness.revisions import expand
from carryover.study.load import load_study
from carryover.transfer.experiment import Experiment

CART = Path(__file__).parents[2] / "params/two-motors.xml"
SMALL = """
seeds: %s
transfer:
  target_steps: 1024
  ppo: {gamma: %s, environments: 4, rollout_steps: 32, epochs: 6, hidden: [16], learning_rate: 0.01}
  sac: {gamma: 0.3, environments: 4, warmup_steps: 100, hidden: [16], critic_hidden: [32],
        learning_rate: 0.003, actor_delay: 1, initial_temperature: 0.1}
  evaluation: {points: 2, episodes: 1}
  tasks: {task: {%s}}
  methods: {%s}
"""
FAR_GOAL = """
import gymnasium
from gymnasium.envs.mujoco.swimmer_v5 import SwimmerEnv

class FarGoal(SwimmerEnv):
    "Only being 3 m down the track pays, and random actions never get that far."

    def _get_rew(self, x_velocity, action):
        return float(self.data.qpos[0] > 3), {}

if "FarGoal-v0" not in gymnasium.registry:
    gymnasium.register("FarGoal-v0", FarGoal, max_episode_steps=24)
"""
TRACK = 'robot: "far:FarGoal-v0", xml_file: cart.xml, source: {gear: {jet: x-1}}, shift: {}'
JET = (
    "robot: Swimmer-v5, xml_file: cart.xml, kwargs: {ctrl_cost_weight: 1, max_episode_steps: 30}, "
    "shift: {gear: {jet: 0}}"
)
POLE = (
    "robot: InvertedPendulum-v5, kwargs: {max_episode_steps: 60}, shift: {total_mass: x%s}, "
    "evaluation: {episodes: 6}"
)
_FINISHED = {}


def train(run, teacher):
    seed_globals(run.spec.seed)
    rows = []
    seed_globals(run.spec.seed)
    experiment = Experiment(run.spec, teacher, rows.append)
    experiment.run()
    experiment.rows = rows
    return experiment


def shared(run, teacher=None):
    if run.key not in _FINISHED:
        _FINISHED[run.key] = train(run, teacher)
    return _FINISHED[run.key]


@pytest.fixture
def control(write):
    """The outcome of the last method's control, and each method's runs. Rivals are never broken."""
    write(CART.read_bytes(), "cart.xml"), write(FAR_GOAL, "far.py")

    def control(task, methods, teacher=None, gamma=0.9, seeds=3):
        listed = ", ".join(f"{label}: {settings}" for label, settings in methods.items())
        text = SMALL % ([*range(1000, 1000 + seeds)], gamma, task, listed)
        study, tested = load_study(write(text))[0], [*methods][-1]
        groups, finished, progress = defaultdict(list), defaultdict(list), []
        for run in (run for run in expand(study) if run.method != "source"):
            done = (train if run.method == tested else shared)(run, teacher)
            steps, returns, on_grid = pd.DataFrame(done.curve.rows()).to_numpy().T
            groups["task", run.method].append(RunCurve(done.result(), steps, returns, on_grid == 1))
            labels = {"task": "task", "method": run.method, "seed": run.spec.seed}
            progress += [labels | row for row in done.rows]
            finished[run.method].append(done)
        found = transfer_controls(study, groups, {"progress": pd.DataFrame(progress)})
        (row,) = (row for row in found if row.method == tested)
        return row.outcome, finished

    return control


def driver(throttles):
    """A network that always gives the wheel and the jet these throttles."""
    high = np.ones(2)
    agent = Agent(2, -high, high, PPO(hidden=(16,)), np.random.default_rng(0))
    agent.zero_actions()
    agent.actor.layers[-1].bias[:] = throttles
    return agent.policy()


def balancer(seen):
    """Just strong enough for the unshifted pole."""
    return seen @ np.array([[0], [2.2], [0], [0.3]])


SOURCE_USERS = dict.fromkeys(("zero-shot", "warm-start", "residual"), 1024)
# These teach the agent by degrees, which takes longer.
SOURCE_USERS |= dict.fromkeys(("kickstarting", "jump-start", "atl"), 2048)


@pytest.mark.parametrize("kind", SOURCE_USERS)
def test_a_method_beats_scratch_unless_its_teachers_motors_are_shuffled(control, kind):
    methods, task = {"scratch": "", kind: ""}, f"{TRACK}, target_steps: {SOURCE_USERS[kind]}"
    assert control(task, methods, driver([1, -1]), seeds=5)[0] == "passed"
    assert control(task, methods, driver([-1, 1]), seeds=5)[0] == "failed"


@pytest.mark.parametrize(("reading", "outcome"), [("consistent", "passed"), ("printed", "failed")])
def test_atl_as_printed_fails_because_it_pays_for_deviating(control, reading, outcome):
    own = f"{{beta_rate: 0, intrinsic: consistent, mix: {reading}, source_action: deterministic}}"
    task, methods = f"{TRACK}, target_steps: 2048", {"scratch": "", "atl-printed": own}
    assert control(task, methods, driver([1, -1]))[0] == outcome


def test_scratch_ties_with_itself_on_other_seeds(control):
    outcome, runs = control(POLE % 1, {"scratch": "", "again": "{kind: scratch, seed_offset: 1}"})
    assert outcome == "passed"
    plain, again = ([done.rows for done in runs[label]] for label in ("scratch", "again"))
    assert plain[0] != again[0] == plain[1]


def test_darc_leaves_the_dead_jet_alone_unless_its_correction_is_flipped(control, monkeypatch):
    """In the source, the throttle u pays about 2u - u². On the target it pays -u²."""
    settings = "{kind: darc, learner: ppo, simulator_steps: 2560, weight: %s}"
    methods = {"source-only": settings % 0, "darc": settings % 1}
    outcome, runs = control(JET, methods, gamma=0.5)
    assert outcome == "passed"
    naive, wary = ([run.method.policy()(np.array([0.5, 0]))[1] for run in runs[m]] for m in methods)
    assert max(wary) < 0.4 < 0.6 < min(naive)
    correction = darc.DomainClassifiers.correction
    monkeypatch.setattr(darc.DomainClassifiers, "correction", lambda *given: -correction(*given))
    assert control(JET, methods, gamma=0.5)[0] == "failed"


@pytest.mark.parametrize(
    ("kind", "own", "owner", "term"),
    [
        ("darc", "weight: 1", darc.DomainClassifiers, "correction"),
        (
            "par",
            "weight: 3, encoder_width: 16, encoder_every: 3, encoder_rate: 3e-3",
            par.Encoders,
            "penalty",
        ),
    ],
    ids=["darc", "par"],
)
def test_on_sac_the_dead_jet_is_left_alone_unless_the_term_is_flipped(
    control, monkeypatch, kind, own, owner, term
):
    task = JET + ", learner: sac, target_steps: 400"
    methods = {
        "source-only": "{kind: darc, simulator_steps: 1200, weight: 0, warmup: 1}",
        kind: f"{{simulator_steps: 1200, {own}}}",
    }
    outcome, runs = control(task, methods)
    naive, wary = ([run.method.policy()(np.array([0.5, 0]))[1] for run in runs[m]] for m in methods)
    assert outcome == "passed"
    assert max(wary) < 0.3 < min(naive)
    right = getattr(owner, term)
    monkeypatch.setattr(owner, term, lambda *given: -right(*given))
    assert control(task, methods)[0] == "failed"


def test_randomisation_beats_zero_shot_unless_its_motors_are_flipped(control, monkeypatch):
    assert control(POLE % 1, {"zero-shot": ""}, balancer)[1]["zero-shot"][0].curve.returns[0] == 60
    own = "{simulator_steps: 4k, spread: 3, target_steps: 4}"
    methods = {"zero-shot": "", "domain-randomisation": own}
    assert control(POLE % 2.5, methods, balancer)[0] == "passed"
    apply = Parameters.apply

    def backwards(self, vector, model):
        apply(self, vector, model)
        model.actuator_gear *= -1

    monkeypatch.setattr(Parameters, "apply", backwards)
    assert control(POLE % 2.5, methods, balancer)[0] == "failed"


def test_calibrate_recovers_the_mass_unless_it_fits_shuffled_steps(control, monkeypatch):
    own = "{simulator_steps: 6k, probe_steps: 32, rounds: 1, start: random}"
    methods = {"zero-shot": "", "calibrate": own}
    outcome, runs = control(POLE % 5, methods, balancer)
    assert outcome == "passed"
    for method in (run.method for run in runs["calibrate"]):
        source = method.context.source.model
        method.fitted.vary(fitted := copy.copy(source), np.random.default_rng(0))
        # Only this ratio shows in the motion.
        found = [model.body_mass.sum() / model.actuator_gear[0, 0] for model in (fitted, source)]
        assert found[0] / found[1] == pytest.approx(5, rel=0.05)
    probe = calibrate.Calibration._probe

    def shuffled(*arguments):
        steps = probe(*arguments)
        return steps._replace(actions=np.roll(steps.actions, 1, axis=1))

    monkeypatch.setattr(calibrate.Calibration, "_probe", shuffled)
    assert control(POLE % 5, methods, balancer)[0] == "failed"
