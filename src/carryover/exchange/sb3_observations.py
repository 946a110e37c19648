"""Whether a model of Stable-Baselines3 was trained on other observations than the robot's own.

Its zip does not say so, but it keeps the last observations of its training:

                         `_last_original_obs` is      `_last_obs` is
    PPO                  nothing                      the last one
    SAC or TD3           the last but one             the last one
    under VecNormalize   one as the robot gave it     the last one, normalised, as float32
"""

import base64
import pickletools
from typing import Any

import numpy as np

from carryover.arrays import Array
from carryover.exchange.sb3 import Saved
from carryover.exchange.visits import visit
from carryover.learners.policy import Act
from carryover.simulation.simulator import Simulator

_STEPS, _RESTARTS = 1000, 100
_TYPICAL = 20
"""In standard deviations. A robot's own observations stay far below, even on a rare state."""


def shows_normaliser(saved: Saved, policy: Act, simulator: Simulator) -> bool:
    size = simulator.observations.shape[1]
    last, original = (_array(saved.data.get(n), size) for n in ("_last_obs", "_last_original_obs"))
    if last is None:
        return original is not None
    if last.dtype != np.float32 or (original is not None and np.array_equal(last, original)):
        return False
    if original is not None and (saved.is_on_policy or original.dtype != last.dtype):
        return True
    exact = simulator.observations
    if not simulator.sensors.noise and (exact != exact.astype(np.float32)).any():
        # Gymnasium's NormalizeObservation rounds a robot's doubles to float32 too.
        return True
    steps, starts = visit(policy, simulator, _STEPS), []
    for _ in range(_RESTARTS):
        simulator.restart()
        starts.append(simulator.observations.copy())
    is_start, after = _is_typical(last, np.concatenate(starts)), steps.next_observations
    if original is not None:
        last = np.hstack([last, last - original])
        after = np.hstack([after, after - steps.observations])
    return not (is_start | _is_typical(last, after)).all()


def _array(entry: Any, size: int) -> Array | None:
    """Returns a pickled array as (rows, size). It parses the pickle, and never executes it."""
    if not entry:
        return None
    listed = [each for _, each, _ in pickletools.genops(base64.b64decode(entry[":serialized:"]))]
    kind = next(each for each in listed if isinstance(each, str) and each[1:].isdigit())
    content = [each for each in listed if isinstance(each, bytes | bytearray)][-1]
    return np.frombuffer(content, kind).reshape(-1, size)


def _is_typical(rows: Array, cloud: Array) -> Array:
    """Returns a mask of the `rows` that are close to `cloud`, by Mahalanobis distance.

    The entries' squares are included, so it notices if sin² + cos² is no longer 1.
    """
    rows, cloud = (np.hstack([x, x.astype(float) ** 2]) for x in (rows, cloud))
    centre, spread = cloud.mean(axis=0), cloud.std(axis=0) + 1e-3 * abs(cloud).max(axis=0) + 1e-6
    rows, cloud = (rows - centre) / spread, (cloud - centre) / spread
    covariance = cloud.T @ cloud / len(cloud) + 1e-9 * np.eye(len(centre))
    return np.asarray((rows * np.linalg.solve(covariance, rows.T).T).mean(axis=1) < _TYPICAL**2)
