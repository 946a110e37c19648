"""Fit the source simulator to a task's logs and a few target transitions, and train in it.

After each of `rounds` stretches of simulated training, the policy takes `probe_steps` on the
target. If the simulator mispredicts them it is fitted again, and if it still does, the rest of
the budget goes to learning on the target. When even the first fit fails, nothing is simulated.

Once a fit has failed, the result is the source policy, unless the agent beats it in a trial on the
target. With `probe_steps: 0` the target is never stepped, so there is no such trial.

If the first fit fails and a trial is too short for two whole episodes, the source policy always
stays. So few steps can neither train nor test a new policy.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Literal, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

import carryover

Act = Callable[[np.ndarray], np.ndarray]

MAX_FIT_STEPS = 200_000
"""The most simulator steps for one fit. Of a small budget it may take half."""
AIM = 0.05
"""A fit searches on for this share of the tolerance: a local minimum can be just tolerable."""
LEAST_PROBE = 16
EARLIER_STEPS = 1000
"""The default for each earlier robot."""
MAX_TRIAL_STEPS = 6000
"""The most target steps for one trial of a policy. Of a small budget it may take a quarter."""


def is_clearly_higher(first: list[float], second: list[float]) -> bool:
    """Whether a one-sided t test at 5% finds the mean of `first` above that of `second`."""
    from scipy.special import stdtrit  # Slow to import, and few runs get here.

    if min(len(first), len(second)) < 2:
        return False
    error = np.sqrt(sum(np.var(each, ddof=1) / len(each) for each in (first, second)))
    margin = stdtrit(2 * min(len(first), len(second)) - 2, 0.95) * error
    return bool(np.mean(first) - np.mean(second) > margin)


class Calibration(carryover.Method):
    class Options(carryover.Options):
        simulator_steps: int = Field(1_000_000, ge=1, le=1_000_000)
        probe_steps: int = Field(400, ge=0, le=10_000)
        rounds: int = Field(2, ge=1, le=20)
        tolerance: float = Field(0.02, gt=0)
        start: Literal["random", "source"] = "source"
        family: carryover.Shift | None = None
        earlier_robots: int | None = Field(None, ge=2, le=100)
        earlier_steps: int | None = Field(None, ge=LEAST_PROBE, le=10_000)

        @model_validator(mode="after")
        def _family_is_whole(self) -> Self:
            if bool(self.family and self.family.ranges) != bool(self.earlier_robots):
                raise ValueError(
                    "give both `earlier_robots` and a `family` with ranges, or neither"
                )
            if self.earlier_steps and not self.earlier_robots:
                raise ValueError("`earlier_steps` are those on each of `earlier_robots`. Add those")
            return self

        @field_validator("probe_steps")
        @classmethod
        def _none_or_enough(cls, steps: int) -> int:
            if 0 < steps < LEAST_PROBE:
                raise ValueError(f"must be at least {LEAST_PROBE}, or 0 to learn from logs alone")
            return steps

        @property
        def starts_from_source(self) -> bool:
            return self.start == "source"

        @property
        def needs_logs(self) -> bool:
            return not self.probe_steps

    options: Options
    needs_state = True
    uses_logs = True
    cost = 0
    saved = (
        *("fitted", "in_source", "probes", "rng", "error"),
        *("earlier", "round", "probed", "falls_back"),
        *("keeps_source", "source_returns", "last_trial"),
    )

    def start(self) -> None:
        context, options = self.context, self.options
        if options.starts_from_source:
            self.load_source(noise=False, critic=False)
        self._probe_steps = min(options.probe_steps, context.target.budget // (options.rounds + 1))
        if self._probe_steps < LEAST_PROBE:
            self._probe_steps = 0
        # Predicting a noisy probe takes some forty simulator steps for each of its own.
        self._check_steps = self._probe_steps * int(
            np.clip(options.simulator_steps // 50_000, 1, 20)
        )
        self.fitted = context.source.fitted(context.logs)
        self.in_source = self.simulator_learner(self.fitted.vary)
        self.probes = context.target.robots(2, context.rng("probes"))
        self.rng = context.rng("calibrate")
        self.error, self.earlier, self.round, self.probed = np.inf, 0, 0, 0
        self.falls_back = not (self._probe_steps or context.logs)
        self.keeps_source, self.last_trial = self.falls_back, 0
        self.source_returns: list[float] = []
        if self.falls_back:
            self._prepare_fallback()

    @property
    def progress(self) -> float:
        """The share of the budget spent on learning on the target, which follows the probes."""
        return (self.context.target.steps - self.probed) / (self.context.target.budget or 1)

    def policy(self) -> Act:
        return self.context.source_policy if self.keeps_source else super().policy()

    def learn(self) -> None:
        while self.earlier < (self.options.earlier_robots or 0):
            self.context.log({"earlier_error": self._fit_an_earlier_robot()})
        while not (self.falls_back or self.keeps_source) and self.round <= self.options.rounds:
            self._simulate()
            scalars = self._check()
            self.round += 1
            self.context.log(scalars)
        if self.falls_back:
            self._learn_on_target()

    def _fit_an_earlier_robot(self) -> float:
        source, options = self.context.source, self.options
        rng = self.context.rng(f"earlier robot {self.earlier}")
        robots = source.earlier_robot(options.family, 2, rng)
        fitted = source.fitted(of_earlier=True)
        fitted.add(self._probe(robots, options.earlier_steps or EARLIER_STEPS))
        error = fitted.fit(MAX_FIT_STEPS, AIM * options.tolerance)
        if error <= options.tolerance:
            self.fitted.learn_from(fitted)
        self.earlier += 1
        return error

    def _simulate(self) -> None:
        source, options = self.context.source, self.options
        # Each check still to come predicts its own probe in the simulator.
        budget = options.simulator_steps - (options.rounds + 1 - self.round) * self._check_steps
        until = budget * self.round // options.rounds
        while (left := until - source.steps) >= self.in_source.robots.count:
            self.context.log(self.in_source.iterate(self, left, source.steps / budget))

    def _check(self) -> dict[str, float]:
        """Probe the target, and refit if the simulator did not foresee what happened."""
        options, aim = self.options, AIM * self.options.tolerance
        if self._probe_steps:
            self.fitted.add(self._probe(self.probes, self._probe_steps))
            self.probed = self.context.target.steps
        if self._probe_steps and self.round:
            self.error = self.fitted.error(min(self._check_steps, self._left), aim)
        allowance = min(self._left, MAX_FIT_STEPS, options.simulator_steps // 2)
        has_new_rows = self._probe_steps or not self.round
        if self.error > options.tolerance and has_new_rows and allowance > self._probe_steps:
            self.error = self.fitted.fit(allowance, aim)
            self.fitted.match(self.in_source.robots)
        is_trusted = self.error <= options.tolerance
        if not is_trusted and has_new_rows:
            self._distrust()
        return {
            "prediction_error": self.error,
            "trusted": int(is_trusted),
            "falls_back": int(self.falls_back),
            "action_delay": self.fitted.action_delay,
        }

    def _distrust(self) -> None:
        self.falls_back, self.keeps_source = bool(self._probe_steps), True
        outcome = "It keeps the source policy. To train in this fit anyway, raise `tolerance`"
        if self.falls_back:
            outcome = (
                "It falls back on learning in the target, and keeps the source policy until "
                "the new one beats it there"
            )
            self._prepare_fallback()
        sys.stderr.write(
            f"warning: calibrate's fit leaves an error of {self.error:.2g} unexplained, above its "
            f"tolerance of {self.options.tolerance:g}. {outcome}.\n"
        )

    def _prepare_fallback(self) -> None:
        """Prepares to learn on the target: resets PPO's noise, or loads the source's critics."""
        context = self.context
        if context.learner == "ppo":
            self.agent.reset_noise()
        elif self.options.starts_from_source and not (self.round or context.is_imported):
            # The source's critics may have another shape. Then the new ones stay.
            with suppress(carryover.InputError):
                self.load_source(noise=True, critic=True)

    def _learn_on_target(self) -> None:
        """Try the agent now and then until it has beaten the source policy, and at the end."""
        target, count = self.context.target, self.learner.robots.count
        trial_steps = min((target.budget - self.probed) // 4, MAX_TRIAL_STEPS)
        if not self.last_trial:
            has_trained_in_simulator = self.round > 1
            returns, are_whole = self._trial(self.context.source_policy, trial_steps)
            # Cut episodes show only a large gain, and so few target steps cannot bring one.
            self.source_returns = returns if are_whole or has_trained_in_simulator else []
            self.last_trial = target.steps
            if has_trained_in_simulator:
                self._choose_policy(trial_steps)
        while (left := target.remaining - trial_steps) >= count:
            scalars = self.learner.iterate(self, left, self.progress)
            is_due = self.keeps_source and target.steps - self.last_trial >= 3 * trial_steps
            if is_due or target.remaining - trial_steps < count:
                self._choose_policy(trial_steps)
            self.context.log({**scalars, "keeps_source": int(self.keeps_source)})

    def _choose_policy(self, trial_steps: int) -> None:
        """Tries the agent, and keeps it only if it clearly beat the source and stays ahead."""
        returns, _ = self._trial(self.agent.policy(), trial_steps)
        if self.keeps_source:
            self.keeps_source = not is_clearly_higher(returns, self.source_returns)
        else:
            self.keeps_source = bool(np.mean(returns) < np.mean(self.source_returns))
        self.last_trial = self.context.target.steps

    def _trial(self, policy: Act, steps: int) -> tuple[list[float], bool]:
        """Episodes' returns on the target, and whether `steps` sufficed for whole episodes."""
        robots, target = self.probes, self.context.target
        end, returns = target.steps + steps, list[float]()
        while target.steps + robots.count <= end:
            robots.restart()
            totals, running = np.zeros(robots.count), np.arange(robots.count)
            while len(running) and target.steps + len(running) <= end:
                step = robots.step(policy(robots.observations[running]), running)
                totals[running] += step.rewards
                running = running[~step.ended]
            if len(running):
                return returns or totals.tolist(), bool(returns)
            returns += totals.tolist()
        return returns, True

    @property
    def _left(self) -> int:
        return self.options.simulator_steps - self.context.source.steps

    def _probe(self, robots: carryover.Robots, count: int) -> carryover.Transitions:
        """Takes `count` steps to fit to: with the source policy at first, later the agent's."""
        robots.restart()
        steps = []
        for _ in range(count // robots.count):
            actions, _ = self.agent.sample(robots.observations, self.rng)
            if not self.round and self.options.start == "random":
                actions = actions + self.context.source_policy(robots.observations)
            steps.append(robots.step(actions))
        return carryover.Transitions(*map(np.stack, zip(*steps, strict=True)))
