"""The same bytes on other CPUs, under an emulator."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

from carryover.runs.folder import open_run
from carryover.runs.numerics import has_avx2

needs_emulator = pytest.mark.skipif(
    not (shutil.which("qemu-x86_64") and has_avx2()), reason="needs AVX2 and Debian's qemu-user"
)
STUDY = """
seeds: 1
transfer:
  target_steps: 256
  ppo: {environments: 4, rollout_steps: 32}
  evaluation: {points: 1, episodes: 1}
  tasks: [slippery-hopper]
  methods:
    mine: {kind: "lab:Mine"}
meta:
  episodes: 5
  train_tasks: 2
  test_tasks: 1
  probe_tasks: 0
  families: [low-rank]
  methods: [high-bias]
"""
LAB = """
import torch
import carryover

class Mine(carryover.Method):
    saved = ("model",)

    def start(self):
        self.model = torch.nn.Linear(64, 64)

    def after_update(self):
        values = self.model(torch.randn(64, 64)).abs().double()
        total = values.sqrt() + values**0.5 + values.log() + values.atan()
        self.model.weight.data += total % 1e-13 * 1e12
        return {}
"""
# An emulator does not follow `exec`, so the command runs in the process that names its CPU.
TRAIN = """
import runpy, sys
from carryover.cli.main import main
print(runpy.run_path(sys.argv.pop(1))["cpu_signature"](), flush=True)
main()
"""
SCRIPT = Path(__file__).parents[2] / "benchmarks/same_bytes.py"


def train(cpu, task, method):
    shutil.rmtree("results", ignore_errors=True)
    shutil.rmtree(".store", ignore_errors=True)
    command = [*["qemu-x86_64", "-cpu", cpu] * bool(cpu), sys.executable, "-c", TRAIN, SCRIPT]
    command += ["train", "study.yaml", "--task", task, "--method", method]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    signature, folder = done.stdout.split()
    run = open_run(Path(folder))
    return run.digest, run.probe, signature


@needs_emulator
def test_an_intel_haswell_gives_this_cpus_digest(write):
    write(LAB, "lab.py")
    write(STUDY.replace("tasks: [slippery-hopper]", "source_steps: 64\n  tasks: [slippery-hopper]"))
    here, there = (train(cpu, "slippery-hopper", "mine") for cpu in ("", "Haswell"))
    assert there[2] == "306c4"
    assert there[:2] == here[:2]
    assert [piece.split(":")[0] for piece in here[1].split()] == ["numpy", "mujoco", "torch"]


@needs_emulator
def test_an_amd_epyc_gives_this_cpus_digest_of_sac(write):
    write("""
        seeds: 1
        transfer:
          learner: sac
          target_steps: 48
          sac: {warmup_steps: 32}
          evaluation: {points: 1, episodes: 1}
          tasks: {hopper: {robot: Hopper-v5, shift: {}}}
          methods: [scratch]
    """)
    here, there = (train(cpu, "hopper", "scratch") for cpu in ("", "EPYC-Rome"))
    assert there[2] == "830f10"
    assert there[:2] == here[:2]


@needs_emulator
def test_a_cpu_without_avx2_trains_and_has_another_probe(write):
    write("seeds: 1\n" + STUDY[STUDY.index("meta:") :])
    here, there = (train(cpu, "low-rank", "high-bias") for cpu in ("", "SandyBridge"))
    assert there[2] == "206a1"
    assert there[1] != here[1]


def test_importing_carryover_sets_no_variable_and_loads_no_numpy():
    code = (
        "import json, os, sys; before = dict(os.environ); import carryover; "
        "print(json.dumps([dict(os.environ) == before, 'numpy' in sys.modules])); "
        "import gymnasium; gymnasium.spec('carryover/fat-cheetah-v0')"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True)
    assert json.loads(done.stdout) == [True, False]


@pytest.mark.parametrize("name", ["sqrt", "log", "log2", "log10", "tan", "asin", "acos", "atan"])
def test_torchs_replaced_functions_keep_their_values_types_and_gradients(name):
    function = getattr(torch, name)
    values = torch.linspace(0.1, 0.9, 12, dtype=torch.float64).view(3, 4).T
    np.testing.assert_allclose(function(values), getattr(np, name)(values.numpy()), rtol=1e-14)
    assert torch.autograd.gradcheck(function, values.clone().requires_grad_())
    assert torch.equal(getattr(values.clone(), f"{name}_")(), function(values))
    assert torch.equal(function(values, out=torch.empty(0).double()), function(values))
    for given, expected in ((torch.int64, torch.float32), (torch.bfloat16, torch.bfloat16)):
        found = function(torch.tensor(1, dtype=given))
        assert (found.dtype, found.shape) == (expected, ())


def test_torchs_powers_keep_their_values_types_and_gradients():
    assert (torch.tensor([4, 9]) ** 0.5).tolist() == [2.0, 3.0]
    assert (torch.tensor([4, 9]) ** 2).dtype == torch.int64
    values = torch.tensor([1.5, 2.5], dtype=torch.float64, requires_grad=True)
    assert torch.autograd.gradcheck(lambda x: x**3 + x**0.5, values)
