"""The same bytes from every build, and a cache that many jobs can share."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import carryover
from carryover.kernels.simd import HAS_AVX512

LEARN = """
import hashlib
from carryover.workflow.processes import start_process
start_process()
from carryover.bench.training import experiment
from carryover.kernels.simd import LANES
from carryover.learners.sac.settings import SAC

wide = {"hidden": [70, 64], "critic_hidden": [100, 33], "warmup_steps": 40, "minibatch": 37}
runs = [experiment("Hopper-v5", 600, ppo={"hidden": [100, 64], "environments": 3})]
for norm in ("none", "layer", "batch"):
    runs.append(experiment("Hopper-v5", 80, sac=SAC(critic_norm=norm, **wide)))
digest = hashlib.sha256()
for run in runs:
    run.method.learn()
    for array in run.method.policy().to_arrays().values():
        digest.update(array)
print(LANES, digest.hexdigest())
"""
STEP = """
import numpy as np
from carryover.kernels import running
values, moments = np.ones(99, "f4"), np.zeros((2, 99), "f4")
running.adam_step(values, np.arange(99, dtype="f4"), moments, 1, 0.9, 0.1, 1e-5)
scores = running.standard_scores(np.full((1, 1), 5.0), np.zeros(1), np.ones(1), 2)
print(sum(running.adam_step.stats.cache_hits.values()), scores.item(), values.tobytes().hex())
"""


def start(code, **variables):
    command = [sys.executable, "-c", code]
    return subprocess.Popen(command, env=os.environ | variables, stdout=subprocess.PIPE, text=True)


def said(process):
    words = process.communicate()[0].split()
    assert process.returncode == 0
    return words


@pytest.mark.skipif(not HAS_AVX512, reason="needs AVX-512")
def test_the_avx2_and_avx512_builds_learn_the_same_weights(avx2_build):
    (wide, digest), narrow = said(start(LEARN)), said(start(LEARN, **avx2_build))
    assert (wide, narrow) == ("16", ["8", digest])


@pytest.fixture
def install(tmp_path):
    """A copy of the package, and the variables with which a process uses it and a new cache."""
    package = tmp_path / "site/carryover"
    ignored = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(carryover.__file__).parent, package, ignore=ignored)
    places = {"PYTHONPATH": package.parent, "NUMBA_CACHE_DIR": tmp_path / "cache"}
    return package, {name: str(p) for name, p in places.items()} | {"PYTHONDONTWRITEBYTECODE": "1"}


def test_eight_jobs_start_at_once_on_a_cold_cache_and_write_nothing_in_the_install(install):
    package, variables = install
    files = set(package.rglob("*"))
    cold = [said(process) for process in [start(STEP, **variables) for _ in range(8)]]
    hits, *warm = said(start(STEP, **variables))
    assert (hits, min(words[0] for words in cold)) == ("1", "0")
    assert [words[1:] for words in cold] == [warm] * 8
    assert set(package.rglob("*")) == files


def test_a_moved_install_finds_its_kernels_in_the_cache(install, tmp_path):
    package, variables = install
    hits, *cold = said(start(STEP, **variables))
    moved = package.parent.rename(tmp_path / "elsewhere")
    assert hits == "0"
    assert said(start(STEP, **variables | {"PYTHONPATH": str(moved)})) == ["1", *cold]


def test_an_edit_to_a_function_in_another_file_reaches_a_cached_kernel(install):
    package, variables = install
    assert said(start(STEP, **variables))[1] == "2.0"
    functions = package / "kernels/functions.py"
    functions.write_text(functions.read_text().replace("high if x > high", "x if x > high"))
    assert said(start(STEP, **variables))[1] == "5.0"


def test_it_compiles_with_nowhere_to_write_and_beside_a_users_coverage_py(write):
    write("raise SystemExit(1)", "coverage.py")
    assert said(start(STEP, NUMBA_CACHE_DIR="coverage.py"))[:2] == ["0", "2.0"]
