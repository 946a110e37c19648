"""How often the verdict rules err, and how often they find effects, with five seeds and six tasks.

python benchmarks/verdicts.py > benchmarks/results/verdicts.md

A seed scores 1 ± 0.1. Where seeds fail, one in five scores 0 and the others 1.25 times as much. A
claim has a false verdict if any of its seven rows is significant when the means are equal, in 2,000
trials. Power has 500 trials. The true number of seeds gives one task a power of 80%.
"""

import numpy as np

from carryover.analysis.significance import Lead
from carryover.analysis.verdicts import INCONCLUSIVE, REPRODUCED, Finding, judge

SEEDS, TASKS, TRIALS = 5, 6, 2000


def normal(random, shape):
    return random.normal(1, 0.1, shape)


def failing(random, shape):
    """The same mean as `normal`, though one seed in five learns nothing."""
    return 1.25 * normal(random, shape) * (random.random(shape) > 0.2)


PAIRS = {
    "normal": (normal, normal),
    "seeds of both fail": (failing, failing),
    "seeds of one fail": (failing, normal),
}


def rows(ours, theirs, guarded=True):
    """The verdicts on scores of [tasks, seeds], where a random policy scores 0."""
    findings = {}
    for task, (a, b) in enumerate(zip(ours, theirs, strict=True)):
        stakes = guarded * a.mean(), guarded * b.mean()
        findings[str(task)] = Finding("", [Lead(a - b, *stakes, max(a.mean(), b.mean()) or 1)])
    return judge("", findings, "", "")


def studies(pair, ratio, trials, seeds=SEEDS, guarded=True):
    random = np.random.default_rng(0)
    for _ in range(trials):
        ours, theirs = (draw(random, (TASKS, seeds)) for draw in pair)
        yield rows(ratio * ours, theirs, guarded)


def false_verdicts(pair, trials=TRIALS, guarded=True):
    """The share of claims with any verdict, on a task or on all, where the means are equal."""
    found = studies(pair, 1, trials, guarded=guarded)
    return np.mean([any(row.verdict != INCONCLUSIVE for row in study) for study in found])


def power(pair, ratio, trials=TRIALS // 4, seeds=SEEDS):
    """The share of rows that find a true effect: on one task, and on all."""
    found = studies(pair, ratio, trials, seeds)
    hits = np.array([[row.verdict == REPRODUCED for row in study] for study in found])
    return hits[:, :-1].mean(), hits[:, -1].mean()


def seeds_ratios(pair, ratio, trials=TRIALS // 8):
    """The seeds that give a task a power of 80%, and each `seeds_needed` over that number."""
    counts = np.unique(np.geomspace(SEEDS, 500, 22).round().astype(int))
    truth = next(n for n in counts if power(pair, ratio, trials // 4, n)[0] >= 0.8)
    found = (row for study in studies(pair, ratio, trials) for row in study[:-1])
    said = [row.seeds_needed or np.inf for row in found if row.verdict == INCONCLUSIVE]
    return truth, np.array(said) / truth


def measures(pair):
    yield "False verdicts", f"{false_verdicts(pair):.1%}"
    yield (
        "the same, with no allowance for a failed seed",
        f"{false_verdicts(pair, guarded=False):.1%}",
    )
    for ratio in (1.25, 1.5, 2):
        one, every = power(pair, ratio)
        yield f"Power at {ratio} times the score: one task, all", f"{one:.0%}, {every:.0%}"
    for ratio in (1.25, 1.5):
        truth, ratios = seeds_ratios(pair, ratio)
        within = np.mean((ratios >= 0.5) & (ratios <= 2))
        name = f"Seeds needed at {ratio} times: true, median estimate, share within a factor of 2"
        yield name, f"{truth}, {truth * np.median(ratios):.0f}, {within:.0%}"


if __name__ == "__main__":
    columns = [dict(measures(pair)) for pair in PAIRS.values()]
    print(f"| | {' | '.join(PAIRS)} |\n|---{'|--:' * len(PAIRS)}|")
    for name in columns[0]:
        print(f"| {name} | {' | '.join(column[name] for column in columns)} |")
