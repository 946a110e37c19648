"""What a task's shift really changes, and which parts of it the robot cannot feel."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import mujoco
import numpy as np

from carryover.envs import parts
from carryover.envs.friction import contact_friction
from carryover.envs.models import quiet
from carryover.envs.shifts import QUANTITIES, amounts_of
from carryover.envs.simulator import make_engine, simulate
from carryover.errors import InputError
from carryover.study.shift import Robot, Shift
from carryover.study.transfer import Task

_FRICTIONS = ("geom_friction", "contact_friction")
_READINGS = ("action_delay", "observation_noise")
_SHARP = Shift(observation_noise=0)


@dataclass(frozen=True)
class Change:
    quantity: str
    part: str
    before: float
    after: float


@dataclass(frozen=True)
class Inspection:
    changes: tuple[Change, ...]
    warnings: tuple[str, ...]
    is_live: bool
    """Whether the robot feels any of the shift."""


def inspect_tasks(tasks: Iterable[Task]) -> Iterator[Inspection]:
    """Tasks that differ in budgets or PPO alone, as a sweep's often do, are inspected once."""
    seen: dict[str, Inspection] = {}
    for task in tasks:
        physics = task.model_dump_json(include={"robot", "source", "shift"})
        seen[physics] = seen.get(physics) or inspect_task(task)
        yield seen[physics]


def inspect_task(task: Task) -> Inspection:
    source, target = _model(task.source_robot, "source"), _model(task.target_robot, "shift")
    changes: list[Change] = []
    warnings: list[str] = []
    for field, quantity in QUANTITIES.items():
        names = {i: name for name, ids in quantity.parts(source).items() for i in ids}
        before, after = quantity.read(source), quantity.read(target)
        for pattern, amount in sorted(amounts_of(task.shift, field).items()):
            chosen = parts.select(quantity.parts(source), {pattern: amount}, quantity.part)
            rows = [Change(field, names[i], float(before[i]), float(after[i])) for i in chosen]
            changes += rows
            if not any(map(_differs, rows)):
                warnings.append(_unchanged(field, pattern, rows[0].before))
    if source.opt.gravity[2] <= 0 < target.opt.gravity[2]:
        up = target.opt.gravity[2]
        warnings.append(f"`gravity` of {up:g} pulls upward. For a downward pull, write -{up:g}.")
    for field in _READINGS:
        if getattr(task.shift, field) is not None:
            values = (float(getattr(r, field)) for r in (task.source_robot, task.target_robot))
            changes.append(Change(field, "", *values))
            warnings += [] if _differs(changes[-1]) else [_unchanged(field, "", changes[-1].before)]
    is_live = any(_differs(change) for change in changes if change.quantity not in _FRICTIONS)
    if any(_differs(change) for change in changes if change.quantity in _FRICTIONS):
        felt = _felt_friction(task, source, target)
        warnings += _friction_warnings(changes, felt, source)
        changes += felt.values()
        is_live |= any(map(_differs, felt.values()))
    return Inspection(tuple(dict.fromkeys(changes)), tuple(warnings), is_live)


def refuse_inert(found: Inspection) -> None:
    if not found.is_live:
        raise InputError(
            f"this shift changes nothing in the physics. {' '.join(found.warnings)} "
            "For a deliberate control, write `shift: {}`",
            ("shift",),
        )


def _model(robot: Robot, side: str) -> mujoco.MjModel:
    try:
        return make_engine(robot, 1).model
    except InputError as error:
        is_shift = error.setting and error.setting[0] in QUANTITIES
        raise InputError(
            str(error), (side, *error.setting) if is_shift else error.setting
        ) from None


def _differs(change: Change) -> bool:
    return not np.isclose(change.before, change.after, rtol=1e-9, atol=0)


def _unchanged(field: str, pattern: str, value: float) -> str:
    part = f" of {pattern!r}" if pattern not in ("", "*") else ""
    return f"`{field}`{part} stays as it was ({value:g}). Give it another value."


def touching_geoms(robot: Robot) -> set[int]:
    """The geoms that touch the floor during short seeded episodes of random actions."""
    rng = np.random.default_rng(0)
    simulator = simulate(robot, 8, rng)
    engine, touching = simulator.engine, set()
    model, data, floor = engine.model, mujoco.MjData(engine.model), parts.floor(engine.model)
    with quiet():
        for _ in range(100):
            simulator.step(rng.uniform(engine.low, engine.high, (8, len(engine.low))))
            for state in simulator.states:
                data.qpos = state[: model.nq]
                mujoco.mj_kinematics(model, data)
                mujoco.mj_collision(model, data)
                pairs = data.contact.geom
                touching.update(pairs[(pairs == floor).any(axis=1)].ravel().tolist())
    return touching - {floor}


def _felt_friction(task: Task, source: mujoco.MjModel, target: mujoco.MjModel) -> dict[str, Change]:
    """The friction that acts on each geom that touches the floor, before and after."""
    touching = touching_geoms(task.target_robot.shifted(_SHARP))
    before, after = contact_friction(source), contact_friction(target)
    return {
        name: Change("contact_friction", name, float(before[geom]), float(after[geom]))
        for name, (geom,) in parts.moving_geoms(source).items()
        if geom in touching
    }


def _friction_warnings(
    changes: list[Change], felt: dict[str, Change], model: mujoco.MjModel
) -> Iterator[str]:
    rule = "since MuJoCo takes the larger of the floor's and the part's coefficient"
    remedy = "Use `contact_friction` to set the friction that acts."
    touching = ", ".join(felt) or "none"
    floors = {name for name, (geom,) in parts.geoms(model).items() if geom == parts.floor(model)}
    for field in _FRICTIONS:
        own = [change for change in changes if change.quantity == field and _differs(change)]
        if own and not any(change.part in felt or change.part in floors for change in own):
            yield (
                f"`{field}` names no part that touches the floor. Those that do: {touching}. "
                "Set their `contact_friction`."
            )
        for change in own if field == "geom_friction" else ():
            shifted = f"`geom_friction` of {change.part!r} ({change.before:g} to {change.after:g})"
            if change.part in floors and not any(map(_differs, felt.values())):
                yield f"{shifted} is felt by no part that touches the floor, {rule}. {remedy}"
            elif change.part in felt and felt[change.part].after != change.after:
                yield f"{shifted} acts as {felt[change.part].after:g}, {rule}. {remedy}"
