"""PPO on HalfCheetah with its gradient by hand, and by autograd through the loss.

OMP_NUM_THREADS=1 python benchmarks/ppo_gradient.py
"""

import json
from functools import partial

from carryover.bench.contenders import experiment
from carryover.bench.training import race


def iteration(method):
    method.learner.iterate(method, method.context.target.remaining, 0)
    return method.learner.steps_per_iteration


if __name__ == "__main__":
    methods = {name: experiment("HalfCheetah-v5", 10**6).method for name in ("hand", "autograd")}
    # Any loss of a method's own takes the path through autograd.
    methods["autograd"].loss = lambda: lambda observations, mean, log_std: 0
    systems = {name: partial(iteration, method) for name, method in methods.items()}
    print(json.dumps(race(systems, list(systems), 20), indent=2))
