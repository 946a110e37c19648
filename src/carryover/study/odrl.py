"""ODRL's 80 locomotion tasks (Lyu et al. 2024, arXiv 2410.20750), and their reference returns.

The numbers are those of OffDynamicsRL/off-dynamics-rl at 34bba73: its models and envs/infos.py.

ODRL ran Gym's v3 robots on MuJoCo 2.1. There Ant has 111 observations, not 105, and a robot gets
the healthy reward on the step in which it falls. ODRL's methods VGDF and H2O are not built in.

These oddities of the benchmark are kept:

- Every `friction` task also changes the floor's softness, by a factor of up to 500.
- `hopper-friction-0.1` and `hopper-friction-0.5` both have a friction of 1 against the floor.
- Two expert returns are far from the others: 41,697 for `halfcheetah-friction-0.1`, and 2,467 for
  `halfcheetah-gravity-0.1`.
- All Hopper tasks share one expert return.
"""

from collections.abc import Iterator
from functools import cache
from math import cos, radians, sin
from typing import Any

from carryover.shifts.settings import Domains

FACTORS = (0.1, 0.5, 2.0, 5.0)
LEVELS = ("easy", "medium", "hard")

_ROBOTS: dict[str, dict[str, Any]] = {
    "ant": {"robot": "Ant-v5"},
    "halfcheetah": {"robot": "HalfCheetah-v5"},
    "hopper": {"robot": "Hopper-v5"},
    # ODRL's Walker2d is older than v5, and has less friction on its right foot.
    "walker2d": {"robot": "Walker2d-v5", "source": {"geom_friction": {"foot_geom": 0.9}}},
}
# Ant's lower legs have no names, so they go by their numbers. The front ones come first.
_ANT_SHINS = ("body4", "body7", "body10", "body13")
_RANDOM = {
    "ant": -325.6,
    "halfcheetah": -280.178953,
    "hopper": -26.3360015397715,
    "walker2d": 10.079455055289959,
}
_EXPERT = {"ant": 5139.832, "halfcheetah": 12135.0, "hopper": 3234.3, "walker2d": 4592.3}
# These tasks have an expert of their own for each of FACTORS.
_EXPERTS_BY_FACTOR = {
    "ant-friction": (7938.962, 8301.338, 5167.376, 4545.021),
    "ant-gravity": (2782.098, 4317.065, 6705.12, 6226.89),
    "halfcheetah-friction": (41696.546875, 7357.0712890625, 11255.9677734375, 10199.3271484375),
    "halfcheetah-gravity": (2466.85, 9509.15, 9509.15, 3756.24),
    "walker2d-friction": (3360.181, 4229.348, 5180.044, 4988.835),
    "walker2d-gravity": (2074.904, 5194.713, 5056.445, 3665.385),
}


def _cheetah_thighs(level: int) -> dict[str, Any]:
    """Each thigh and shin runs straight from its joint to the next one."""
    ends = {
        "bthigh": ([0.11, 0, -0.11], [0.08, 0, -0.08], [0.02, 0, -0.02])[level],
        "bshin": [-0.13, 0, -0.15],
        "fthigh": ([-0.09, 0, -0.1], [-0.07, 0, -0.08], [-0.04, 0, -0.05])[level],
        "fshin": [0.11, 0, -0.13],
    }
    return {
        "geom_fromto": {limb: [0, 0, 0, *end] for limb, end in ends.items()},
        "body_pos": dict(zip(("bshin", "bfoot", "fshin", "ffoot"), ends.values(), strict=True)),
    }


def _cheetah_torso(length: float) -> dict[str, Any]:
    """The head's centre stays 0.1 m ahead of the torso's end, and 0.1 m above it."""
    x, dx, dz = length / 2 + 0.1, 0.15 * sin(0.87), 0.15 * cos(0.87)
    # Rounded, since a run's key must not depend on the last bit of a machine's sine.
    head = [round(number, 12) for number in (x + dx, 0, 0.1 + dz, x - dx, 0, 0.1 - dz)]
    # HalfCheetah's file sets the total mass, which `length` would change.
    return {"length": {"torso": length}, "geom_fromto": {"head": head}, "total_mass": 14}


