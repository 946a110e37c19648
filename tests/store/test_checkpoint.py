"""Checkpoints of large arrays."""

import tracemalloc
from types import SimpleNamespace

import numpy as np
import pytest
from safetensors.numpy import load

from carryover.learners.off_policy.learner import ReplayBuffer
from carryover.learners.protocol import Batch
from carryover.store.checkpoint import read_checkpoint, write_checkpoint


@pytest.mark.parametrize("steps", [0, 15_000, 30_000], ids=["empty", "part", "wrapped"])
def test_a_replay_buffer_is_written_and_read_with_no_copy(tmp_path, steps):
    rng, (buffer, again) = np.random.default_rng(0), (ReplayBuffer(20_000, 50, 8) for _ in "ab")

    def batch():
        return Batch(*(rng.random((1000, *shape)) for shape in ([50], [8], [], [50], [])))

    for _ in range(steps // 1000):
        buffer.add(batch())
    tracemalloc.start()
    write_checkpoint(tmp_path / "checkpoint", buffer)
    read_checkpoint(tmp_path / "checkpoint", again)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1e6  # The full buffer has 8.8 MB.
    last = batch()
    buffer.add(last), again.add(last)
    samples = (each.sample(500, np.random.default_rng(1)) for each in (buffer, again))
    np.testing.assert_array_equal(*map(np.column_stack, samples))


class Holder(SimpleNamespace):
    saved = ("arrays",)


def test_arrays_of_any_layout_come_back_in_the_arrays_that_others_refer_to(tmp_path):
    grid = np.arange(12.0).reshape(3, 4)
    stored = [grid, grid.T, grid[:, ::2], grid > 4, grid[:0], np.array(3), grid.astype("f2")]
    write_checkpoint(tmp_path / "checkpoint", Holder(arrays=stored))
    present = [np.zeros_like(array) for array in stored]
    read_checkpoint(tmp_path / "checkpoint", Holder(arrays=present))
    read_checkpoint(tmp_path / "checkpoint", new := Holder(arrays=[]))
    by_library = load((tmp_path / "checkpoint").read_bytes()[32:])
    for at, wanted in enumerate(stored):
        for array in (present[at], new.arrays[at], by_library[str(at)]):
            np.testing.assert_array_equal(array, wanted, strict=True)
