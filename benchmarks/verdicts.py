"""How often the verdict rule errs, how often it finds a gain, and how many seeds it takes.

python benchmarks/verdicts.py > benchmarks/results/verdicts.json

Each trial draws 40 seeds of two methods, and judges them as `seeds: {start: 5, up_to: 40}` does.
A random policy scores 0. AdaStop (Mathieu et al. 2024) is measured too, if it is installed.
"""

import contextlib
import importlib.metadata
import importlib.util
import io
import json
from itertools import combinations
from pathlib import Path

import numpy as np

from carryover.analysis.files import read_table
from carryover.analysis.sequential import BETTER, OPEN, TIE, WORSE, Design, outcome_of
from carryover.analysis.significance import score_lead

STAGED, FIXED = Design((5, 10, 20, 40)), Design((5,))
TRIALS, ADASTOP_TRIALS, TASKS = 20_000, 100, 6
LEAST_GAP = 1 / (1 - STAGED.negligible)
"""The smallest ratio of means that is not negligible, where a false tie is most likely."""


def normal(spread):
    return lambda random, shape: random.normal(1, spread, shape)


def skewed(random, shape):
    """Log-normal, with a mean of 1 and a deviation of about a half."""
    return random.lognormal(-0.125, 0.5, shape)


def failing(spread, share=0.2):
    """A mean of 1, though `share` of the seeds learn nothing."""

    def draw(random, shape):
        return random.normal(1, spread, shape) * (random.random(shape) > share) / (1 - share)

    return draw


WORLDS = {
    "Normal, ± 20%": (normal(0.2), normal(0.2)),
    "Skewed, on both sides": (skewed, skewed),
    "Skewed, on one side": (skewed, normal(0.2)),
    "A fifth fail, on both sides": (failing(0.2), failing(0.2)),
    "A fifth fail, on one side": (failing(0.2), normal(0.2)),
    "A fifth fail on one side, and the rest are ± 2%": (failing(0.02), normal(0.02)),
    "A tenth fail on one side, and the rest are ± 2%": (failing(0.02, 0.1), normal(0.02)),
}


def judge(ours, theirs, design=STAGED):
    """Returns each trial's outcome and its number of seeds. Scores are [trials, seeds]."""
    outcomes, seeds = np.full(len(ours), OPEN, object), np.zeros(len(ours), int)
    for look, count in enumerate(design.looks):
        going = outcomes == OPEN
        lead = score_lead(ours[going, :count], theirs[going, :count])
        outcomes[going], seeds[going] = outcome_of(*design.interval(lead, look)[1:]), count
    return outcomes, seeds


def judge_over_tasks(ours, theirs, design=STAGED):
    """Returns each trial's outcome in the row `all`. Scores are [trials, tasks, seeds]."""
    outcomes = []
    for trial in zip(ours, theirs, strict=True):
        tasks = [design.compare_paired(score_lead, *task) for task in zip(*trial, strict=True)]
        outcomes.append(design.over_tasks(tasks).outcome)
    return np.array(outcomes)


def scores(world, ratio, shape):
    random = np.random.default_rng(0)
    ours, theirs = (draw(random, shape) for draw in world)
    return ratio * ours, theirs


def share(outcomes, *wanted):
    return round(float(np.isin(outcomes, wanted).mean()), 4)


def errors_and_power(world, design=STAGED, trials=TRIALS):
    """A false tie is measured with each side as the better one, and the worse figure is given."""

    def outcomes(ratio):
        return judge(*scores(world, ratio, (trials, design.looks[-1])), design)

    found, seeds = outcomes(1.5)
    return {
        "false_win_or_loss": share(outcomes(1)[0], BETTER, WORSE),
        "false_tie": max(share(outcomes(r)[0], TIE) for r in (LEAST_GAP, 1 / LEAST_GAP)),
        "power": share(found, BETTER),
        "mean_seeds": round(seeds.mean(), 1),
    }


def false_over_tasks(world, trials=TRIALS // 10):
    return share(judge_over_tasks(*scores(world, 1, (trials, TASKS, 40))), BETTER, WORSE)


def published_effects(trials=500):
    """Draws scores with the means and covariance of each pair of methods on a published task."""
    random, drawn = np.random.default_rng(0), []
    for study in ("atl", "standard"):
        table = read_table(Path(__file__).parents[1] / "results" / study / "tables/scores.csv")
        table["gain"] = table["area"] - table["random_return"]
        for _, rows in table.groupby("task"):
            gains = rows.pivot(index="seed", columns="method", values="gain")
            methods = gains.columns.intersection(["atl", "atl-source", "warm-start", "scratch"])
            for pair in (gains[list(two)].dropna() for two in combinations(methods, 2)):
                drawn.append(random.multivariate_normal(pair.mean(), pair.cov(), (trials, 60)))
    return len(drawn), *np.moveaxis(np.concatenate(drawn), -1, 0)


def savings():
    """What the stages settle of the published comparisons, beside fixed numbers of seeds."""
    comparisons, ours, theirs = published_effects()
    outcomes, seeds = judge(ours, theirs)
    settled = share(outcomes, BETTER, WORSE, TIE)
    fixed = {
        count: share(judge(ours, theirs, Design((count,)))[0], BETTER, WORSE, TIE)
        for count in range(5, 61)
    }
    return {
        "comparisons": comparisons,
        "settled": settled,
        "mean_seeds": round(seeds.mean(), 1),
        "settled_by_five": fixed[5],
        "fixed_seeds_that_settle_as_many": min(n for n in fixed if fixed[n] >= settled),
    }


def adastop(world, trials=ADASTOP_TRIALS):
    """Eight looks of five seeds, as its groups must be of one size. It has no ties."""
    from adastop import MultipleAgentsComparator

    def decide(ours, theirs, seed):
        test = MultipleAgentsComparator(n=5, K=8, alpha=0.05, seed=seed)
        for count in range(5, 41, 5):
            with contextlib.redirect_stdout(io.StringIO()):
                test.partial_compare({"ours": ours[:count], "theirs": theirs[:count]})
            if test.is_finished:
                break
        return next(iter(test.decisions.values())), count

    def decisions(ratio):
        drawn = zip(*scores(world, ratio, (trials, 40)), range(trials), strict=True)
        return zip(*(decide(*trial) for trial in drawn), strict=True)

    (equal, _), (unequal, seeds) = decisions(1), decisions(1.5)
    return {
        "false_win_or_loss": share(equal, "larger", "smaller"),
        "power": share(unequal, "larger"),
        "mean_seeds": round(np.mean(seeds), 1),
    }


def main():
    worlds = {
        name: {
            "stages": errors_and_power(world),
            "five_seeds": errors_and_power(world, FIXED),
            "false_over_tasks": false_over_tasks(world),
        }
        for name, world in WORLDS.items()
    }
    result = {"trials": TRIALS, "worlds": worlds, "published": savings()}
    if importlib.util.find_spec("adastop"):
        version = importlib.metadata.version("adastop")
        result["adastop"] = {"version": version, "trials": ADASTOP_TRIALS}
        for name, world in WORLDS.items():
            worlds[name]["adastop"] = adastop(world)
    print(json.dumps(result, indent=1, ensure_ascii=False))


if __name__ == "__main__":
    main()
