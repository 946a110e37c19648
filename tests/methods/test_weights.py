"""A method can read the weights, edit them, and add a loss on them, with every learner."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from fixtures.experiments import SMALL_SAC, make_spec, with_method

import carryover
from carryover.errors import RunError
from carryover.learners.td3.settings import TD3
from carryover.transfer.evaluation import Evaluator
from carryover.transfer.experiment import Experiment

EXAMPLES = Path(__file__).parents[2] / "examples"
SPECS = {
    "ppo": make_spec(ppo={"learning_rate": 3e-3, "epochs": 8}),
    "sac": make_spec(sac={}, steps=256),
    "td3": make_spec(steps=256).model_copy(update={"learner": "td3", "td3": TD3(**SMALL_SAC)}),
}


@pytest.fixture(scope="module", params=SPECS)
def learner(request):
    """A run's settings, and a source policy that this learner has trained."""
    (source := Experiment(SPECS[request.param], None, lambda _: None)).run()
    return SPECS[request.param], source.method.policy()


def test_the_actors_names_are_those_of_the_stored_policy(learner):
    method = with_method(learner[0], carryover.Method, learner[1]).method
    stored = {n: a for n, a in learner[1].to_arrays().items() if n.startswith("actor.")}
    source = method.context.source_weights
    assert {name for name in source if name.startswith("actor")} == stored.keys()
    assert all(np.array_equal(source[name], stored[name]) for name in stored)
    method.load_source()
    assert list(method.agent.weights) == list(source)
    assert all(np.array_equal(method.agent.weights[name], source[name]) for name in source)
    with pytest.raises(ValueError, match="read-only"):
        source["actor.0.bias"][0] = 1


def test_a_zeroed_last_layer_has_the_return_of_zero_actions(learner):
    class Zeroed(carryover.Method):
        def start(self):
            self.load_source()
            self.agent.weights["actor.2.weight"] *= 0
            self.agent.weights["actor.2.bias"] = 0

    spec, source = learner
    (run := with_method(spec, Zeroed, source)).run()
    still = Evaluator(spec.target, spec.seed, 1).score(lambda seen: np.zeros((1, 3)), 0)
    assert run.curve.returns[0] == still.returns.mean() != run.curve.returns[-1]


def test_an_edit_in_start_reaches_the_target_networks_and_the_first_actions():
    class Level(carryover.Method):
        def start(self):
            for name in self.agent.weights:
                self.agent.weights[name] = 3 if name == "actor.2.bias" else 0

    agent = with_method(SPECS["td3"], Level, None).method.agent
    assert not agent.target_critics.flat.any() and agent.target_actor.flat.sum() == 9
    assert agent.sample(np.zeros((500, 11)), np.random.default_rng(0))[0].mean() > 0.9


def test_a_large_weight_loss_holds_the_arrays_that_it_names_and_no_others(learner):
    def moved(held):
        class Anchored(carryover.Method):
            def start(self):
                self.load_source()

            def weight_loss(self, weights):
                source = self.context.source_weights
                gaps = (weights[n] - torch.tensor(source[n]) for n in source if n.startswith(held))
                return 1e6 * sum(gap.square().sum() for gap in gaps)

        (run := with_method(learner[0], Anchored, learner[1])).run()
        now, source = run.method.agent.weights, run.method.context.source_weights
        return {name: float(abs(now[name] - source[name]).mean()) for name in source}

    free, held, critics = moved(()), moved(""), moved("critic")
    for name in (name for name in free if name.endswith("weight") or name == "log_std"):
        assert held[name] < free[name] / 4, name
        if not name.startswith("critic") and learner[0].learner != "ppo":
            assert critics[name] > 4 * held[name], name


def test_a_weight_loss_trains_the_methods_parameters_and_each_array_to_its_own_minimum(learner):
    class Level(carryover.Method):
        def start(self):
            self.level = torch.zeros(1, requires_grad=True)
            self.goals = {
                name: torch.tensor(array) + 0.02 * torch.linspace(-1, 1, array.shape[-1])
                for name, array in self.agent.weights.items()
            }

        def parameters(self):
            return [self.level]

        def weight_loss(self, weights):
            gaps = sum((weights[name] - goal).square().sum() for name, goal in self.goals.items())
            return 1e6 * gaps + (self.level - 0.02).square().sum()

    (run := with_method(learner[0], Level, None)).run()
    assert run.method.level.item() == pytest.approx(0.02, abs=0.008)
    for name, array in run.method.agent.weights.items():
        assert array == pytest.approx(run.method.goals[name].numpy(), abs=0.008), name


def test_a_weight_loss_that_torch_cannot_follow_is_refused():
    class Detached(carryover.Method):
        def weight_loss(self, weights):
            return weights["actor.0.weight"].square().sum().item()

    with pytest.raises(RunError, match="must return one number, computed with torch"):
        with_method(SPECS["ppo"], Detached, None).run()


def test_the_examples_follow_their_papers(source_policy, tmp_path):
    folders = SimpleNamespace(folder=tmp_path, source_folder=tmp_path)

    def example(file, name, **options):
        kind = runpy.run_path(str(EXAMPLES / file))[name]
        return with_method(SPECS["ppo"], kind, source_policy, folders, **options).method

    (first, _), *_, (last, _) = source_policy.layers
    new = with_method(SPECS["ppo"], carryover.Method, None).method.agent.weights["actor.0.weight"]
    mixed = example("shrink_and_perturb.py", "ShrinkAndPerturb", shrink=0.5, perturb=0.1)
    assert mixed.agent.weights["actor.0.weight"] == pytest.approx(first / 2 + new / 10, abs=1e-6)

    pulled = example("l2_to_source.py", "L2ToSource", strength=4)
    weights = {name: torch.tensor(array) for name, array in pulled.agent.weights.items()}
    weights["actor.2.weight"] += 1
    assert pulled.weight_loss(weights).item() == pytest.approx(2 * last.size)

    # A Gaussian of unit noise has the information 1 about its mean.
    torch.manual_seed(0)
    ewc = example("ewc.py", "EWC", samples=300)
    assert ewc.fisher["actor.2.bias"].numpy() == pytest.approx(1, abs=0.25)
    assert ewc.weight_loss(weights).item() == pytest.approx(
        0.05 * ewc.fisher["actor.2.weight"].sum().item(), rel=1e-4
    )
    after_two_shifts = example("ewc.py", "EWC", samples=300).fisher["actor.2.bias"]
    assert after_two_shifts.numpy() == pytest.approx(2, abs=0.35)
