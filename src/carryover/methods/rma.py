"""Rapid Motor Adaptation (Kumar et al. 2021, arXiv 2107.04034). It takes no target step.

A teacher learns on a family of source robots, and sees each episode's drawn values. An estimator
then learns to infer those from the history, on robots that the two of them drive.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

import carryover

ROBOTS, ROLLOUT, RESTART_EVERY = 64, 32, 8
"""Robots restart after that many rollouts, so that the estimator meets many of them."""
KEPT_ROWS, MINIBATCH, UPDATES, RATE = 50_000, 256, 32, 3e-3
SCORED_ROBOTS = 16
SCORED_SHARE = 0.05
"""The share of the simulator steps that compare the student with its teacher."""


class RapidMotorAdaptation(carryover.Method):
    class Options(carryover.Options):
        simulator_steps: int = Field(1_500_000, ge=1, le=10**9)
        ranges: carryover.Shift | None = None
        student_share: float = Field(0.2, gt=0, lt=0.9)
        estimator_width: int = Field(128, ge=1, le=512)
        default_history: ClassVar[int] = 8
        needs_ranges: ClassVar[bool] = True

    options: Options
    uses_source_policy = False
    uses_target = False
    saved = (
        *("teacher", "teaching", "robots", "moments", "estimator", "optimiser"),
        *("rng", "rollouts", "rows"),
    )

    def start(self) -> None:
        import torch

        context, options = self.context, self.options
        self.teaching = self.simulator_learner(ranges=options.ranges, sees_drawn=True)
        self.teacher, self.rng, self.rollouts = self.teaching.agent, context.rng("estimator"), 0
        self.robots = self._robots(ROBOTS, "student")
        self.moments = carryover.Moments(context.observation_size)
        hidden = [options.estimator_width] * 2
        widths = [context.observation_size, *hidden, self.robots.drawn.shape[1]]
        layers = [
            part for pair in pairwise(widths) for part in (torch.nn.Linear(*pair), torch.nn.ReLU())
        ]
        self.estimator: Any = torch.nn.Sequential(*layers[:-1])
        self.rows = np.zeros((0, widths[0] + widths[-1]), np.float32)
        self.optimiser = torch.optim.Adam(self.estimator.parameters())

    def learn(self) -> None:
        source, options = self.context.source, self.options
        learning = int((1 - SCORED_SHARE) * options.simulator_steps)
        student_steps = int(options.student_share * options.simulator_steps)
        self.learn_in_simulator(self.teaching, learning - student_steps)
        while (left := learning - source.steps) >= ROBOTS:
            loss = self._imitate(min(ROLLOUT, left // ROBOTS), min(left / student_steps, 1))
            self.context.log({"estimator_loss": loss})
        if (length := (options.simulator_steps - source.steps) // (3 * SCORED_ROBOTS)) > 0:
            self.context.log(self._scores(length))

    def policy(self) -> carryover.Policy:
        layers = [
            (each.weight.numpy(force=True).copy(), each.bias.numpy(force=True).copy())
            for each in list(self.estimator)[::2]
        ]
        bounds = np.ones(len(layers[-1][1]))
        normaliser = {"mean": self.moments.mean.copy(), "std": self.moments.std}
        estimator = carryover.Policy(layers, -bounds, bounds, "relu", **normaliser)  # type: ignore[arg-type]
        return replace(self.teacher.policy(), training={}, estimator=estimator)

    def _robots(self, count: int, stream: str) -> carryover.Robots:
        rng = self.context.rng(stream)
        return self.context.source.robots(count, rng, ranges=self.options.ranges, reveals=True)

    def _imitate(self, length: int, share_left: float) -> float:
        """One rollout of the student, and a regression on the latest rows (DAgger).

        At first some robots explore on another's values, so that it learns to notice a wrong guess.
        """
        import torch

        if self.rollouts % RESTART_EVERY == 0:
            self.robots.restart()
        self.rollouts += 1
        student, robots, rows = self.policy(), self.robots, []
        is_misled = self.rng.random((ROBOTS, 1)) < share_left / 2
        wrong = self.rng.permutation(robots.drawn)
        for _ in range(length):
            rows.append(np.hstack([seen := robots.observations, robots.drawn]))
            guess = np.hstack([seen[:, : student.direct], wrong])
            robots.step(np.where(is_misled, self.teacher.sample(guess, self.rng)[0], student(seen)))
        new, size = np.concatenate(rows).astype(np.float32), self.context.observation_size
        self.moments.add(new[:, :size])
        self.rows = np.concatenate([self.rows, new])[-KEPT_ROWS:]
        self.optimiser.param_groups[0]["lr"] = RATE * share_left
        for _ in range(UPDATES):
            batch = self.rows[self.rng.integers(len(self.rows), size=MINIBATCH)]
            inputs, drawn = map(
                torch.from_numpy, (self.moments.normalise(batch[:, :size]), batch[:, size:])
            )
            loss = (self.estimator(inputs) - drawn).square().mean()
            self.optimiser.zero_grad()
            torch.autograd.backward(loss)
            self.optimiser.step()
        return float(loss.detach())

    def _scores(self, length: int) -> dict[str, float]:
        """Scores the teacher and the student. `shuffled` gives each robot another's history."""
        student, teacher = self.policy(), self.teacher.policy()
        assert student.estimator
        infer, size = student.estimator, teacher.widths[0] - self.robots.drawn.shape[1]
        estimates: dict[str, Callable[[carryover.Robots], np.ndarray]] = {
            "teacher": lambda robots: robots.drawn,
            "student": lambda robots: infer(robots.observations),
            "shuffled": lambda robots: infer(np.roll(robots.observations, 1, axis=0)),
        }
        scores = {}
        for name, estimate in estimates.items():
            robots = self._robots(SCORED_ROBOTS, "scores")
            totals, running = np.zeros(robots.count), np.ones(robots.count, dtype=bool)
            for _ in range(length):
                step = robots.step(
                    teacher(np.hstack([robots.observations[:, :size], estimate(robots)]))
                )
                totals += running * step.rewards
                if not (running := running & ~step.ended).any():
                    break
            scores[f"{name}_return"] = float(totals.mean())
        return scores
