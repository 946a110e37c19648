"""A run that is stopped and resumed ends with the bytes of an unbroken one."""

import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from safetensors.numpy import load

from carryover.inputs.files import UserCode
from carryover.shifts.settings import Robot
from carryover.store.progress import ProgressFile
from carryover.study.methods import UserMethod
from carryover.transfer import training as transfer
from carryover.transfer.experiment import Experiment
from carryover.transfer.training import CHECKPOINT

RANGES = {
    "total_mass": {"uniform": ["x0.5", "x2"]},
    "action_delay": {"uniform": [0, 2]},
    "observation_noise": {"choice": [0, 0.01]},
}
CASES = {
    "scratch with ranges": {"shift": RANGES, "ppo": {"critic": "privileged"}},
    "scratch with ranges on the general path": {"shift": RANGES, "robot": "InvertedPendulum-v5"},
    "rma": {"ranges": RANGES, "simulator_steps": 1280, "student_share": 0.75, "estimator_width": 4},
    "scratch": {"shift": {"action_delay": 1, "observation_noise": 0.01}},
    "scratch on the general path": {"robot": "InvertedPendulum-v5"},
    "warm-start": {},
    "atl": {},
    "atl-printed": {"steps": 1024},
    "residual": {"critic_warmup": 0.3},
    "kickstarting": {"until": 1.0},
    "jump-start": {"until": 1.0, "guide_steps": 5},
    "darc": {"simulator_steps": 640},
    "domain-randomisation": {"simulator_steps": 512},
    "calibrate": {"simulator_steps": 1000, "probe_steps": 32, "rounds": 2},
    "scratch on SAC": {"sac": {"buffer_size": 256}},
    "kickstarting on SAC": {"sac": {"critic_norm": "layer"}, "until": 1.0},
    "residual on SAC": {"sac": {}},
    "jump-start on SAC": {"sac": {}, "until": 1.0, "guide_steps": 5},
    "darc on SAC": {"sac": {}, "simulator_steps": 512, "steps": 128},
    "darc as in ODRL": {"sac": {}, "simulator_steps": 512, "steps": 128, "classifiers": "odrl"},
    "par on SAC": {
        "sac": {},
        "simulator_steps": 512,
        "steps": 128,
        "encoder_every": 9,
        "encoder_width": 8,
    },
    "domain-randomisation on SAC": {"sac": {}, "simulator_steps": 256, "steps": 256},
}


def train(spec, folder, stop_after=None):
    """Gives the run's files, and how many rows this attempt logged."""
    folder.mkdir(exist_ok=True)
    rows, log, append = [], transfer.Training._log, ProgressFile.append

    def checkpoint_at_every_row(self, scalars):
        self._next_checkpoint = 0
        log(self, scalars)

    def die_one_row_past_a_checkpoint(self, scalars):
        append(self, scalars)
        rows.append(scalars)
        if len(rows) == stop_after:
            raise KeyboardInterrupt

    unchanging = SimpleNamespace(state=dict, resume=lambda state: None, store=None)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(transfer.Training, "_log", checkpoint_at_every_row)
        patch.setattr(ProgressFile, "append", die_one_row_past_a_checkpoint)
        names, _ = transfer.train(spec, folder, None, unchanging)
    return {name: (folder / name).read_bytes() for name in names}, len(rows)


@pytest.fixture(autouse=True)
def given_source(monkeypatch, source_policy):
    monkeypatch.setattr(transfer, "source_policy_of", lambda *_: source_policy)
    monkeypatch.setattr("carryover.learners.off_policy.learner.STEPS_PER_ITERATION", 100)


@pytest.mark.parametrize("case", CASES)
def test_resuming_is_exact(case, spec, tmp_path):
    run = spec(case.split()[0], points=4, **CASES[case])
    unbroken, rows = train(run, tmp_path / "unbroken")
    with pytest.raises(KeyboardInterrupt):
        train(run, tmp_path / "broken", stop_after=3)
    assert train(run, tmp_path / "broken") == (unbroken, rows - 2)


