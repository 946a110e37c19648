import numpy as np
import pytest

from carryover.errors import InputError
from carryover.matrixrl import user_arrays
from carryover.matrixrl.families import build_family, describe
from carryover.matrixrl.family_settings import Arrays
from carryover.matrixrl.mdp import optimal_values

RNG = np.random.default_rng(0)
REWARDS = RNG.random((4, 2))
PHI, PSI = RNG.dirichlet(np.ones(3), (4, 2)), RNG.dirichlet(np.ones(4), 2).T
CORES = RNG.dirichlet(np.ones(2), (5, 3))
TABLES = np.einsum("sad,kde,te->ksat", PHI, CORES, PSI)
TABULAR = {"rewards": REWARDS, "transitions": TABLES}
LINEAR = {"rewards": REWARDS, "phi": PHI, "psi": PSI, "cores": CORES}
TURN = np.array([[1.0, -2], [3, 1]])
SIGNED = LINEAR | {"psi": PSI @ TURN, "cores": CORES @ np.linalg.inv(TURN).T}
REDUNDANT = LINEAR | {"phi": np.tile(PHI / 2, 2), "cores": np.tile(CORES, (1, 2, 1))}


def read(folder):
    return Arrays.model_validate({"file": "mine.npz", "horizon": 5}, context={"folder": folder})


def saved(folder, arrays):
    np.savez_compressed(folder / "mine.npz", **arrays)
    return read(folder)


def changed(array, index, value):
    array = array.copy()
    array[index] = value
    return array


@pytest.mark.parametrize("arrays", [TABULAR, LINEAR, SIGNED, REDUNDANT])
def test_every_form_of_the_same_mdps_has_their_values(tmp_path, arrays):
    start, values = np.array([0.1, 0.2, 0.3, 0.4]), np.zeros((5, 4))
    for _ in range(5):
        values = (REWARDS + np.einsum("ksat,kt->ksa", TABLES, values)).max(-1)
    family = build_family(saved(tmp_path, arrays | {"start": start}))
    cores = np.unique([task.core for task in family.tasks(60, 0)], axis=0)
    np.testing.assert_allclose(
        np.sort(optimal_values(family.world, cores)), np.sort(values @ start)
    )


def test_the_variance_is_that_of_the_files_tasks(tmp_path):
    assert describe(saved(tmp_path, TABULAR))["variance"] == pytest.approx(TABLES.var(0).sum())
    assert describe(saved(tmp_path, TABULAR | {"transitions": TABLES[:1]}))["variance"] == 0


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        (
            TABULAR | {"transitions": changed(TABLES, (3, 2, 1), 0.5)},
            "task 3, state 2, action 1 is no distribution: it sums to 2",
        ),
        (TABULAR | {"transitions": changed(TABLES, (0, 1, 0), [2, -1, 0, 0])}, "negative entry -1"),
        (
            LINEAR | {"cores": changed(CORES, 2, 1.0)},
            "task 2, state 0, action 0 is no distribution",
        ),
        (LINEAR | {"cores": changed(CORES, 4, [90, -89])}, "task 4.* negative entry"),
        (TABULAR | {"transitions": TABLES[0]}, r"\(tasks, states, actions, states\)"),
        (TABULAR | {"transitions": TABLES[:0]}, "no empty axis"),
        (LINEAR | {"cores": CORES.mT}, r"`cores` has the shape \(5, 2, 3\).* d = 3"),
        (LINEAR | {"psi": PSI[:, [0, 0]]}, "K_psi.* is singular"),
        (LINEAR | {"psi": 0 * PSI}, "singular"),
        (TABULAR | {"rewards": np.array([{}], object)}, "pickled"),
        (TABULAR | {"rewards": REWARDS.astype(str)}, "not real numbers"),
        (TABULAR | {"rewards": changed(REWARDS, 0, np.nan)}, "NaN"),
        (TABULAR | {"rewards": REWARDS + 1}, r"leaves \[0, 1\]"),
        (TABULAR | {"start": np.ones(4)}, "`start` is no distribution"),
        ({"reward": REWARDS}, "Did you mean 'rewards'"),
        (TABULAR | LINEAR, "either `transitions`, or"),
        ({"rewards": [[0.0]], "transitions": [[[[1.0]]]]}, "single state"),
        ({"rewards": np.zeros((501, 1)), "transitions": np.eye(501)[None, :, None]}, "too large"),
    ],
)
def test_bad_arrays_are_refused_with_the_cause(tmp_path, arrays, cause):
    with pytest.raises(InputError, match=f"mine.npz: .*{cause}"):
        describe(saved(tmp_path, arrays))


@pytest.mark.parametrize("limit", ["MAX_NUMBERS", "MAX_SIGNED_PROBABILITIES"])
def test_a_file_past_a_limit_is_refused(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(user_arrays, limit, 10)
    with pytest.raises(InputError, match="too large"):
        describe(saved(tmp_path, SIGNED))


@pytest.mark.parametrize("kept", [0, 300, -30])
def test_a_cut_file_is_refused(tmp_path, kept):
    saved(tmp_path, TABULAR)
    (tmp_path / "mine.npz").write_bytes((tmp_path / "mine.npz").read_bytes()[:kept])
    with pytest.raises(InputError, match=r"numpy\.savez"):
        describe(read(tmp_path))
