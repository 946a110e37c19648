"""The simulator that `calibrate` fits, on cheetahs that Gymnasium steps."""

import gymnasium
import numpy as np

from carryover.fitting.logs.log import Log
from carryover.fitting.prior import Earlier
from carryover.fitting.simulator import FittedSimulator, simulator_of
from carryover.shifts.settings import Robot


def rewired(rows=60):
    """Its actions repeat every eight steps, so reversed ones look four steps late."""
    env, rng = gymnasium.make("HalfCheetah-v5").unwrapped, np.random.default_rng(0)
    env.model.actuator_gear[:] *= -1
    env.reset(seed=0)
    actions = 0.6 * np.sin(np.arange(rows)[:, None] * np.pi / 4 + np.arange(6))
    actions += rng.uniform(-0.2, 0.2, actions.shape)
    states = []
    for action in actions:
        states.append(env.state_vector())
        env.step(action)
    log = Log(np.array(states), actions, np.arange(rows))
    return FittedSimulator(simulator_of(Robot(name="HalfCheetah-v5")), log, None)


def test_reversed_motors_are_not_taken_for_a_delay():
    fitted = rewired()
    assert fitted.fit(30_000, 1e-3) < 1e-3
    assert fitted.action_delay == 0


def test_a_prior_that_misleads_does_not_spoil_the_fit():
    fitted, rng = rewired(), np.random.default_rng(0)
    fitted._earlier = [Earlier(rng.normal(0, 1, len(fitted._vector)), None, 9) for _ in range(2)]
    assert fitted.fit(60_000, 1e-3) < 1e-3
