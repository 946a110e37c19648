"""A simulator that follows a robot: the rows seen so far, the fit to them, and robots like it."""

from collections.abc import Callable
from dataclasses import replace

import mujoco
import numpy as np

from carryover.arrays import Array
from carryover.fitting.fit import fit, judge
from carryover.fitting.freedom import ROLLOUTS_ONLY, Freedom
from carryover.fitting.kalman import Variances
from carryover.fitting.logs.log import Log, ages_of, joined, pieces_of
from carryover.fitting.predictor import EditableSimulator, Guess, Predictor
from carryover.fitting.prior import Earlier, Information, learned_prior
from carryover.fitting.settings import FitSettings
from carryover.fitting.stored import StoredFit
from carryover.fitting.tangent import per_entry
from carryover.fitting.uncertainty import spread
from carryover.shifts.physics import Physics
from carryover.shifts.settings import Fitted, Robot
from carryover.simulation.metered import Robots
from carryover.simulation.simulator import Transitions, make_engine


def simulator_of(
    robot: Robot,
    charge: Callable[[int], None] = lambda steps: None,
    settings: FitSettings | None = None,
) -> EditableSimulator:
    """Returns the robot's simulator for the filter-error fit."""
    engine = make_engine(robot, 1)
    freedom = Freedom.of(physics := Physics(engine.model), settings)
    freedom = freedom.without(np.isin(physics.quantities, ROLLOUTS_ONLY))
    return EditableSimulator(freedom, engine.model, engine.period, charge)


