"""What a task's shift really changes, and which parts of it have no effect."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat
from math import tau
from typing import Any

import mujoco

from carryover.errors import InputError
from carryover.shifts import parts
from carryover.shifts.applying import QUANTITIES, amounts_of
from carryover.shifts.settings import Domains, Robot, Shift
from carryover.simulation.checks.changes import (
    Change,
    argument_changes,
    changes_of,
    model_changes,
    side_effects,
    why_no_effect,
)
from carryover.simulation.checks.effects import (
    SIGNALS,
    RandomEpisodes,
    episodes_differ,
    physics_differs,
    refuse_bad_ranges,
)
from carryover.simulation.models import quiet
from carryover.simulation.simulator import make_engine
from carryover.simulation.urdf import notes_on

UNCHANGED = "stays as it was"
"""How a warning says that a shift gives a quantity the value that it had."""
_FRICTIONS = ("geom_friction", "contact_friction")


@dataclass(frozen=True)
class Inspection:
    changes: tuple[Change, ...]
    warnings: tuple[str, ...]
    is_live: bool
    """Whether the target behaves differently from the source."""
    setting: str = "shift"
    """The key that should have made it so."""


def inspect_tasks(tasks: Iterable[Domains]) -> Iterator[Inspection]:
    """Yields each task's inspection. Tasks with the same physics are inspected once."""
    seen: dict[str, Inspection] = {}
    for task in tasks:
        physics = task.model_dump_json(include=set(Domains.model_fields))
        seen[physics] = seen.get(physics) or inspect_task(task)
        yield seen[physics]


def inspect_task(task: Domains) -> Inspection:
    if not (task.source.ranges or task.shift.ranges):
        with quiet():
            return _Inspector(task).inspection()
    refuse_bad_ranges(task.robot, task.source, "source")
    refuse_bad_ranges((task.target or task.robot).shifted(task.source), task.shift, "shift")
    ends = ({"source": task.source.typical, "shift": task.shift.at(repeat(end))} for end in (0, 1))
    low, high = (inspect_task(task.model_copy(update=end)) for end in ends)
    # One end of a range may well be the source's own value.
    at_both = set(low.warnings) & set(high.warnings)
    warnings = [w for w in low.warnings + high.warnings if "first step" in w or w in at_both]
    changes = tuple(dict.fromkeys(low.changes + high.changes))
    is_live = low.is_live or high.is_live
    return Inspection(changes, tuple(dict.fromkeys(warnings)), is_live, low.setting)


def refuse_inert(found: Inspection) -> None:
    if not found.is_live:
        raise InputError(
            f"this {found.setting} changes nothing in the physics. {' '.join(found.warnings)} "
            "For a deliberate control, write `shift: {}`",
            (found.setting,),
        )