@pytest.mark.parametrize("name", [CHECKPOINT, "progress.csv"])
def test_a_truncated_file_is_named_and_not_used(spec, tmp_path, capfd, name):
    unbroken = train(spec(), tmp_path / "unbroken")
    with pytest.raises(KeyboardInterrupt):
        train(spec(), tmp_path / "broken", stop_after=3)
    checkpoint = tmp_path / "broken" / name
    checkpoint.write_bytes(checkpoint.read_bytes()[:150])
    assert train(spec(), tmp_path / "broken") == unbroken
    assert f"{checkpoint} is damaged" in capfd.readouterr().err


HOARDER = """
import collections, random
import gymnasium, numpy as np, torch
from gymnasium.envs.mujoco.inverted_pendulum_v5 import InvertedPendulumEnv
import carryover

AT_IMPORT = random.random() + np.random.rand() + torch.rand(1).item()

class Hoarder(carryover.Method):
    saved = ("nets", "optimiser", "schedule", "table", "recent", "level", "half", "generator")

    def start(self):
        self.nets = [torch.nn.Linear(2, 2), torch.nn.BatchNorm1d(2)]
        self.optimiser = torch.optim.Adam(self.nets[0].parameters())
        self.schedule = torch.optim.lr_scheduler.StepLR(self.optimiser, 1, 0.5)
        self.table, self.recent = {}, collections.deque(maxlen=2)
        self.level, self.half = np.float32(0.1), torch.zeros(2, dtype=torch.bfloat16)
        self.generator = torch.Generator().manual_seed(1)
        self.bias = torch.nn.Parameter(torch.randn(1))

    def parameters(self):
        return [self.bias]

    def loss(self):
        return lambda seen, mean, log_std: (mean - self.bias).square().mean()

    def after_update(self):
        drawn = random.gauss(0, 1) + np.random.randn() + AT_IMPORT
        output = self.nets[1](self.nets[0](torch.randn(4, 2)))[0, 0]
        output.backward()
        self.optimiser.step(), self.schedule.step(), self.optimiser.zero_grad()
        self.nets[1].eval()
        self.table[len(self.table)] = (np.random.rand(2), "text")
        self.recent.append(drawn)
        self.level /= 3
        self.half = self.half + torch.rand(2, generator=self.generator).bfloat16()
        total = sum(self.recent) + self.table[0][0][0] + self.level + self.half.sum().item()
        return {"total": total, "output": output.item(), "bias": self.bias.item()}

class Gusty(InvertedPendulumEnv):
    def step(self, action):
        return super().step(action + np.random.normal(0, 0.5))

gymnasium.register("Gusty-v0", Gusty, max_episode_steps=20)
"""


@pytest.mark.filterwarnings("ignore:.*Overriding environment")
@pytest.mark.parametrize(("robot", "redone"), [("InvertedPendulum-v5", 3), ("Gusty-v0", 4)])
def test_a_users_torch_state_and_global_draws_end_as_in_an_unbroken_run(
    spec, write, tmp_path, robot, redone
):
    write(HOARDER, "hoard.py")
    code = UserCode(**UserCode.find("hoard:Hoarder", tmp_path))
    robots = dict.fromkeys(("source", "target"), Robot(name=robot))
    run = spec().model_copy(update={"method": UserMethod(code=code), **robots})
    unbroken, _ = train(run, tmp_path / "unbroken")
    del sys.modules["hoard"]
    with pytest.raises(KeyboardInterrupt):
        train(run, tmp_path / "broken", stop_after=3)
    del sys.modules["hoard"]
    assert train(run, tmp_path / "broken") == (unbroken, redone)
    assert {"nets.0.weight", "nets.1.running_mean", "half"} < load(
        unbroken["weights.safetensors"]
    ).keys()
    other, _ = train(run.model_copy(update={"seed": 4}), tmp_path / "other")
    assert other["weights.safetensors"] != unbroken["weights.safetensors"]


FORGETFUL = """
import itertools, sqlite3, numpy as np
import carryover

CALLS = []
DATABASE = sqlite3.connect(":memory:").execute("create table t (x)")

class Box:
    saved = ("kept",)
    kept = count = 0

class Forgetful(carryover.Method):
    saved = ("box",)
    shared = 0

    def start(self):
        self.box, self.count, self.array = Box(), 0, np.zeros(1)
        self.ticks, self.moments = itertools.count(), carryover.Moments(1)

    def after_update(self):
        {}
        return {{"value": value}}
"""
OWN_LOOP = """value = 0
    def learn(self):
        for turn in range(3):
            self.learner.iterate(self, self.context.target.remaining, self.progress)
            self.context.log({})
        value = 0"""


