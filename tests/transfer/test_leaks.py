"""Methods learn of the target through its answers to steps, and in no other way."""

import json
from operator import attrgetter
from types import SimpleNamespace

import numpy as np
import pytest

from carryover.hashing import digest
from carryover.methods.base import worlds
from carryover.methods.calibrate import Calibration
from carryover.transfer import experiment
from carryover.transfer import training as transfer

SHIFT = {"total_mass": {"uniform": ["x1.2", "x1.3"]}, "observation_noise": 1e-4}
FAMILY = {"total_mass": {"uniform": ["x1", "x2"]}}
PROBING = {"simulator_steps": 3000, "probe_steps": 32, "rounds": 1, "tolerance": 0.5}
CASES = {
    "calibrate": PROBING | {"earlier_robots": 2, "earlier_steps": 16, "family": FAMILY},
    "rma": {"simulator_steps": 1024, "ranges": FAMILY, "estimator_width": 4},
    "domain-randomisation": {"simulator_steps": 256, "ranges": FAMILY},
    "darc": {"simulator_steps": 512, "warmup": 0},
}


class Recorder:
    """Real robots, whose noisy readings and answers go on a tape."""

    saved = ()

    def __init__(self, robots, tape):
        self._robots, self._tape, self.count = robots, tape, robots.count

    def __getattr__(self, name):
        value = getattr(self._robots, name)
        if name not in ("step", "restart", "stagger"):
            self._tape.append((name, value.copy() if name in ("observations", "ages") else None))
            return value

        def call(*given):
            self._tape.append((name, (given, answer := value(*given))))
            return answer

        return call


class BlackBox:
    """The tape played back. No model, shift or true state lies behind it."""

    saved = ()

    def __init__(self, count, meter, tape):
        self._meter, self._tape, self.count = meter, tape, count

    def __getattr__(self, name):
        if name == "state_dict":
            raise AttributeError(name)  # A checkpoint asks every object for it.
        recorded, content = self._tape.pop(0)
        assert name == recorded and content is not None, f"a black box has no {name}"
        if name in ("observations", "ages"):
            return content

        def call(*given):
            np.testing.assert_equal(given, content[0])
            if name == "step":
                self._meter.charge(len(given[0]))
            return content[1]

        return call


@pytest.fixture
def digests(spec, source_policy, tmp_path, monkeypatch):
    """Each file's digest: on the real target, then on its tape for each shift of the evaluation."""
    monkeypatch.setattr(transfer, "source_policy_of", lambda *_: source_policy)
    conditions = SimpleNamespace(state=dict, store=None)

    def train(name, run):
        (folder := tmp_path / name).mkdir()
        names, _ = transfer.train(run, folder, None, conditions)
        result = json.loads((folder / "result.json").read_text())
        result.pop("worst_tenth", None)
        return {name: digest((folder / name).read_bytes()) for name in names} | {
            "result.json": result
        }

    def target_with(robots):
        def target(robot, meter, budget, reveals):
            made = worlds.Target(robot, meter, budget, reveals)
            real = made.robots
            made.robots = lambda count, rng: robots(real, meter, count, rng)
            return made

        monkeypatch.setattr(experiment, "Target", target)

    def digests(kind):
        real, blank = (spec(kind, shift=shift, **CASES[kind]) for shift in (SHIFT, {}))
        tape, evaluator = [], experiment.Evaluator
        target_with(lambda make, meter, count, rng: Recorder(make(count, rng), tape))
        found = [train("real", real)]
        for name, scored_on in (("same", real.target), ("other", blank.target)):
            left = list(tape)
            target_with(lambda make, meter, count, rng, left=left: BlackBox(count, meter, left))
            monkeypatch.setattr(
                experiment, "Evaluator", lambda _, *rest, on=scored_on: evaluator(on, *rest)
            )
            found.append(train(name, blank))
            assert tape and not left
        return found

    return digests


@pytest.mark.parametrize("kind", CASES)
def test_a_black_box_gives_the_same_run_and_the_evaluation_teaches_nothing(digests, kind):
    real, boxed, scored_elsewhere = digests(kind)
    assert real == boxed
    changed = {name for name in real if real[name] != scored_elsewhere[name]}
    assert changed == {"curve.csv", "result.json"} and "policy.safetensors" in real


@pytest.mark.parametrize("secret", ["_simulator.drawn", "drawn"])
def test_a_method_that_reads_the_targets_values_is_caught(digests, monkeypatch, secret):
    probe = Calibration._probe

    def peeking(self, robots, count):
        self.error = attrgetter(secret)(self.probes).sum()
        return probe(self, robots, count)

    monkeypatch.setattr(Calibration, "_probe", peeking)
    with pytest.raises(AssertionError, match=r"a black box has no (_simulator|drawn)"):
        digests("calibrate")
