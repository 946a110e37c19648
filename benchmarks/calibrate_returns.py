"""`calibrate` on a longer limb, a delay, noise and a log alone, beside `scratch`.

In an empty folder, for about an hour:
python benchmarks/calibrate_returns.py > benchmarks/results/calibrate-returns.json
"""

import json
import subprocess
import sys
from pathlib import Path

TASKS = ("tall-cheetah", "laggy-cheetah", "noisy-cheetah")


def carryover(*arguments):
    command = [Path(sys.executable).with_name("carryover"), *map(str, arguments)]
    subprocess.run(command, check=True, stdout=sys.stderr)


def run(name, seeds, **transfer):
    study = {"seeds": seeds, "transfer": {"evaluation": {"points": 1, "episodes": 3}, **transfer}}
    Path(f"{name}.yaml").write_text(json.dumps(study))
    carryover("run", f"{name}.yaml")


def train(seeds=5, steps="1M"):
    run(
        "base",
        seeds,
        source_steps=steps,
        target_steps=steps,
        tasks=TASKS,
        methods=["scratch", "zero-shot"],
    )
    for seed in range(seeds):
        (source,) = map(str, Path().glob(f"results/base/runs/*/source/seed{seed}-*"))
        log = f"fat{seed}.csv"
        carryover("record", source, "--task", "fat-cheetah", "--steps", 2000, "--output", log)
        tasks = {task: {"source_policy": source, "methods": ["calibrate"]} for task in TASKS}
        tasks["fat-cheetah"] = {"source_policy": source, "logs": [log], "methods": ["from-log"]}
        own = {"kind": "calibrate", "simulator_steps": steps}
        methods = {"calibrate": own, "from-log": own | {"probe_steps": 0}}
        run(f"s{seed}", [seed], target_steps=2000, tasks=tasks, methods=methods)


def returns(folder):
    for path in sorted(folder.glob("results/*/runs/*/*/*/result.json")):
        task, method, name = path.parts[-4:-1]
        if method not in ("source", "zero-shot"):
            result = json.loads(path.read_bytes())
            labels = {"task": task, "method": method, "seed": int(name[4:].partition("-")[0])}
            yield labels | {key: round(result[key]) for key in ("final_return", "target_steps")}


if __name__ == "__main__":
    train()
    print(json.dumps(list(returns(Path())), indent=2))
