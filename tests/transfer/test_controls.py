"""A small version of each positive control, on real runs. Broken on purpose, each method fails."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from carryover.analysis.controls import transfer_controls
from carryover.analysis.runs import Run
from carryover.envs.parameters import Parameters
from carryover.methods import atl, calibrate, darc
from carryover.runs.global_rng import seed_globals
from carryover.runs.keys import expand
from carryover.study.load import load_study
from carryover.transfer.experiment import Experiment

CART = Path(__file__).parents[2] / "params/two-motors.xml"
POLE = """
seeds: [1000, 1001, 1002, 1003]
transfer:
  source_steps: 12k
  target_steps: 1536
  ppo: {environments: 8, rollout_steps: 16, minibatch: 128, epochs: 4, hidden: [16], learning_rate: 0.01}
  evaluation: {points: 3, episodes: 3}
  tasks:
    pole: {robot: InvertedPendulum-v5, kwargs: {max_episode_steps: 60}, shift: {%s}}
  methods: {%s}
"""
JET = """
seeds: [1000, 1001, 1002]
transfer:
  target_steps: 1024
  ppo: {gamma: 0.5, environments: 8, minibatch: 128, epochs: 4, hidden: [16], learning_rate: 0.01}
  evaluation: {points: 1, episodes: 1}
  tasks:
    cart:
      robot: Swimmer-v5
      xml_file: cart.xml
      kwargs: {ctrl_cost_weight: 1, max_episode_steps: 30}
      shift: {gear: {jet: 0}}
  methods:
    darc: {simulator_steps: 4096, weight: 1}
    source-only: {kind: darc, simulator_steps: 4096, weight: 0}
"""
_FINISHED = {}


def train(run, teacher):
    seed_globals(run.spec.seed)
    rows = []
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
    """Whether `method` passes, and its runs. Its rivals are never broken, and all share a source."""

    def control(text, method, spoil=lambda teacher: teacher):
        write(CART.read_bytes(), "cart.xml")
        study = load_study(write(text))[0]
        runs = expand(study)
        teacher = shared(runs[0]).method.policy() if runs[0].method == "source" else None
        groups, progress, own = {}, [], []
        for run in (run for run in runs if run.method != "source"):
            done = train(run, spoil(teacher)) if run.method == method else shared(run, teacher)
            steps, returns, on_grid = pd.DataFrame(done.curve.rows()).to_numpy().T
            row = {"random_return": cache(done.result)()["random_return"]}
            groups.setdefault((run.task, run.method), []).append(
                Run(row, steps, returns, on_grid == 1)
            )
            labels = {"task": run.task, "method": run.method, "seed": run.spec.seed}
            progress += [labels | row for row in done.rows]
            own += [done] * (run.method == method)
        found = transfer_controls(study.transfer, groups, {"progress": pd.DataFrame(progress)})
        (row,) = (row for row in found if row.method == method)
        print(method, row.evidence)
        return row.outcome, own

    return control


def flipped(teacher):
    *hidden, (weight, bias) = teacher.layers
    return replace(teacher, layers=[*hidden, (-weight, -bias)])


def shuffled(teacher):
    """It answers for another robot's state."""
    return lambda seen: teacher(np.roll(seen, 1, axis=-2))


SOURCE_USERS = {
    "zero-shot": "",
    "warm-start": "",
    "residual": "",
    "kickstarting": "{weight: 1, until: 1}",
    "jump-start": "{guide_steps: 10, until: 1}",
    "atl": "{beta_horizon: 8}",
}


@pytest.mark.parametrize("kind", SOURCE_USERS)
def test_a_good_teacher_beats_scratch_and_a_flipped_one_does_not(control, kind):
    study = POLE % ("", f"scratch: , {kind}: {SOURCE_USERS[kind]}")
    assert control(study, kind)[0] == "passed"
    assert control(study, kind, flipped)[0] == "failed"


def test_atl_fails_with_a_shuffled_teacher_or_a_flipped_mix(control, monkeypatch):
    study = POLE % ("", f"scratch: , atl: {SOURCE_USERS['atl']}")
    assert control(study, "atl", shuffled)[0] == "failed"
    monkeypatch.setattr(atl, "mix", lambda own, intrinsic, beta, _: (1 - beta) * own - beta * intrinsic)
    assert control(study, "atl")[0] == "failed"


def test_scratch_ties_with_itself_on_other_seeds(control):
    study = POLE % ("", "scratch: , again: {kind: scratch, seed_offset: 1}")
    outcome, runs = control(study, "again")
    assert outcome == "passed"
    plain = control(study.replace("[1000, ", "["), "again")[1]
    assert runs[0].curve.returns != runs[1].curve.returns == plain[0].curve.returns


def test_darc_leaves_the_dead_jet_alone_unless_its_correction_is_flipped(control, monkeypatch):
    """In the source, throttle u pays 2u - u², which is best at 1. On the target it pays -u²."""
    outcome, runs = control(JET, "darc")
    assert outcome == "passed"
    naive = [done for done in _FINISHED.values() if isinstance(done.method, darc.DARC)]
    jets = [[done.method.policy()(np.array([0.5, 0]))[1] for done in each] for each in (runs, naive)]
    assert max(jets[0]) < 0.5 < 0.8 < min(jets[1])
    correction = darc.DomainClassifiers.correction
    monkeypatch.setattr(darc.DomainClassifiers, "correction", lambda *given: -correction(*given))
    assert control(JET, "darc")[0] == "failed"


def test_randomisation_beats_zero_shot_unless_it_draws_the_wrong_robots(control, monkeypatch):
    own = "domain-randomisation: {simulator_steps: 6k, spread: 10, target_steps: 8}"
    study = POLE % ("total_mass: x8", f"zero-shot: , {own}")
    assert control(study, "domain-randomisation")[0] == "passed"
    draw = Parameters.draw
    monkeypatch.setattr(Parameters, "draw", lambda *given: -abs(draw(*given)))
    assert control(study, "domain-randomisation")[0] == "failed"


def test_calibrate_recovers_the_mass_unless_it_fits_shuffled_steps(control, monkeypatch):
    own = "calibrate: {simulator_steps: 8k, probe_steps: 32, rounds: 1}"
    study = POLE % ("total_mass: x8", f"zero-shot: , {own}")
    assert control(study, "calibrate")[0] == "passed"
    observed = calibrate.Calibration._observed

    def mismatched(*given):
        data = observed(*given)
        return data._replace(actions=np.roll(data.actions, 1, axis=0))

    monkeypatch.setattr(calibrate.Calibration, "_observed", mismatched)
    assert control(study, "calibrate")[0] == "failed"
