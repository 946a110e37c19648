"""Episodes on a batch of robots: resets, time limits, delayed actions and noisy readings."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from carryover.arrays import Array
from carryover.shifts.blueprint import Origin
from carryover.shifts.family import MEMBERS, Family
from carryover.shifts.settings import Fitted, Robot
from carryover.simulation.batched import AntEngine, BatchedEngine
from carryover.simulation.engine import Engine, Vary
from carryover.simulation.locomotion import LOCOMOTION, Ant
from carryover.simulation.models import changed_model, has_hidden_state, locomotion_model, quiet
from carryover.simulation.robot import as_drawn
from carryover.simulation.sensors import Delay, History, Sensors
from carryover.simulation.user_robot import load_user_robot, rest_of, user_class


class Transitions(NamedTuple):
    """Steps of robots, as a named tuple of arrays.

    The shapes below are those of one `robots.step`. In a `carryover.Rollout`, each array has a
    time axis in front, as in (time, robots, action size).

    Attributes:
        observations: What the policy saw before the step, as (robots, observation size).
        states: MuJoCo's `qpos` followed by `qvel` before the step, as (robots, nq + nv). They
            include any sensor noise.
        actions: The actions that were sent, as (robots, action size). They are clipped.
        rewards: The task's reward for the step, as (robots,).
        next_observations, next_states: The same after the step. If the episode ended, they are
            its last values, from before the restart.
        terminated: True where the episode ended before its time limit, as (robots,).
        truncated: True where the time limit ended the episode, as (robots,).
        diverged: True where the simulation became unstable, as (robots,). Such a step has a
            reward of 0, and counts as `terminated`.
    """

    observations: Array
    states: Array
    actions: Array
    rewards: Array
    next_observations: Array
    next_states: Array
    terminated: Array
    truncated: Array
    diverged: Array

    @property
    def ended(self) -> Array:
        """True where the episode ended for any reason, as (robots,)."""
        ended: Array = self.terminated | self.truncated
        return ended


def stack(steps: Sequence[Transitions]) -> Transitions:
    """Successive steps as one, with time as the first axis."""
    return Transitions(*map(np.array, zip(*steps, strict=True)))


def concatenate(steps: Sequence[Transitions]) -> Transitions:
    """Returns `steps` concatenated along their first axis."""
    return Transitions(*map(np.concatenate, zip(*steps, strict=True)))


def batched_engine(robot: Robot, count: int, vary: Vary | None = None) -> Engine | None:
    origin: Origin
    with quiet():
        if kind := user_class(robot):
            task, origin = load_user_robot(robot, kind)
            if has_hidden_state(model := task.mj_model):
                return None
        elif found := locomotion_model(robot):
            model, origin = found
            task = LOCOMOTION[robot.name](model)
        else:
            return None
        family = Family(robot, model) if robot.has_ranges else None
        task.mj_model = model = changed_model(model, origin, robot)
    rest = rest_of(model) if kind else as_drawn(model)
    engine = (
        AntEngine(task, rest, count, vary)
        if isinstance(task, Ant)
        else BatchedEngine(task, rest, count, vary)
    )
    if family:
        engine.draw_from(family, origin)
    return engine


def make_engine(robot: Robot, count: int, vary: Vary | None = None) -> Engine:
    if engine := batched_engine(robot, count, vary):
        return engine
    from carryover.simulation.general import GeneralEngine

    return GeneralEngine(robot, count, vary)


class Simulator:
    """Runs episodes on a batch of robots. `observations` and `states` are the latest readings."""

    saved = (
        *("engine", "rng", "observations", "states", "ages", "limits"),
        *("delay", "sensors", "drawn"),
    )

    def __init__(
        self,
        robot: Robot,
        engine: Engine,
        count: int,
        rng: np.random.Generator,
        shows_drawn: bool = False,
    ) -> None:
        """With `shows_drawn`, an observation has the episode's drawn values, and no history."""
        self.engine, self.rng, self._shows_drawn = engine, rng, shows_drawn
        self.sensors = Sensors(robot, engine, count)
        self.delay = Delay(robot.action_delay, count, len(engine.low))
        self._history = History(None if shows_drawn else robot.history, engine.low, engine.high)
        self._all, self._family = np.arange(count), engine.family if robot.has_ranges else None
        self.drawn = np.zeros((count, self._family.size if self._family else 0))
        observation, state = engine.start(0, 0)
        size = len(self._history.first(observation)) + (self.drawn.shape[1] if shows_drawn else 0)
        self.observations, self.states = np.zeros((count, size)), np.zeros((count, len(state)))
        self.ages = np.zeros(count, dtype=np.int64)
        self.limits = np.zeros(count, dtype=np.int64)
        if robot.fitted:
            self.set_signals(robot.fitted)
        self.restart()

    def set_signals(self, fitted: Fitted) -> None:
        """Uses a fit's delays and sensor noise from now on. Restart the robots afterwards."""
        self.delay = Delay(fitted.action_delay, len(self._all), len(self.engine.low))
        self.sensors.match(fitted)

    def restart(self, seeds: Sequence[int] | None = None) -> None:
        """Begin a new episode on every robot."""
        for slot in range(len(self.ages)):
            self._start(slot, None if seeds is None else seeds[slot])

    def stagger(self) -> None:
        """Cut the present episodes at evenly spread times, so that later ones are out of phase."""
        self.limits = -(-self.limits * (self._all + 1) // len(self._all))

    def step(self, actions: Array, slots: Array | None = None) -> Transitions:
        """Advance the robots in `slots`, or all. Actions are clipped to their bounds."""
        # A slice is several times as fast as a list of all rows.
        slots, rows = (self._all, slice(None)) if slots is None else (slots, slots)
        observations, states = self.observations[rows].copy(), self.states[rows].copy()
        actions = np.minimum(np.maximum(actions, self.engine.low), self.engine.high)
        outcome = self.engine.advance(slots, self.delay.push(slots, actions))
        next_observations, next_states = self.sensors.read(slots, *outcome[:2], self.rng)
        next_observations = self._history.after(observations, actions, next_observations)
        if self._shows_drawn:
            next_observations = np.hstack([next_observations, self.drawn[slots]])
        rewards, terminated, diverged = outcome.rewards, outcome.terminated, outcome.diverged
        if np.count_nonzero(diverged):
            # The episode ends where it stood, so that no wild number reaches a learner.
            next_observations[diverged] = observations[diverged]
            next_states[diverged] = states[diverged]
            rewards[diverged], terminated[diverged] = 0.0, True
        self.observations[rows], self.states[rows] = next_observations, next_states
        self.ages[rows] += 1
        truncated = outcome.truncated | (self.ages[rows] >= self.limits[rows])
        for slot in slots[terminated | truncated].tolist():
            self._start(slot, self._same_robot(slot))
        after = next_observations, next_states, terminated, truncated, diverged
        return Transitions(observations, states, actions, rewards, *after)

    def _same_robot(self, slot: int) -> int | None:
        """Returns a seed that repeats this slot's drawn robot, or None to draw a new robot.

        The shorter the episode was, the likelier a repeat. Otherwise robots that fall at once would
        give almost no data, and never be learned.
        """
        if not self._family or self.rng.random() < self.ages[slot] / self.limits[slot]:
            return None
        return int(self.rng.integers(2**38) * MEMBERS + self.engine.seeds[slot] % MEMBERS)

    def _start(self, slot: int, seed: int | None) -> None:
        seed = int(self.rng.integers(2**62)) if seed is None else seed
        noise = None
        if self._family:
            member, self.drawn[slot] = self._family.member(seed)
            if not self.sensors.is_fitted:
                self.delay.steps[slot], noise = member.action_delay, member.observation_noise
        self.sensors.clear(slot, noise)
        observation, state = self.engine.start(slot, seed)
        if self.delay.steps[slot]:
            self.delay.waiting[slot] = self.engine.hold(slot)
        read = self.sensors.read(
            self._all[slot : slot + 1], observation[None], state[None], self.rng
        )
        first = self._history.first(read[0][0])
        self.observations[slot] = np.append(first, self.drawn[slot]) if self._shows_drawn else first
        self.states[slot] = read[1][0]
        self.ages[slot], self.limits[slot] = 0, self.engine.time_limit


def simulate(
    robot: Robot,
    count: int,
    rng: np.random.Generator,
    vary: Vary | None = None,
    shows_drawn: bool = False,
) -> Simulator:
    return Simulator(robot, make_engine(robot, count, vary), count, rng, shows_drawn)
