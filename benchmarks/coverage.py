"""How often the 95% intervals really hold the truth, with five seeds.

python benchmarks/coverage.py > benchmarks/results/coverage.md

A cell has 10,000 trials for t intervals, 2,000 for the plain bootstrap and 1,000 across tasks, so
standard errors are at most 0.5, 1.1 and 0.9 percentage points. Two methods that are compared have
the same shape of distribution, and tasks are independent.
"""

import numpy as np
from scipy import stats

from carryover.analysis.across_tasks import bootstrap, improvement, interquartile_mean
from carryover.analysis.intervals import t_interval
from carryover.analysis.metrics import ratio_interval
from carryover.analysis.significance import Lead

SEEDS, TASKS = 5, 6
TRIALS, BOOTSTRAP_TRIALS = 10_000, 1_000
POPULATION = 400_000

RETURNS = {
    "normal": lambda random, shape: random.normal(1, 0.2, shape),
    "skewed (log-normal, σ = 0.5)": lambda random, shape: random.lognormal(0, 0.5, shape),
    "one seed in five fails": lambda random, shape: (
        random.normal(1, 0.1, shape) - 0.8 * (random.random(shape) < 0.2)
    ),
}


def share(intervals, truth):
    return np.mean([low <= truth <= high for low, high in intervals])


def ends(interval):
    return interval.low, interval.high


def coverage(draw):
    random = np.random.default_rng(0)
    mean = draw(random, POPULATION).mean()
    first, second = draw(random, (2, TRIALS, SEEDS))
    yield "mean, t", share((ends(t_interval(each)) for each in first), mean)
    guarded = (Lead(each, at_stake=each.mean()).interval for each in first)
    yield "mean, allowing for a failed seed", share(map(ends, guarded), mean)
    yield "paired difference, t", share((ends(t_interval(each)) for each in first - second), 0)
    ratios = (ends(ratio_interval(1.5 * a, b)) for a, b in zip(first, second, strict=True))
    yield "transfer ratio, t", share(ratios, 1.5)
    resampled = (
        random.choice(each, (2000, SEEDS)).mean(axis=1) for each in first[: 2 * BOOTSTRAP_TRIALS]
    )
    percentiles = (np.quantile(means, [0.025, 0.975]) for means in resampled)
    yield "mean, plain bootstrap (not used)", share(percentiles, mean)

    levels = np.linspace(0.5, 1, TASKS)[:, None]
    truth = stats.trim_mean((levels * draw(random, (TASKS, POPULATION))).ravel(), 0.25)
    first, second = levels * draw(random, (2, BOOTSTRAP_TRIALS, TASKS, SEEDS))
    means = (bootstrap(interquartile_mean, each)[1:] for each in first)
    yield f"interquartile mean of {TASKS} tasks", share(means, truth)
    truth = np.mean(1.1 * draw(random, POPULATION) > draw(random, POPULATION))
    chances = (bootstrap(improvement, 1.1 * a, b)[1:] for a, b in zip(first, second, strict=True))
    yield f"probability of improvement on {TASKS} tasks", share(chances, truth)


if __name__ == "__main__":
    columns = [dict(coverage(draw)) for draw in RETURNS.values()]
    print(f"| Interval | {' | '.join(RETURNS)} |\n|---{'|--:' * len(RETURNS)}|")
    for name in columns[0]:
        print(f"| {name} | {' | '.join(f'{column[name]:.1%}' for column in columns)} |")
