"""Positive controls: what each method must do before a verdict on it means anything.

A study runs a control by holding its task and its rival. docs/controls.md gives the rules.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from carryover.analysis import metrics
from carryover.analysis.baselines import of_kind
from carryover.analysis.files import Tables
from carryover.analysis.intervals import ERROR_RATE, Interval, brief, t_interval
from carryover.analysis.runs import Groups, RunCurve
from carryover.analysis.sequential import BETTER, WORSE, Design
from carryover.analysis.significance import Lead
from carryover.arrays import Array
from carryover.shifts.settings import Shift, apply_amount
from carryover.study.study import Study
from carryover.study.transfer import TransferPart

PASSED, FAILED, NOT_RUN = "passed", "failed", "not run"
CLEAR_RISE = 0.1
"""A method has learned if it rises by this share of what the source policy gained in training."""

STUDENT_SHARE = 0.85

ControlResult = tuple[bool, str]
"""Whether a control passed, and the evidence in words."""


@dataclass(frozen=True)
class Control:
    """One row of `controls.csv`."""

    method: str
    control: str
    task: str
    outcome: str
    evidence: str


def control_rows(
    method: str, control: str, needs: str, outcomes: dict[str, ControlResult | None]
) -> list[Control]:
    """A row for each task that can serve as the control, or one that says what is missing."""
    rows = [
        Control(method, control, task, PASSED if outcome[0] else FAILED, outcome[1])
        for task, outcome in outcomes.items()
        if outcome
    ]
    return rows or [Control(method, control, "none", NOT_RUN, f"It needs {needs}.")]


def all_above_zero(leads: dict[str, Array]) -> ControlResult:
    """Passes if a plain t test finds each lead above 0. With one seed it never passes.

    The evidence gives no interval, since a difference has only the one in `comparisons`.
    """
    p_values = {name: Lead(values).p_value for name, values in leads.items()}
    evidence = " ".join(
        f"{name}: {brief(values.mean())} on average (n = {len(values)}, p = {p_values[name]:.2g})."
        for name, values in leads.items()
    )
    return max(p_values.values()) < ERROR_RATE / 2, evidence


@dataclass(frozen=True)
class MethodOnTask:
    """One method on one task. `part` holds that task alone."""

    part: TransferPart
    task: str
    method: str
    groups: Groups
    tables: Tables
    design: Design
    parts: Mapping[str, TransferPart] = field(default_factory=dict)
    """The same for every task of the study."""

    @property
    def settings(self) -> Any:
        return self.part.methods[self.method].settings

    def runs(self, method: str | None = None) -> list[RunCurve]:
        return self.groups[self.task, method or self.method]

    def lead(self, rival: str, metric: str) -> dict[str, Array]:
        name = f"{metric.replace('_', ' ').capitalize()} minus that of {rival}"
        return {name: metrics.differences(self.runs(), self.runs(rival), metric)}

    def twin(self, **changed: float) -> str | None:
        """The method that differs from this one in these settings alone."""
        entry = self.part.methods[self.method]
        wanted = entry.model_dump() | {"settings": self.settings.model_dump() | changed}
        twins = (label for label, one in self.part.methods.items() if one.model_dump() == wanted)
        return next(twins, None)

    def source_only(self) -> str | None:
        """A `darc` with weight 0, which trusts the source, and trains there as this method does."""
        task = self.part.tasks[self.task]

        def training(label: str) -> tuple[Any, ...]:
            entry: Any = self.part.methods[label]
            return entry.learning_on(task), entry.settings.simulator_steps

        trusting = (
            label
            for label, entry in self.part.methods.items()
            if entry.settings.kind == "darc" and entry.settings.written["weight"] == 0
        )
        return next((one for one in trusting if training(one) == training(self.method)), None)

    @property
    def is_unshifted(self) -> bool:
        task = self.part.tasks[self.task]
        is_same = task.target_robot == task.source_robot and not task.is_fitted
        return is_same or self.mass_factor == 1

    @property
    def mass_factor(self) -> float | None:
        """The factor on the total mass, if the task's shift is that and nothing else."""
        task = self.part.tasks[self.task]
        mass = task.shift.total_mass
        is_alone = task.target_robot == task.source_robot.shifted(Shift(total_mass=mass))
        return apply_amount(mass, 1) if is_alone and isinstance(mass, str) else None


def _beats_scratch(trial: MethodOnTask) -> ControlResult | None:
    if not ((scratch := of_kind(trial.part, "scratch")) and trial.is_unshifted):
        return None
    return all_above_zero(trial.lead(scratch, "area"))


def _avoids_the_gap(trial: MethodOnTask) -> ControlResult | None:
    if (rival := trial.source_only()) is None or trial.is_unshifted:
        return None
    return all_above_zero(trial.lead(rival, "final_return") | {"Rise": rises(trial.runs())})


def _is_robust(trial: MethodOnTask) -> ControlResult | None:
    """Tests a randomised method against `zero-shot`, on average over the tasks in its range."""
    trials = (replace(trial, part=task_part, task=task) for task, task_part in trial.parts.items())
    inside = [each for each in trials if _is_in_range(each)]
    if not inside or trial.task != inside[0].task:
        return None
    leads = [
        metrics.differences(each.runs(), each.runs(of_kind(each.part, "zero-shot")), "jumpstart")
        for each in inside
    ]
    leads = [lead[: min(map(len, leads))] for lead in leads]
    over = f", over {len(inside)} tasks" if len(inside) > 1 else ""
    name = f"Return before any target step minus that of {of_kind(trial.part, 'zero-shot')}{over}"
    return all_above_zero({name: np.mean(leads, axis=0)})


