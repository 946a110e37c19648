import csv
import json

import numpy as np
import pytest
from safetensors.numpy import load_file

from carryover.matrixrl.families import build_family
from carryover.matrixrl.family_settings import FrozenLake, LowRank, Misaligned, RiverSwim
from carryover.matrixrl.settings import METHOD_KINDS, MetaRun
from carryover.matrixrl.training import train

TINY = {"episodes": 6, "horizon": 8, "train_tasks": 3, "test_tasks": 2, "probe_tasks": 1}


def run(folder, family, kind, seed=0):
    folder.mkdir(exist_ok=True)
    names = train(MetaRun(seed=seed, family=family, method=METHOD_KINDS[kind]()), folder)
    assert sorted(names) == sorted(path.name for path in folder.iterdir())
    return {name: (folder / name).read_bytes() for name in names}


def column(files, name, heading):
    return [float(row[heading]) for row in csv.DictReader(files[name].decode().splitlines())]


@pytest.mark.parametrize("kind", METHOD_KINDS)
def test_the_seed_decides_every_byte(tmp_path, kind):
    first, again, other = (
        run(tmp_path / str(at), LowRank(states=12, **TINY), kind, seed)
        for at, seed in enumerate([0, 0, 1])
    )
    assert first == again and first["regret.csv"] != other["regret.csv"]
    assert column(first, "regret.csv", "tasks_seen") == [0, 1, 2, 3]
    total = sum(column(first, "episodes.csv", "regret"))
    assert column(first, "regret.csv", "transfer_regret")[-1] == pytest.approx(total)


@pytest.mark.parametrize("kind", METHOD_KINDS)
@pytest.mark.parametrize(
    "family",
    [
        Misaligned(misalignment=0, **TINY),
        FrozenLake(max_slip=0, **TINY),
        RiverSwim(**TINY | {"train_tasks": 1}),
        RiverSwim(**TINY | {"train_tasks": 0, "probe_tasks": 0}),
        RiverSwim(**TINY | {"episodes": 1, "horizon": 1}),
    ],
    ids=["no-variance", "no-chance", "one-task", "no-task", "one-step"],
)
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_edge_cases_give_possible_regrets(tmp_path, family, kind):
    regrets = column(run(tmp_path, family, kind), "regret.csv", "transfer_regret")
    assert all(0 <= regret <= family.episodes * family.horizon for regret in regrets)


def test_the_oracle_has_no_regret_without_variance(tmp_path):
    files = run(tmp_path, Misaligned(misalignment=0, **TINY), "oracle")
    assert json.loads(files["result.json"])["transfer_regret"] == 0


def test_the_stored_biases_are_those_that_were_measured(tmp_path):
    family = RiverSwim(**TINY)
    files, biases = run(tmp_path, family, "low-bias"), load_file(tmp_path / "bias.safetensors")
    mean = build_family(family).cores.mean
    errors = [np.linalg.norm(biases[f"after_{seen}"] - mean) for seen in range(4)]
    assert column(files, "regret.csv", "bias_error") == pytest.approx(errors)
    np.testing.assert_array_equal(biases["bias"], biases["after_3"])


def test_test_tasks_and_probes_teach_the_bias_nothing(tmp_path):
    plain = run(tmp_path / "plain", RiverSwim(**TINY), "high-bias")
    shifted = run(tmp_path / "shifted", RiverSwim(**TINY, test={"kind": "misaligned"}), "high-bias")
    unprobed = run(tmp_path / "unprobed", RiverSwim(**TINY | {"probe_tasks": 0}), "high-bias")
    assert plain["bias.safetensors"] == shifted["bias.safetensors"] == unprobed["bias.safetensors"]
    regrets = [column(files, "episodes.csv", "regret") for files in (plain, unprobed, shifted)]
    assert regrets[0] == pytest.approx(regrets[1]) and regrets[0] != pytest.approx(regrets[2])
