"""ODRL's 80 locomotion tasks (Lyu et al. 2024, arXiv 2410.20750), written as shifts.

docs/odrl.md says where each differs from the original, and where its numbers come from.
"""

from collections.abc import Iterator
from math import hypot, radians
from typing import Any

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


def _graded(level: int) -> dict[str, dict[str, Any]]:
    """The kinematic and morphology shifts at one of the three levels."""
    share = (0.8, 0.5, 0.2)[level]
    narrow, short = f"x{share}", f"x{(0.75, 0.5, 0.25)[level]}"
    low, high = radians(30), radians(30 + 40 * share)
    foot, shin = f"x{(0.8, 0.6, 0.4)[level]}", (0.4, 0.25, 0.1)[level]
    torso = {
        "length": {"torso": (0.48, 0.64, 0.8)[level]},
        "radius": {"torso": (0.075, 0.1, 0.125)[level]},
    }
    thighs = {
        "bthigh": hypot(*((0.11, 0.11), (0.08, 0.08), (0.02, 0.02))[level]),
        "fthigh": hypot(*((0.09, 0.1), (0.07, 0.08), (0.04, 0.05))[level]),
    }
    shins = {"bshin": hypot(0.13, 0.15), "fshin": hypot(0.11, 0.13)}
    return {
        "ant-kinematic-anklejnt": {
            "joint_range": {"ankle_[14]": [low, high], "ankle_[23]": [-high, -low]}
        },
        "ant-kinematic-hipjnt": {"joint_range": {"hip_?": narrow}},
        "ant-morph-alllegs": {"length": dict.fromkeys(_ANT_SHINS, short)},
        "ant-morph-halflegs": {"length": dict.fromkeys(_ANT_SHINS[:2], short)},
        "halfcheetah-kinematic-footjnt": {"joint_range": {"?foot": narrow}},
        "halfcheetah-kinematic-thighjnt": {"joint_range": {"?thigh": narrow}},
        "halfcheetah-morph-thigh": {
            "length": {n: round(m, 4) for n, m in (thighs | shins).items()}
        },
        "halfcheetah-morph-torso": {"length": {"torso": narrow}},
        "hopper-kinematic-footjnt": {"joint_range": {"foot_joint": narrow}},
        "hopper-kinematic-legjnt": {"joint_range": {"leg_joint": narrow}},
        "hopper-morph-foot": {"length": {"foot": foot}, "radius": {"foot": foot}},
        "hopper-morph-torso": torso,
        "walker2d-kinematic-footjnt": {"joint_range": {"foot*": narrow}},
        "walker2d-kinematic-thighjnt": {"joint_range": {"thigh*": narrow}},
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
            # HalfCheetah's file sets the total mass, whatever the sizes of its parts.
            mass = {"total_mass": 14} if name.startswith("halfcheetah-morph") else {}
            yield f"{name}-{level}", shift | mass


ODRL_TASKS: dict[str, dict[str, Any]] = {
    f"odrl-{name}": {**_ROBOTS[name.partition("-")[0]], "shift": shift} for name, shift in _shifts()
}
