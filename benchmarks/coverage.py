"""How often the 95% intervals really hold the truth.

python benchmarks/coverage.py > benchmarks/results/coverage.md

The first table has five seeds and independent tasks, and two methods that are compared have the
same shape of distribution. A cell has 10,000 trials, or 2,000 for the plain bootstrap.

In the second, a seed's scores correlate across tasks, as when they share its source policy. The
tasks' means are equal or far apart. A rival method is independent, correlates by 0.8, or has twice
the seeds. Each case has 4,000 trials, so its standard error is at most 0.5 percentage points.
"""

from itertools import product

import numpy as np
from scipy import stats

from carryover.analysis.across_tasks import improvement, interquartile_mean, profile
from carryover.analysis.intervals import t_interval
from carryover.analysis.metrics import ratio_interval
from carryover.analysis.significance import Lead

SEEDS, TASKS = 5, 6
TRIALS, BOOTSTRAP_TRIALS, SHARED_TRIALS = 10_000, 2_000, 4_000
POPULATION = 400_000
TASK_COUNTS, SEED_COUNTS, CORRELATIONS = (2, 3, 4, 6, 9, 13), (3, 4, 5, 7, 10), (0, 0.15, 0.55)
TASK_SPREADS, LEADS = (0, 4, 20), (0, 0.5, 1, 2, 3)
STATISTICS = ("interquartile mean", "probability of improvement", "performance profile")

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
    guarded = (Lead(each, at_stake=each.mean()).interval()[1:] for each in first)
    yield "mean, allowing for a failed seed", share(guarded, mean)
    yield "paired difference, t", share((ends(t_interval(each)) for each in first - second), 0)
    ratios = (ends(ratio_interval(1.5 * a, b)) for a, b in zip(first, second, strict=True))
    yield "transfer ratio, t", share(ratios, 1.5)
    resampled = (
        random.choice(each, (2000, SEEDS)).mean(axis=1) for each in first[:BOOTSTRAP_TRIALS]
    )
    percentiles = (np.quantile(means, [0.025, 0.975]) for means in resampled)
    yield "mean, plain bootstrap (not used)", share(percentiles, mean)

    levels = np.linspace(0.5, 1, TASKS)[:, None]
    truth = stats.trim_mean((levels * draw(random, (TASKS, POPULATION))).ravel(), 0.25)
    first, second = levels * draw(random, (2, TRIALS, TASKS, SEEDS))
    yield f"interquartile mean of {TASKS} tasks", held(interquartile_mean(first), truth)
    truth = np.mean(1.1 * draw(random, POPULATION) > draw(random, POPULATION))
    chances = improvement(1.1 * first, second)
    yield f"probability of improvement on {TASKS} tasks", held(chances, truth)


def held(estimate, truth):
    """The share of trials whose interval holds the truth. A missing interval counts as a miss."""
    return np.mean((estimate.low <= truth) & (truth <= estimate.high), axis=0)


def shared_seeds(tasks, seeds, correlation):
    """The coverages of each statistic, on normal scores whose deviation is 1."""
    random = np.random.default_rng([tasks, seeds, round(100 * correlation)])

    def noise(count):
        of_seed, of_run = (random.normal(size=(SHARED_TRIALS, n, count)) for n in (1, tasks))
        return correlation**0.5 * of_seed + (1 - correlation) ** 0.5 * of_run

    first, second, found = noise(seeds), noise(2 * seeds), {name: [] for name in STATISTICS}
    for spread in TASK_SPREADS:
        means = np.linspace(-spread / 2, spread / 2, tasks)[:, None]
        found["interquartile mean"].append(held(interquartile_mean(first + means), 0))
        levels = np.linspace(0, spread / 2 + 2.5, 11)
        truths = stats.norm.sf(levels - means).mean(axis=0)
        found["performance profile"].extend(held(profile(first + means, levels), truths))
    alike = 0.8 * first + 0.6 * second[..., :seeds]
    for lead, rival in product(LEADS, (second[..., :seeds], alike, second)):
        truth = stats.norm.cdf(lead / 2**0.5)
        found["probability of improvement"].append(held(improvement(first + lead, rival), truth))
    return found


def print_table(header, rows):
    print(f"| {' | '.join(header)} |\n|---{'|--:' * (len(header) - 1)}|")
    for row in rows:
        print(f"| {' | '.join(row)} |")


def print_shared_seeds():
    cases = {case: shared_seeds(*case) for case in product(TASK_COUNTS, SEED_COUNTS, CORRELATIONS)}
    groups = {"all": list(cases)}
    for at, label in enumerate(("{} tasks", "{} seeds", "correlation {}")):
        for case in cases:
            groups.setdefault(label.format(case[at]), []).append(case)

    def cell(group, name):
        shares = np.concatenate([cases[case][name] for case in group])
        return f"{shares.mean():.1%} ({shares.min():.1%})"

    print("\nTasks that share seeds, with normal scores: the mean coverage, and the lowest.\n")
    rows = ([label, *(cell(group, name) for name in STATISTICS)] for label, group in groups.items())
    print_table(["Cases", *STATISTICS], rows)


if __name__ == "__main__":
    columns = [dict(coverage(draw)) for draw in RETURNS.values()]
    rows = ([name, *(f"{column[name]:.1%}" for column in columns)] for name in columns[0])
    print_table(["Interval", *RETURNS], rows)
    print_shared_seeds()
