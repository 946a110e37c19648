"""A simulator that follows a robot: the rows seen so far, the fit to them, and robots like it."""

from collections.abc import Callable

import mujoco
import numpy as np

from carryover.arrays import Array
from carryover.errors import InputError
from carryover.fitting.fit import HELD_OUT_ROWS, Fit, fit, judge
from carryover.fitting.kalman import Filtered, Variances
from carryover.fitting.logs.log import Log, ages_of, joined, pieces_from, split
from carryover.fitting.predictor import Guess, Predictor, Simulator
from carryover.fitting.uncertainty import spread
from carryover.shifts.physics import Physics
from carryover.shifts.settings import Fitted, Robot
from carryover.simulation.metered import Robots
from carryover.simulation.models import quiet
from carryover.simulation.simulator import Transitions, make_engine

_WORK = 27_000_000
"""Physics steps times degrees of freedom for a fit of its own: some twenty seconds."""
_EXACT = 1e-5


def simulator_of(robot: Robot, charge: Callable[[int], None] = lambda steps: None) -> Simulator:
    engine = make_engine(robot, 1)

    def predict(states: Array, actions: Array) -> Array:
        charge(len(states))
        return engine.predict(states, actions.clip(engine.low, engine.high))

    rest = np.zeros(len(engine.low)).clip(engine.low, engine.high)
    return Simulator(Physics(engine.model), engine.model, predict, rest, engine.period)


def thorough_fit(predictor: Predictor) -> Fit:
    """As many steps as take about the same time on any small robot."""
    model, period = predictor.simulator.model, predictor.simulator.period
    stages = 4 if model.opt.integrator == mujoco.mjtIntegrator.mjINT_RK4 else 1
    work = round(period / model.opt.timestep) * stages * model.nv
    return fit(predictor, int(np.clip(_WORK // work, 200_000, 600_000)), _EXACT)


def on_held_out(predictor: Predictor, found: Fit) -> Filtered:
    """The fitted model's predictions of the rows that the fit never saw."""
    pieces = split(predictor.log)[1].first(HELD_OUT_ROWS)
    return predictor.filtered(found.guess, pieces, found.variances)


def fitted_robot(robot: Robot, log: Log) -> Robot:
    predictor = Predictor(simulator := simulator_of(robot), log)
    with quiet():
        found = thorough_fit(predictor)
        errors = predictor.errors(on_held_out(predictor, found))
    if not errors.is_explained:
        raise InputError(
            f"no parameters explain the logs: the fit's error is {errors.error:.2g}, and noise "
            f"accounts for {errors.noise:.2g}. So returns in the fitted simulator would not be "
            "your robot's. See where it fails with `carryover fit`, and correct the model or the "
            "logs, or give the task a `shift` or `target`"
        )
    fitted = Fitted(
        changes=simulator.physics.named(found.guess.vector),
        action_delay=found.guess.delay,
        noise=tuple(found.noise.tolist()),
    )
    return robot.model_copy(update={"fitted": fitted})


class FittedSimulator:
    """It learns of the target from the rows that it is given, and cannot reach it."""

    saved = ("_logs", "_amounts", "_vector", "_spread", "_variances", "_noise", "action_delay")

    def __init__(self, simulator: Simulator, log: Log | None) -> None:
        self._simulator, size = simulator, simulator.physics.size
        self._logs = [log] if log else []
        self._amounts: Array | None = None
        self._vector: Array = np.zeros(size)
        self._spread: Array = np.zeros((size, 0))
        self._variances = Variances(*np.full((2, 2 * simulator.model.nv), 1e-6))
        self._noise: Array = np.zeros(simulator.model.nq + simulator.model.nv)
        self.action_delay = 0

    def restored(self) -> None:
        self._logs = [Log(*log) for log in self._logs]
        self._variances = Variances(*self._variances)

    def add(self, steps: Transitions) -> None:
        """Successive steps of robots that had just been restarted, as (time, robots, ...)."""
        states, actions, starts = [], [], []
        for robot in range(steps.states.shape[1]):
            ends = np.flatnonzero(steps.ended[:-1, robot]) + 1
            for times in np.split(np.arange(len(steps.states)), ends):
                # A diverged step has no next state.
                whole = times[~steps.diverged[times, robot]]
                states += [steps.states[times[:1], robot], steps.next_states[whole, robot]]
                actions.append(steps.actions[[*whole, times[-1]], robot])
                starts.append(np.arange(len(whole) + 1) == 0)
        ages = ages_of(np.concatenate(starts))
        self._logs.append(Log(np.concatenate(states), np.concatenate(actions), ages))

    def fit(self, steps: int, aim: float) -> float:
        """Fit all rows, for at most `steps` simulator steps or until the error is below `aim`.

        Gives the error on held-out rows that noise does not explain.
        """
        if len((log := joined(self._logs)).steps) < 2:
            return np.inf
        start = None if self._amounts is None else (self._amounts, self.action_delay)
        found = fit(Predictor(self._simulator, log), steps, aim, start)
        self._amounts, (self._vector, self.action_delay) = found.amounts, found.guess
        self._variances, self._noise = found.variances, found.noise
        if found.information:
            self._spread = spread(self._simulator.physics, found.information, self._vector)
        return found.errors.unexplained

    def error(self, steps: int, aim: float) -> float:
        """The same error on the rows that were added last, with no new fit."""
        log = joined(self._logs)
        if not len(rows := pieces_from(log, len(log.ages) - len(self._logs[-1].ages))):
            return np.inf
        guess, predictor = Guess(self._vector, self.action_delay), Predictor(self._simulator, log)
        return judge(predictor, guess, self._variances, rows, steps, aim).unexplained

    def vary(self, model: mujoco.MjModel, rng: np.random.Generator) -> None:
        """Give a model parameters that are drawn from the fit's uncertainty."""
        draw = self._spread @ rng.standard_normal(self._spread.shape[1])
        self._simulator.physics.apply(self._vector + draw, model)

    def match(self, robots: Robots) -> None:
        """Restart robots of the source with the fit's delay and noise."""
        robots._simulator.set_signals(self.action_delay, self._noise)
        robots.restart()
        robots.stagger()
