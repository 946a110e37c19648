import pytest

from carryover.determinism.global_rng import seed_globals
from carryover.learners.ppo.settings import PPO
from carryover.learners.sac.settings import SAC
from carryover.shifts.settings import Robot, Shift
from carryover.study.methods import settings_of
from carryover.study.transfer import Evaluation, TransferRun
from carryover.transfer.experiment import Experiment

SMALL_PPO = {"environments": 4, "rollout_steps": 32, "epochs": 2, "minibatch": 64}
SMALL_SAC = {"hidden": [16, 16], "critic_hidden": [16, 16], "minibatch": 32, "warmup_steps": 64}


def make_spec(
    kind="scratch", robot="Hopper-v5", shift=None, steps=512, ppo=None, points=1, sac=None, **own
):
    learning = {"ppo": PPO(**SMALL_PPO | (ppo or {}))}
    if sac is not None:
        learning = {"learner": "sac", "sac": SAC(**SMALL_SAC | sac)}
    source = Robot(name=robot)
    return TransferRun(
        seed=3,
        source=source,
        target=source.shifted(Shift(**(shift or {}))),
        steps=steps,
        **learning,
        evaluation=Evaluation(points=points, episodes=1),
        method=settings_of(kind)(**own),
    )


@pytest.fixture(scope="session")
def spec():
    return make_spec


@pytest.fixture(scope="session")
def source_policy():
    """A hopper that has learnt a little, so that its actions are far from a new agent's."""
    experiment = Experiment(
        make_spec(steps=2048, ppo={"learning_rate": 5e-3}), None, lambda _: None
    )
    experiment.run()
    return experiment.method.policy()


@pytest.fixture
def experiment(source_policy):
    """Build a small run; `.rows` gathers what it logs."""

    def build(*arguments, policy=source_policy, **settings):
        rows = []
        seed_globals(3)
        made = Experiment(make_spec(*arguments, **settings), policy, rows.append)
        made.rows = rows
        return made

    return build


@pytest.fixture
def trained(experiment):
    def train(*arguments, **settings):
        made = experiment(*arguments, **settings)
        made.run()
        return made

    return train