class FittedSimulator:
    """A copy of the source simulator that can be fitted to a robot's motion.

    Create the copy with `self.context.source.fitted()`. Call `add` with the robot's steps, and then
    call `fit`. docs/fit.md describes the fit.

    To train in a copy named `fitted`, make these calls in order:

    - `learner = self.simulator_learner(fitted.vary)` creates a loop with the fitted parameters.
    - `fitted.match(learner.robots)` adds the delays and sensor noise. Repeat it after each `fit`.
    - `self.learn_in_simulator(learner, steps)` trains the agent.

    Attributes:
        action_delay: The fitted delay of the actions, in control steps.
    """

    saved = (
        *("_logs", "_amounts", "_vector", "_spread", "_variances", "_noise"),
        *("action_delay", "_velocity_delay", "_is_shared", "_earlier"),
    )

    def __init__(
        self, simulator: EditableSimulator, log: Log | None, shared: StoredFit | None
    ) -> None:
        """`shared` is the study's fit of `log`. It is used until further rows are added."""
        self._simulator, self._shared, physics = simulator, shared, simulator.physics
        model = simulator.model
        sizes = model.nq + model.nv, model.nu
        is_alike = log and (log.states.shape[1], log.actions.shape[1]) == sizes
        self._logs = [log] if log and is_alike else []
        self._amounts: Array | None = None
        self._vector: Array = np.zeros(physics.size)
        self._spread: Array = np.zeros((physics.size, 0))
        self._variances = Variances(*np.full((2, 2 * model.nv), 1e-6))
        self._noise: Array = np.zeros(model.nq + model.nv)
        self.action_delay, self._velocity_delay, self._is_shared = 0.0, 0.0, bool(shared)
        self._earlier: list[Earlier] = []
        self._information: Information | None = None
        if shared:
            fitted = shared.for_simulator(physics, simulator.period)
            self._vector, self._noise = shared.vector(physics), np.array(fitted.noise)
            self._spread = spread(physics, shared.information(physics), self._vector)
            self.action_delay, self._velocity_delay = fitted.action_delay, fitted.velocity_delay

    def restored(self) -> None:
        self._logs = [Log(*log) for log in self._logs]
        self._variances = Variances(*self._variances)
        self._earlier = [Earlier(v, i and Information(*i), d) for v, i, d in self._earlier]

    def learn_from(self, other: "FittedSimulator") -> None:
        """Uses the parameters of a similar robot as a first guess, so that `fit` needs less data.

        If the guess turns out to make the fit much worse, `fit` ignores the guess.

        Args:
            other: A simulator that you fitted to an `earlier_robot`. If you have several, call
                `learn_from` once for each.
        """
        self._earlier.append(Earlier(other._vector, other._information, other.action_delay))

    def add(self, steps: Transitions) -> None:
        """Adds a robot's steps to the data to fit.

        Args:
            steps: Consecutive `carryover.Transitions`, as (time, robots, ...). They must begin
                at the start of an episode, so call `robots.restart()` before you collect them.
                To join a list of results of `robots.step`, use
                `carryover.Transitions(*map(np.stack, zip(*steps)))`.
        """
        states, actions, starts = [], [], []
        for robot in range(steps.states.shape[1]):
            ends = np.flatnonzero(steps.ended[:-1, robot]) + 1
            for times in np.split(np.arange(len(steps.states)), ends):
                # A diverged step has no next state.
                whole = times[~steps.diverged[times, robot]]
                states += [steps.states[times[:1], robot], steps.next_states[whole, robot]]
                actions.append(steps.actions[[*whole, times[-1]], robot])
                starts.append(np.arange(len(whole) + 1) == 0)
        ages, self._is_shared = ages_of(np.concatenate(starts)), False
        self._logs.append(Log(np.concatenate(states), np.concatenate(actions), ages))

    def fit(self, steps: int, aim: float) -> float:
        """Fits the simulator to all the data that you have added.

        If you passed logs when you created this copy, carryover has already fitted it to them. You
        then need `fit` only after you call `add` or `learn_from`.

        Args:
            steps: The most simulator steps that the fit may use.
            aim: The fit stops when its error is below this number.

        Returns:
            The simulator's error in predicting the next state, on held-out data. A perfect
            simulator has an error of 0. Predicting that the state never changes gives about 1.
            Sensor noise does not count as error. With no data, the result is infinite.
        """
        if self._shared and self._is_shared and not self._earlier:
            errors = self._shared.summary["rollout_error"]
            return 0.0 if self._shared.summary["explained"] else errors["fitted"] / errors["hold"]
        if not self._logs or len((log := joined(self._logs)).steps) < 2:
            return np.inf
        start = None if self._amounts is None else (self._amounts, int(self.action_delay))
        simulator = plain = self._simulator
        if self._earlier:
            simulator = replace(plain, freedom=plain.freedom.toward(learned_prior(self._earlier)))
        predictor = Predictor(simulator, log)
        found = fit(predictor, steps // 2 if self._earlier else steps, aim, start)
        if self._earlier and found.errors.unexplained > aim:
            rival = fit(Predictor(plain, log), steps - predictor.steps, aim)
            if rival.errors.unexplained < found.errors.unexplained / 2:
                simulator, found, self._earlier = plain, rival, []
        self._information = found.information
        self._amounts, self.action_delay = found.amounts, found.guess.delay
        self._vector = simulator.freedom.allowed(found.guess.vector)
        self._variances, self._noise = found.variances, per_entry(plain.model, found.noise)
        self._velocity_delay = 0.0
        if found.information:
            self._spread = spread(self._simulator.physics, found.information, self._vector)
        return found.errors.unexplained

    def error(self, steps: int, aim: float) -> float:
        """Tests the simulator on the data from your latest `add`, without fitting it again.

        The result is a prediction error, on the same scale as the result of `fit`.

        Args:
            steps: The most simulator steps that the measurement may use.
            aim: The largest prediction error that you accept. The test starts with a quick
                estimate. If that is at most `aim`, the test returns it and takes no more steps.
        """
        log = joined(self._logs)
        first = len(log.ages) - len(self._logs[-1].ages)
        if not len(rows := pieces_of(log.steps[log.steps >= first])):
            return np.inf
        unbound = replace(self._simulator, freedom=Freedom.of(self._simulator.physics))
        guess, predictor = Guess(self._vector, self.action_delay), Predictor(unbound, log)
        return judge(predictor, guess, self._variances, rows, steps, aim).unexplained

    def vary(self, model: mujoco.MjModel, rng: np.random.Generator) -> None:
        """Writes the fitted parameters into `model`, with some random variation.

        A parameter varies more if the fit is less sure of its value.

        Pass this function as the argument `vary` of `simulator_learner` or `source.robots`.
        """
        draw = self._spread @ rng.standard_normal(self._spread.shape[1])
        self._simulator.physics.apply(self._vector + draw, model)

    def match(self, robots: Robots) -> None:
        """Gives `robots` the delays and the sensor noise of the robot that you fitted.

        Each of the `robots` starts a new episode.

        Args:
            robots: Copies of the source robot, such as the result of `source.robots`.
        """
        delays = {"action_delay": self.action_delay, "velocity_delay": self._velocity_delay}
        robots._simulator.set_signals(Fitted(changes={}, noise=tuple(self._noise), **delays))
        robots.restart()
        robots.stagger()
