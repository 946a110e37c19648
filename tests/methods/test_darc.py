"""Which learner trains `darc`, and ODRL's classifiers."""

import numpy as np
import pytest
import torch

from carryover.errors import InputError
from carryover.learners.off_policy.learner import ReplayBuffer
from carryover.learners.protocol import Batch
from carryover.methods.darc import ODRLClassifiers
from carryover.staleness.revisions import expand
from carryover.study.load import load_study
from carryover.study.study import Study
from carryover.workflow.checks.study import check_study
from carryover.workflow.plan import WORKFLOW, make_plan

STUDY = """
seeds: 1
transfer:
  %s
  tasks:
    open: {kind: fat-cheetah, ppo: {epochs: 2}}
    chosen: {kind: fat-cheetah, learner: ppo}
  methods:
    darc: {%s}
    scratch:
"""


@pytest.mark.parametrize(
    ("shared", "own", "learners"),
    [
        ("", "", ("sac", "ppo")),
        ("learner: ppo", "", ("ppo", "ppo")),
        ("", "learner: ppo", ("ppo", "ppo")),
        ("", "ppo: {epochs: 3}", ("ppo", "ppo")),
        ("", "learner: sac", ("sac", "sac")),
    ],
)
def test_sac_trains_it_unless_the_study_chooses(write, shared, own, learners):
    study = load_study(write(STUDY % (shared, own)))[0]
    for each in (study, Study.model_validate_json(study.model_dump_json())):
        found = {(run.task, run.method): run.spec.learner for run in expand(each)}
        assert (found.pop(("open", "darc")), found.pop(("chosen", "darc"))) == learners
        assert set(found.values()) == {"ppo"}


def test_odrls_classifiers_are_refused_on_ppo(write):
    with pytest.raises(InputError, match="replay buffers, and PPO has none"):
        check_study(make_plan(write(STUDY % ("", "classifiers: odrl"))))


def test_odrls_correction_is_the_log_ratio_of_known_dynamics():
    rng, buffers = np.random.default_rng(0), [ReplayBuffer(8000, 1, 1) for _ in "ab"]

    def batch(states, following):
        zeros = np.zeros(len(states))
        columns = states[:, None], zeros[:, None], zeros, following[:, None], zeros
        return Batch(*(column.astype(np.float32) for column in columns))

    # s' - s is N(0, 1) in the source and N(1, 1) in the target; the target's states differ too.
    for shift, buffer in enumerate(buffers):
        states = rng.normal(shift, 1, 8000)
        buffer.add(batch(states, states + rng.normal(shift, 1, 8000)))
    torch.manual_seed(0)
    classifiers = ODRLClassifiers(1, 1, 0.0, rng, *buffers)
    for _ in range(150):
        classifiers.train()
    states, changes = np.repeat([0.0, 1.0], 3), np.tile([-0.5, 0.5, 1.5], 2)
    found = classifiers.correction(batch(states, states + changes))
    np.testing.assert_allclose(found, changes - 0.5, atol=0.3)
    assert classifiers.correction(batch(np.zeros(1), np.full(1, -3.0))) < -2


@pytest.mark.parametrize("path", ["params/odrl.yaml", "examples/odrl-slice.yaml"])
def test_the_odrl_studies_train_odrls_classifiers(trained, path):
    methods = load_study(WORKFLOW / path)[0].transfer.methods
    written = methods["darc"].settings.written | {"simulator_steps": 128, "warmup": 0}
    run = trained("darc", sac={}, steps=64, **written)
    classifiers = run.method.classifiers
    shapes = [tuple(each.shape) for each in classifiers.networks.parameters() if each.ndim == 2]
    assert shapes == [(256, 25), (256, 256), (1, 256), (256, 14), (256, 256), (1, 256)]
    assert classifiers.optimiser.defaults["lr"] == 3e-4 and classifiers.optimiser.state
    assert (len(run.method.in_source.buffer), len(run.method.learner.buffer)) == (128, 64)
    assert run.rows[-1]["reward_correction"] != 0
