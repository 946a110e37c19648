"""SAC's rows of `carryover bench`, or Stable-Baselines3's return after 50k steps with its defaults.

python benchmarks/sac_speed.py > benchmarks/results/sac-speed.json
python benchmarks/sac_speed.py HalfCheetah-v5 0 > benchmarks/results/sb3-sac-return.json
"""

import json
import sys
import time

STEPS, EPISODES = 50_000, 3


def sb3_return(robot, seed):
    """From the start states of carryover's own evaluation."""
    import torch

    from carryover.bench.sac import sb3_sac
    from carryover.shifts.settings import Robot
    from carryover.transfer.evaluation import Evaluator

    torch.set_num_threads(1)
    start = time.process_time()
    model = sb3_sac(robot, seed=seed).learn(STEPS)
    seconds = round(time.process_time() - start)
    evaluator = Evaluator(Robot(name=robot), seed, EPISODES)
    score = evaluator.score(lambda seen: model.predict(seen, deterministic=True)[0])
    mean = float(score.returns.mean())
    return {"robot": robot, "seed": seed, "steps": STEPS, "seconds": seconds, "return": mean}


if __name__ == "__main__":
    if sys.argv[1:]:
        found = sb3_return(sys.argv[1], int(sys.argv[2]))
    else:
        from carryover.determinism.numerics import pin_numerics

        pin_numerics()
        from carryover.bench.sac import measure

        found = measure(lambda text: print(text, file=sys.stderr))
    print(json.dumps(found, indent=2))
