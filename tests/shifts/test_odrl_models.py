"""ODRL's 24 morphology tasks, against numbers measured in its own model files.

The files are those of OffDynamicsRL/off-dynamics-rl at 34bba73 (Lyu et al. 2024, MIT licence).
To measure them again: python tests/shifts/test_odrl_models.py FOLDER_OF_ODRLS_MODELS
"""

import json
import sys
from pathlib import Path

import gymnasium
import mujoco
import numpy as np
import pytest

import carryover
from carryover.study.odrl import ODRL_TASKS

NUMBERS = Path(__file__).with_name("odrl_models.jsonl")
NAMES = [name for name in ODRL_TASKS if "morph" in name]


def measure(env):
    model, found = env.unwrapped.model, {}
    data = mujoco.MjData(model)
    mujoco.mj_kinematics(model, data)
    found["start"] = data.geom_xpos[1:].copy()
    mujoco.mj_integratePos(model, data.qpos, np.cos(np.arange(model.nv)), 0.6)
    mujoco.mj_kinematics(model, data)
    found |= {
        "places": data.geom_xpos[1:],
        "axes": data.geom_xmat[1:, 2::3],
        "pivots": data.xanchor,
        "sizes": model.geom_size[1:, :2],
        "masses": model.body_mass[1:],
    }
    env.reset(seed=0)
    for step in range(12):
        observation = env.step(0.3 * np.sin(step + np.arange(model.nu)))[0]
    return found | {"observation": observation}


@pytest.mark.parametrize("name", NAMES)
def test_a_task_is_odrls_robot(name):
    rows = map(json.loads, NUMBERS.read_text().splitlines())
    (wanted,) = (row for row in rows if row["task"] == name)
    for quantity, ours in measure(carryover.make_env(name)).items():
        np.testing.assert_allclose(ours.ravel(), wanted[quantity], atol=1e-3, err_msg=quantity)


if __name__ == "__main__":
    with NUMBERS.open("w") as file:
        for name in NAMES:
            path = Path(sys.argv[1], f"{name.removeprefix('odrl-').replace('-', '_')}.xml")
            env = gymnasium.make(ODRL_TASKS[name]["robot"], xml_file=str(path.absolute()))
            row = {key: value.ravel().round(4).tolist() for key, value in measure(env).items()}
            file.write(json.dumps({"task": name} | row, separators=(",", ":")) + "\n")
