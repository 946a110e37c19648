"""The same bytes on other CPUs, under an emulator."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

from carryover.determinism.numerics import has_avx2, probed_libraries

needs_emulator = pytest.mark.skipif(
    not (shutil.which("qemu-x86_64") and has_avx2()), reason="needs AVX2 and Debian's qemu-user"
)
ROBOTS = """
seeds: 1
transfer:
  source_steps: 64
  target_steps: 256
  ppo: {environments: 4, rollout_steps: 32}
  evaluation: {points: 1, episodes: 1, final_episodes: 1}
  tasks:
    slippery-hopper: {methods: [mine]}
    on-sac:
      robot: Hopper-v5
      shift: {}
      learner: sac
      sac: {warmup_steps: 32}
      target_steps: 48
      methods: [scratch]
  methods:
    mine: {kind: "lab:Mine"}
    scratch:
"""
FAMILY = """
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
# An emulator does not follow `exec`, so the runs train in forks of the process that names its CPU.
# Imports are slow there, so it does them once.
TRAIN = """
import importlib, json, pathlib, runpy, sys, tempfile
from carryover.workflow.processes import start_process
start_process()
from carryover.workflow.plan import make_plan
from carryover.verification.retraining import retrain

script, *modules = sys.argv[1:]
for name in modules:
    importlib.import_module(name)
plan = make_plan(pathlib.Path("study.yaml"))
runs = retrain(plan.runs, plan.study_folder, pathlib.Path(tempfile.mkdtemp(dir=".")))
found = {run.method: [runs[run.path].digest, runs[run.path].probe] for run in plan.runs}
print(json.dumps([runpy.run_path(script)["cpu_signature"](), found]))
"""
PPO = "carryover.learners.ppo.learner"
SCRIPT = Path(__file__).parents[2] / "benchmarks/same_bytes.py"


def train(cpu, *modules):
    """The CPU's signature, and each method's digest and probe."""
    command = [*["qemu-x86_64", "-cpu", cpu] * bool(cpu), sys.executable, "-c", TRAIN, SCRIPT]
    done = subprocess.run([*command, *modules], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@needs_emulator
def test_the_other_makers_cpu_gives_this_cpus_digests_of_every_learner(
    write, monkeypatch, avx2_build
):
    write(LAB, "lab.py")
    write(ROBOTS + FAMILY)
    is_amd = "AuthenticAMD" in Path("/proc/cpuinfo").read_text()
    other, signature = ("Haswell", "306c4") if is_amd else ("EPYC-Rome", "830f10")
    here = train("", "torch", "carryover.transfer.training")
    for name, value in avx2_build.items():
        monkeypatch.setenv(name, value)
    # Compiling under the emulator would take minutes, so it finds this build in the cache.
    subprocess.run(
        [sys.executable, "-c", "import carryover.learners.sac.learner, " + PPO], check=True
    )
    there = train(other, "torch", "carryover.transfer.training")
    assert there == [signature, here[1]]
    assert here[1].keys() == {"source", "mine", "scratch", "high-bias"}
    assert probed_libraries(here[1]["mine"][1]) == ["numpy", "mujoco", "torch"]


@needs_emulator
def test_a_cpu_without_avx2_trains_and_has_another_probe(write):
    write("seeds: 1" + FAMILY)
    (_, here), (signature, there) = train(""), train("SandyBridge")
    assert signature == "206a1"
    assert there["high-bias"][1] != here["high-bias"][1]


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


@pytest.mark.parametrize("rows", [3, 300], ids=["by MKL", "by our kernel"])
def test_torchs_products_keep_their_values_and_gradients(rows):
    torch.manual_seed(0)
    layer, inputs = torch.nn.Linear(70, 33), torch.randn(rows, 140)[:, ::2].requires_grad_()
    found = []
    for kind in (torch.float32, torch.float64):
        x, weight, bias = (each.to(kind) for each in (inputs, layer.weight, layer.bias))
        outputs = torch.nn.functional.linear(x, weight, bias).relu_()
        outputs = outputs + torch.addmm(bias, x, weight.T, beta=2, alpha=3) + x @ weight.T
        found.append([outputs, *torch.autograd.grad(outputs.sin().sum(), (x, weight, bias))])
    for single, double in zip(*found, strict=True):
        torch.testing.assert_close(single.double(), double, atol=1e-3, rtol=1e-4)
    with pytest.raises(RuntimeError, match="cannot be multiplied"):
        inputs @ layer.weight
