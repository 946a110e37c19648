"""The built-in tasks, as a study file would write them."""

from typing import Any

from carryover.study.odrl import ODRL_TASKS

# Table I of Adapt-to-Learn, as printed. Its floor friction is inert: see docs/tasks.md.
_FAT = {"gravity": -15, "total_mass": 35, "damping": {"bfoot": 1.5}}
_TABLE_I_CHEETAH = {**_FAT, "geom_friction": {"floor": 0.1}}

BUILTIN_TASKS: dict[str, dict[str, Any]] = {
    "fat-cheetah": {"robot": "HalfCheetah-v5", "shift": _TABLE_I_CHEETAH},
    "crippled-cheetah": {
        "robot": "HalfCheetah-v5",
        "shift": {**_TABLE_I_CHEETAH, "gear": {"f*": 0}},
    },
    "icy-cheetah": {"robot": "HalfCheetah-v5", "shift": {**_FAT, "contact_friction": 0.1}},
    "fat-walker": {
        "robot": "Walker2d-v5",
        "source": {"geom_friction": {"foot_geom": 0.9}},
        "shift": {"density": 1500, "geom_friction": {"foot_geom": 0.45, "foot_left_geom": 1.0}},
    },
    "grippy-hopper": {"robot": "Hopper-v5", "shift": {"contact_friction": "x2"}},
    "slippery-hopper": {"robot": "Hopper-v5", "shift": {"contact_friction": "x0.5"}},
    "rewired-cheetah": {
        "robot": "HalfCheetah-v5",
        "shift": {"gear": {"bthigh": "x-1", "fshin": "x-1"}},
    },
    "tall-cheetah": {"robot": "HalfCheetah-v5", "shift": {"length": {"?shin": "x1.5"}}},
    "laggy-cheetah": {"robot": "HalfCheetah-v5", "shift": {"action_delay": 1}},
    "noisy-cheetah": {"robot": "HalfCheetah-v5", "shift": {"observation_noise": 0.1}},
    **ODRL_TASKS,
}