def _is_in_range(trial: MethodOnTask) -> bool:
    if trial.method not in trial.part.methods or not of_kind(trial.part, "zero-shot"):
        return False
    task, ranges, factor = trial.part.tasks[trial.task], trial.settings.ranges, trial.mass_factor
    # No single policy may suit all the robots of a `choice`, so a correct method could lose.
    if ranges and any(each.choice for each in ranges.ranges.values()):
        return False
    if task.shift == ranges:
        return True
    low, high = 1 / trial.settings.spread, trial.settings.spread
    if ranges or task.source.ranges:
        mass = ranges and ranges.ranges.get(("total_mass", ""))
        low, high = (mass and mass.span("x1")) or (1, 1)
    return bool(factor and factor != 1 and low <= factor <= high)


def _student_follows(trial: MethodOnTask) -> ControlResult | None:
    """The student is scored on its training robots, so the first task stands for all."""
    names = ["teacher_return", "student_return", "shuffled_return"]
    rows = trial.tables["progress"].reindex(columns=["task", "method", *names]).dropna()
    rows = rows[rows["method"] == trial.method]
    if not len(rows) or trial.task != rows["task"].min():
        return None
    teacher, student, shuffled = rows.loc[rows["task"] == trial.task, names].to_numpy().T
    share = 1 - (teacher - student).mean() / abs(teacher.mean())
    passed, evidence = all_above_zero(
        {"Its return minus that with a shuffled history": student - shuffled}
    )
    return (
        passed and share >= STUDENT_SHARE,
        f"It has {share:.0%} of its teacher's return. {evidence}",
    )


def _recovers_the_shift(trial: MethodOnTask) -> ControlResult | None:
    zero_shot = of_kind(trial.part, "zero-shot")
    if not (zero_shot and trial.mass_factor) or trial.is_unshifted:
        return None
    rows = trial.tables["progress"].reindex(columns=["task", "method", "seed", "prediction_error"])
    rows = rows[(rows["task"] == trial.task) & (rows["method"] == trial.method)]
    errors = rows.groupby("seed")["prediction_error"].last()
    fits = int((errors <= trial.settings.tolerance).sum())
    passed, evidence = all_above_zero(trial.lead(zero_shot, "final_return"))
    count = f"The last fit is within the tolerance on {fits} of {len(trial.runs())} seeds."
    return passed and fits == len(trial.runs()), f"{count} {evidence}"


def _ties_with_itself(trial: MethodOnTask) -> ControlResult | None:
    if (twin := trial.twin(seed_offset=0)) is None:
        return None
    both = trial.runs(), trial.runs(twin)
    lead = trial.design.compare(metrics.lead_by_seeds(*both, "area"), min(map(len, both)))
    return lead.outcome not in (BETTER, WORSE), f"Area minus that of {twin}: {lead}."


@dataclass(frozen=True)
class Rule:
    name: str
    applies_to: Callable[[Any], bool]
    needs: str
    outcome: Callable[[MethodOnTask], ControlResult | None]


_RULES = (
    Rule(
        "beats scratch with no shift",
        lambda settings: settings.uses_source_policy and settings.kind != "calibrate",
        "scratch, and a task with no shift",
        _beats_scratch,
    ),
    Rule(
        "avoids a move that the target lacks",
        lambda settings: settings.kind in ("darc", "par") and settings.weight > 0,
        "darc with weight 0 and the same learner and simulator_steps, and a shift",
        _avoids_the_gap,
    ),
    Rule(
        "beats zero-shot inside its range",
        lambda settings: settings.kind == "domain-randomisation",
        "zero-shot, ranges with no `choice`, and a task that has them or scales total_mass in them",
        _is_robust,
    ),
    Rule(
        "follows its teacher by its history",
        lambda settings: settings.kind == "rma",
        "enough simulator_steps to score the student",
        _student_follows,
    ),
    Rule(
        "recovers a known shift",
        lambda settings: settings.kind == "calibrate",
        "zero-shot, and a task that only scales total_mass",
        _recovers_the_shift,
    ),
    Rule(
        "ties with itself on other seeds",
        lambda settings: settings.kind == "scratch" and settings.seed_offset > 0,
        "the same method with no seed_offset",
        _ties_with_itself,
    ),
)


def transfer_controls(
    study: Study, groups: Groups, tables: Tables, rules: Iterable[Rule] = _RULES
) -> Iterator[Control]:
    part, design = study.transfer, Design.of(study)
    assert part
    parts = {task: part.on(task) for task in part.tasks}
    for rule in rules:
        for method in part.methods:
            outcomes = {
                task: rule.outcome(
                    MethodOnTask(task_part, task, method, groups, tables, design, parts)
                )
                for task, task_part in parts.items()
                if (entry := task_part.methods.get(method)) and rule.applies_to(entry.settings)
            }
            if outcomes:
                yield from control_rows(method, rule.name, rule.needs, outcomes)


def rises(runs: Sequence[RunCurve]) -> Array:
    return np.array([run.returns[-1] - run.returns[0] for run in runs])


def nothing_learns(
    methods: Iterable[Sequence[RunCurve]], sources: Sequence[RunCurve]
) -> str | None:
    """Returns the evidence if no method on a task rises clearly above its start, or else None."""
    needed = CLEAR_RISE * max(float(rises(sources).mean()), 0) if sources else 0.0
    found: list[Interval] = [t_interval(rises(runs)) for runs in methods]
    # One seed has no interval, so its value must do.
    best = max(found, key=lambda rise: rise.low if rise.seeds > 1 else rise.value)
    if (best.low if best.seeds > 1 else best.value) > needed:
        return None
    return (
        f"No method rises clearly more than {needed:.0f} above its start; the best rise is {best}. "
        "Try more `target_steps`."
    )
