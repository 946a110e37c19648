"""One transfer run: a method, its two worlds and its learning curve."""

import sys
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from carryover.arrays import Array
from carryover.errors import RunError
from carryover.fitting.stored import StoredFit
from carryover.hashing import store_root
from carryover.inputs.files import PolicyFile
from carryover.learners.policy import Act, Policy
from carryover.methods.base.context import Context, Folders
from carryover.methods.base.worlds import Logged, Source, Target, draws
from carryover.simulation.metered import BudgetSpent, Meter
from carryover.simulation.models import quiet, stop_profiling
from carryover.study.methods import settings_of
from carryover.study.transfer import TransferRun
from carryover.transfer.evaluation import Curve, Evaluator
from carryover.transfer.scripts import as_policy, stop_sb3_at_the_budget
from carryover.transfer.shared_fit import fitted_target, shared_fit, subject_in

_RESERVED = ("steps", "simulator_steps", "task", "method", "seed", "key")
"""Columns of the tables. A method's scalar of such a name gets an underscore after it."""
FITTED = "fitted_simulator"
"""The key in result.json that lets a run be scored again without its logs."""


def _logged(run: TransferRun, store: Path) -> tuple[Logged, int]:
    subject = subject_in(run)
    fit = cache(lambda: StoredFit.read(shared_fit(run, subject, store)))
    return Logged(subject.log, fit, subject.settings), subject.recordings.length


def _columns(scalars: Mapping[str, Any]) -> dict[str, float]:
    columns: dict[str, float] = {}
    for name, value in scalars.items():
        try:
            number = int(value) if isinstance(value, int) else float(value)
        except (TypeError, ValueError, RuntimeError):
            raise RunError(f"the scalar {name!r} must be one number, not {value!r:.60}") from None
        columns[f"{name}_" if name in _RESERVED else str(name)] = number
    return columns


def _no_source_policy(observations: Array) -> Array:
    raise RunError("this run has no source policy")


def _is_imported(run: TransferRun, source_policy: Act | None) -> bool:
    """Whether another library trained it, so that a learner must copy or distil it."""
    if run.has_users_source:
        return not (isinstance(source_policy, Policy) and source_policy.trained_by)
    return isinstance(run.source_policy, PolicyFile)


class Experiment:
    saved = ("method", "curve", "target_meter", "source_meter", "source")

    def __init__(
        self,
        run: TransferRun,
        source_policy: Act | None,
        log: Callable[[Mapping[str, float]], None],
        store: Path | None = None,
        folders: Folders | None = None,
    ) -> None:
        stop_profiling()
        logged, length = _logged(run, store or store_root()) if run.logs else (None, 0)
        target = fitted_target(run.source, logged.fit()) if logged and run.is_fitted else run.target
        self._of_logs: dict[str, Any] = {"logged_steps": length} if logged else {}
        if target.fitted:
            self._of_logs["scored_in_fitted_simulator"] = True
            self._of_logs[FITTED] = target.fitted.model_dump_json()
        self._evaluator = Evaluator(target, run.seed, run.evaluation.episodes)
        final = self._evaluator
        if run.evaluation.final_episodes not in (None, run.evaluation.episodes):
            final = Evaluator(target, run.seed, run.evaluation.final_episodes)
        self._budget = run.steps
        self.curve = Curve(self._evaluator, final, run.steps, run.evaluation.points)
        self.target_meter, self.source_meter = Meter(run.budget, self._reach), Meter()
        settings, simulator = run.method, self._evaluator.simulator
        self.source = Source(run.source, self.source_meter, logged)
        self._has_ranges = target.has_ranges
        privileged = 0
        if run.learning.is_privileged:
            privileged = max(draws(target), self.source.draws(settings.written.get("ranges")))
        context = Context(
            seed=run.seed,
            learner=run.learner,
            learning=run.learning,
            options=settings.written,
            observation_size=simulator.observations.shape[1],
            low=simulator.engine.low,
            high=simulator.engine.high,
            target=Target(target, self.target_meter, run.budget, reveals=bool(privileged)),
            source=self.source,
            source_policy=source_policy or _no_source_policy,
            log=lambda scalars: log(self._counts("steps") | _columns(scalars)),
            logs=logged.log if logged else None,
            is_imported=_is_imported(run, source_policy),
            privileged=privileged,
            _folders=folders,
        )
        if run.is_trained_apart:
            context = replace(context, options={})
            settings = settings_of("zero-shot")(kind="zero-shot")
        self._spaces = context.observation_size, context.low, context.high
        stop_sb3_at_the_budget()
        self.method = settings.method_class()(context)

    @property
    def is_resumable(self) -> bool:
        return "saved" in vars(type(self.method))

    def run(self) -> None:
        with quiet():
            try:
                self.method.learn()
            except BudgetSpent:
                sys.stderr.write("The budget is spent. The rest of `learn` does not run.\n")
            if self.target_meter.refused:
                raise self.target_meter.refused
            self._reach(self._budget + 1)

    def policy(self) -> Act:
        """The method's policy now, as it is scored and stored."""
        return as_policy(self.method.policy(), *self._spaces)

    def result(self) -> dict[str, Any]:
        policy = self.policy()
        layers = policy.layers if isinstance(policy, Policy) else []
        with quiet():
            random = self._evaluator.random_score()
        earlier = {
            "earlier_steps": self.source.earlier_meter,
            "earlier_fit_steps": self.source.earlier_fit_meter,
        }
        counters: list[Meter | Curve] = [self.target_meter, self.source_meter, self.curve]
        return self._counts("target_steps") | {
            "final_return": self.curve.returns[-1],
            "random_return": float(random.returns.mean()),
            "diverged": random.diverged + sum(counter.diverged for counter in counters),
            "parameters": sum(weight.size + bias.size for weight, bias in layers) or None,
            **self._of_logs,
            **({"worst_tenth": self.curve.worst_tenth} if self._has_ranges else {}),
            **{name: meter.steps for name, meter in earlier.items() if meter.steps},
        }

    def _counts(self, name: str) -> dict[str, Any]:
        return {name: self.target_meter.steps, "simulator_steps": self.source_meter.steps}

    def _reach(self, steps: int) -> None:
        if not hasattr(self, "method"):
            raise RunError("a method may step the target in `learn` and its hooks, not in `start`")
        self.curve.reach(steps, self.policy)