def _graded(level: int) -> dict[str, dict[str, Any]]:
    """The kinematic and morphology shifts at one of the three levels."""
    share = (0.8, 0.5, 0.2)[level]
    factor, low, high = f"x{share}", radians(30), radians(30 + 40 * share)
    foot, shin = f"x{(0.8, 0.6, 0.4)[level]}", (0.4, 0.25, 0.1)[level]
    # The torso grows upward from the hip, and its pivot stays 0.2 m above the hip.
    torso = {
        "radius": {"torso": (0.075, 0.1, 0.125)[level]},
        "geom_fromto": {"torso_geom": [0, 0, (0.28, 0.44, 0.6)[level], 0, 0, -0.2]},
    }
    return {
        "ant-kinematic-anklejnt": {
            "joint_range": {"ankle_[14]": [low, high], "ankle_[23]": [-high, -low]}
        },
        "ant-kinematic-hipjnt": {"joint_range": {"hip_?": factor}},
        "ant-morph-alllegs": {"length": dict.fromkeys(_ANT_SHINS, factor)},
        "ant-morph-halflegs": {"length": dict.fromkeys(_ANT_SHINS[:2], factor)},
        "halfcheetah-kinematic-footjnt": {"joint_range": {"?foot": factor}},
        "halfcheetah-kinematic-thighjnt": {"joint_range": {"?thigh": factor}},
        "halfcheetah-morph-thigh": _cheetah_thighs(level),
        "halfcheetah-morph-torso": _cheetah_torso(share),
        "hopper-kinematic-footjnt": {"joint_range": {"foot_joint": factor}},
        "hopper-kinematic-legjnt": {"joint_range": {"leg_joint": factor}},
        "hopper-morph-foot": {
            "length": {"foot": foot},
            "radius": {"foot": foot},
            "body_pos": {"torso": [0, 0, 1.25]},  # It starts as high as the source does.
        },
        "hopper-morph-torso": torso,
        "walker2d-kinematic-footjnt": {"joint_range": {"foot*": factor}},
        "walker2d-kinematic-thighjnt": {"joint_range": {"thigh*": factor}},
        "walker2d-morph-leg": {"length": {"leg*": shin, "thigh*": round(0.95 - shin, 2)}},
        "walker2d-morph-torso": torso,
    }


def _shifts() -> Iterator[tuple[str, dict[str, Any]]]:
    for robot in _ROBOTS:
        # Hopper's floor is the only geom that ODRL leaves at MuJoCo's default friction.
        geoms = "*_geom" if robot == "hopper" else "*"
        for factor in FACTORS:
            yield f"{robot}-friction-{factor}", {"geom_friction": {geoms: f"x{factor}"}}
            yield f"{robot}-gravity-{factor}", {"gravity": f"x{factor}"}
    for index, level in enumerate(LEVELS):
        for name, shift in _graded(index).items():
            yield f"{name}-{level}", shift


ODRL_TASKS: dict[str, dict[str, Any]] = {
    f"odrl-{name}": {**_ROBOTS[name.partition("-")[0]], "shift": shift} for name, shift in _shifts()
}


def reference_returns(task: Domains) -> tuple[float, float] | None:
    """The random and the expert return of the ODRL task with the same target, if there is one.

    ODRL's normalised score is 100 * (return - random) / (expert - random).
    """
    target = task.target_robot
    name = next((name for name, odrl in _tasks().items() if odrl.target_robot == target), None)
    if name is None:
        return None
    kind, _, level = name.removeprefix("odrl-").rpartition("-")
    robot = kind.partition("-")[0]
    experts = _EXPERTS_BY_FACTOR.get(kind)
    return _RANDOM[robot], experts[FACTORS.index(float(level))] if experts else _EXPERT[robot]


@cache
def _tasks() -> dict[str, Domains]:
    return {
        name: Domains.model_validate(entry | {"robot": {"name": entry["robot"]}})
        for name, entry in ODRL_TASKS.items()
    }
