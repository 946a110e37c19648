"""A run that is stopped and resumed ends with the bytes of an unbroken one."""

import pytest

from carryover.jobs import transfer
from carryover.jobs.transfer import CHECKPOINT, Training

CASES = {
    "scratch": {"shift": {"action_delay": 1, "observation_noise": 0.01}},
    "scratch on the general path": {"robot": "InvertedPendulum-v5"},
    "warm-start": {},
    "atl": {"steps": 1024},
    "residual": {"critic_warmup": 0.3},
    "kickstarting": {"until": 1.0},
    "jump-start": {"until": 1.0, "guide_steps": 5},
    "darc": {"simulator_steps": 640},
    "domain-randomisation": {"simulator_steps": 512},
    "calibrate": {"simulator_steps": 1000, "probe_steps": 32, "rounds": 2},
}


def train(spec, folder, stop_after=None):
    """Gives the run's files, and how many rows this attempt logged."""
    folder.mkdir(exist_ok=True)
    training, rows = Training(spec, folder, None), []
    append = training.progress.append

    def watch(scalars):
        # Checkpoint at every row, and die with one row written past the last checkpoint.
        training._next_checkpoint = 0
        append(scalars)
        rows.append(scalars)
        if len(rows) == stop_after:
            raise KeyboardInterrupt

    training.progress.append = watch
    return {name: (folder / name).read_bytes() for name in training.run()}, len(rows)


@pytest.fixture(autouse=True)
def given_source(monkeypatch, source_policy):
    monkeypatch.setattr(transfer, "source_policy_of", lambda *_: source_policy)


@pytest.mark.parametrize("case", CASES)
def test_resuming_is_exact(case, spec, tmp_path):
    run = spec(case.split()[0], points=4, **CASES[case])
    unbroken, rows = train(run, tmp_path / "unbroken")
    with pytest.raises(KeyboardInterrupt):
        train(run, tmp_path / "broken", stop_after=3)
    assert train(run, tmp_path / "broken") == (unbroken, rows - 2)


def test_a_truncated_checkpoint_is_named_and_not_used(spec, tmp_path, capfd):
    unbroken = train(spec(), tmp_path / "unbroken")
    with pytest.raises(KeyboardInterrupt):
        train(spec(), tmp_path / "broken", stop_after=3)
    checkpoint = tmp_path / "broken" / CHECKPOINT
    checkpoint.write_bytes(checkpoint.read_bytes()[:-10])
    assert train(spec(), tmp_path / "broken") == unbroken
    assert f"{checkpoint} is damaged" in capfd.readouterr().err