class _Inspector:
    """Compares a task's source and target. `base` is the target before its shift."""

    def __init__(self, task: Domains) -> None:
        self._task, self._base_robot = task, (task.target or task.robot).shifted(task.source)
        self._source = self._base = _trial(task.source_robot, "source")
        if task.target:
            self._base = _trial(self._base_robot, "source", "target")
            _refuse_other_spaces(self._source, self._base)
        self._target = self._base if task.shift.is_empty else _trial(task.target_robot, "shift")
        self._is_mujoco = self._source.engine.is_mujoco and self._target.engine.is_mujoco

    def inspection(self) -> Inspection:
        task, (changes, notes) = self._task, self._model_shifts()
        warnings = [*_failures("source", self._source), *_failures("target", self._target), *notes]
        warnings += notes_on(self._model) if self._is_mujoco else ()
        signals = [
            Change(field, "", *(float(getattr(robot, field)) for robot in self._robots))
            for field in SIGNALS
            if getattr(task.shift, field) is not None
        ]
        warnings += [_unchanged(c.quantity, "", c.before) for c in signals if not c.differs]
        is_live = any(change.differs for change in signals) or self._physics_differs()
        if task.target:
            changes += self._target_changes()
            if not (is_live := is_live or self._episodes_differ()):
                warnings.append(
                    "`target` has no effect: from the same seeds and random actions it gives the "
                    "source's observations, rewards and endings."
                )
        setting = "target" if task.target and task.shift.is_empty else "shift"
        rows = tuple(dict.fromkeys(changes + signals))
        return Inspection(rows, tuple(dict.fromkeys(warnings)), is_live, setting)

    def _model_shifts(self) -> tuple[list[Change], list[str]]:
        """Returns a `Change` for each model value that the shift names, and any warnings."""
        before = self._source if self._is_mujoco else self._base
        changes: list[Change] = []
        warnings: list[str] = []
        for field in QUANTITIES:
            effective: list[Change] = []
            for pattern in sorted(amounts_of(self._task.shift, field)):
                rows = list(changes_of(field, pattern, before, self._target))
                changes += rows
                if self._has_effect(field, pattern):
                    effective += rows
                else:
                    warnings.append(self._no_effect(field, pattern))
            warnings += self._surprises(field, effective) if effective else ()
        if any(change.quantity in _FRICTIONS and change.differs for change in changes):
            changes += self._acting.values()
        return changes, warnings

    def _target_changes(self) -> Iterator[Change]:
        yield from argument_changes(*self._robots)
        if self._is_mujoco:
            yield from model_changes(self._source, self._target)

    @property
    def _robots(self) -> tuple[Robot, Robot]:
        return self._task.source_robot, self._task.target_robot

    @property
    def _model(self) -> mujoco.MjModel:
        return self._target.engine.model

    @cached_property
    def _acting(self) -> dict[str, Change]:
        """The friction on each geom that touches the floor, before and after."""
        touching, geoms = self._target.touching(), parts.geoms(self._model)
        rows = changes_of("contact_friction", "*", self._base, self._target)
        return {row.part: row for row in rows if geoms[row.part][0] in touching}

    def _physics_differs(self) -> bool:
        if not self._is_mujoco or self._target is self._source:
            return False
        return physics_differs(self._source.engine.model, self._model, self._target)

    def _episodes_differ(self) -> bool:
        """Whether the episodes differ in Gymnasium. The batched step would round differently."""
        return episodes_differ(*(RandomEpisodes(r, may_batch=False) for r in self._robots))

    def _has_effect(self, field: str, pattern: str) -> bool:
        """Whether one part of the shift changes the physics, alone or together with the rest."""
        shift = self._task.shift
        amounts: dict[str, Any] = amounts_of(shift, field)
        rest = {name: amount for name, amount in amounts.items() if name != pattern}
        without = shift.model_copy(update={field: rest if pattern else None})
        alone = Shift.model_validate(
            {field: {pattern: amounts[pattern]} if pattern else amounts[""]}
        )
        pairs = [(shift, without)] if without.is_empty else [(shift, without), (alone, Shift())]
        try:
            return any(
                physics_differs(self._shifted(a), self._shifted(b), self._target) for a, b in pairs
            )
        except InputError:
            # The rest is valid only together with this part.
            return True

    def _shifted(self, shift: Shift) -> mujoco.MjModel:
        if shift is self._task.shift:
            return self._model
        robot = self._base_robot.shifted(shift)
        return (self._base.engine if shift.is_empty else make_engine(robot, 1)).model

    def _no_effect(self, field: str, pattern: str) -> str:
        rows = list(changes_of(field, pattern, self._base, self._target))
        is_same = not any(row.differs for row in rows)
        if field == "joint_range" and is_same and abs(rows[0].before) == float("inf"):
            reason = "a factor needs a joint that has limits. Write [low, high]."
        elif is_same and (field != "contact_friction" or any(row.before for row in rows)):
            return _unchanged(field, pattern, rows[0].before)
        elif field in _FRICTIONS:
            reason = why_no_effect(field, pattern, self._model, self._acting)
        else:
            reason = "the robot moves the same with and without it. Shift something else."
        is_one = len(rows) == 1 and not is_same
        values = f" ({rows[0].before:g} to {rows[0].after:g})" if is_one else ""
        return f"{_named(field, pattern)}{values} has no effect, because {reason}"

    def _surprises(self, field: str, rows: list[Change]) -> Iterator[str]:
        """Yields warnings about a shift that has an effect, but perhaps not the intended one."""
        if field == "gravity" and rows[0].before <= 0 < (up := rows[0].after):
            yield f"`gravity` of {up:g} pulls upward. For a downward pull, write -{up:g}."
        if field == "joint_range" and any(r.differs and tau < abs(r.after) < 1e9 for r in rows):
            yield "`joint_range` is in radians, and this one is more than a full turn."
        if field == "geom_friction":
            base = self._base.engine.model
            yield from side_effects(rows, base, self._model, self._acting)


def _trial(robot: Robot, shift_key: str, *robot_keys: str) -> RandomEpisodes:
    """Starts the robot's episodes. An error points at `shift_key`, or at `robot_keys`."""
    try:
        trial = RandomEpisodes(robot)
        _ = trial.opening
    except InputError as error:
        keys = (shift_key,) if error.setting and error.setting[0] in QUANTITIES else robot_keys
        raise InputError(str(error), (*keys, *error.setting)) from None
    return trial


def _refuse_other_spaces(source: RandomEpisodes, target: RandomEpisodes) -> None:
    ours, theirs = (
        f"{trial.opening.observations.shape[1]} observations and {len(trial.engine.low)} actions"
        for trial in (source, target)
    )
    if ours == theirs:
        ours, theirs = (
            f"actions from {trial.engine.low.round(6)} to {trial.engine.high.round(6)}"
            for trial in (source, target)
        )
    if ours != theirs:
        raise InputError(
            f"the source has {ours}, and the target has {theirs}. One policy must act on both, so "
            "give them the same observation and action spaces",
            ("target",),
        )


def _failures(side: str, trial: RandomEpisodes) -> Iterator[str]:
    if trial.opening.diverged.all():
        yield f"the {side}'s simulation diverges on its first step. Use less extreme values."
    elif trial.opening.terminated.all():
        yield (
            f"the {side}'s episodes end on their first step, so nothing can be learned. Check the "
            "model's starting pose, or set `kwargs` such as `healthy_z_range`."
        )


def _named(field: str, pattern: str) -> str:
    return f"`{field}`" if pattern in ("", "*") else f"`{field}` of {pattern!r}"


def _unchanged(field: str, pattern: str, value: float) -> str:
    return f"{_named(field, pattern)} {UNCHANGED} ({value:g}). Give it another value."