@pytest.mark.parametrize(
    ("code", "named"),
    [
        ("value = self.count = self.count + 1", "`count`"),
        (
            "self.array += 1; self.moments.add(np.ones((2, 1))); value = next(self.ticks)",
            "`array`, `moments`, `ticks`",
        ),
        ("value = self.box.count = self.box.count + 1", "all of `box`"),
        (
            "Forgetful.shared += 1; CALLS.append(1); value = len(CALLS)",
            "`forget.CALLS`, `forget.Forgetful`",
        ),
        (OWN_LOOP, "`turn in learn`"),
        ("value = DATABASE.execute('insert into t values (1)').lastrowid", "all"),
        # Set anew before each use, so nothing is lost.
        ("value = self.count = self.progress", None),
    ],
)
def test_state_that_saved_lacks_is_named_and_changes_no_result(
    spec, write, tmp_path, capfd, code, named
):
    write(FORGETFUL.format(code), "forget.py")
    method = UserMethod(code=UserCode(**UserCode.find("forget:Forgetful", tmp_path)))
    run = spec(steps=384).model_copy(update={"method": method})
    unbroken, _ = train(run, tmp_path / "unbroken")
    del sys.modules["forget"]
    with pytest.raises(KeyboardInterrupt):
        train(run, tmp_path / "broken", stop_after=3)
    del sys.modules["forget"]
    assert train(run, tmp_path / "broken")[0] == unbroken
    said = capfd.readouterr().err
    assert (f"`saved` does not restore {named}" in said) if named else "Cannot" not in said, said


@pytest.mark.parametrize("sac", [None, {}], ids=["ppo", "sac"])
def test_a_method_with_a_weight_loss_resumes_exactly(spec, write, tmp_path, monkeypatch, sac):
    write((Path(__file__).parents[2] / "examples/l2_to_source.py").read_text(), "anchor.py")
    (source := Experiment(spec(sac=sac, steps=128), None, lambda _: None)).run()
    monkeypatch.setattr(transfer, "source_policy_of", lambda *_: source.method.policy())
    # A new critic would hold SAC's actor still for the whole of so short a run.
    monkeypatch.setattr("carryover.learners.off_policy.agent.CRITIC_WARMUP", 0)
    method = UserMethod(code=UserCode(**UserCode.find("anchor:L2ToSource", tmp_path)))
    run = spec(sac=sac, steps=384).model_copy(update={"method": method})
    unbroken, rows = train(run, tmp_path / "unbroken")
    with pytest.raises(KeyboardInterrupt):
        train(run, tmp_path / "broken", stop_after=3)
    assert train(run, tmp_path / "broken") == (unbroken, rows - 2)


DIARIST = """
import carryover

class Diarist(carryover.Method):
    saved = ()

    def start(self):
        assert not any(self.context.folder.iterdir())
        (self.context.folder / "logs").mkdir()
        self.diary = {}

    def after_update(self):
        {}
        return {{}}
"""


@pytest.mark.parametrize(
    ("opening", "writing", "redone"),
    [
        ("self.context.folder / 'logs/a'", "with self.diary.open('a') as f: f.write('line\\n')", 2),
        ("open(self.context.folder / 'logs/a', 'w', 1)", "self.diary.write('line\\n')", 4),
    ],
    ids=["closed", "kept open"],
)
@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
def test_a_methods_files_end_as_in_an_unbroken_run(spec, write, tmp_path, opening, writing, redone):
    write(DIARIST.format(opening, writing), "diary.py")
    method = UserMethod(code=UserCode(**UserCode.find("diary:Diarist", tmp_path)))
    run = spec().model_copy(update={"method": method})
    unbroken, _ = train(run, tmp_path / "unbroken")
    assert unbroken["files/logs/a"] == b"line\n" * 4
    with pytest.raises(KeyboardInterrupt):
        train(run, tmp_path / "broken", stop_after=3)
    (tmp_path / "broken/files/later").write_text("written after the checkpoint")
    assert train(run, tmp_path / "broken") == (unbroken, redone)
