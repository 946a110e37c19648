"""The README's findings. Each sentence asserts what it says in words."""

import numpy as np
from scipy.stats import gmean
from sources import means_of, output, table_of


def _adapt_to_learn():
    area = means_of("quick", "area")
    rewired, fat = (area.at[t, "atl"] / area.loc[t] for t in ("rewired-cheetah", "fat-cheetah"))
    assert min(rewired["scratch"], rewired["warm-start"]) > 1.3
    assert 0.9 < fat["scratch"] < 1.1 and fat["warm-start"] < 0.8
    return (
        "**Adapt-to-Learn helps when the old motion is still right and the old actions are not.** "
        "In the demo, on a cheetah with two motors reversed, its mean return over training is "
        f"{rewired['scratch']:.1f} times that of PPO from scratch, and {rewired['warm-start']:.1f} "
        "times that of warm-start (PPO from the old weights). On the paper's fat cheetah it stops "
        f"following the old policy and gains nothing ({fat['scratch']:.2f} times PPO from "
        f"scratch). There warm-start is still better, by {1 / fat['warm-start']:.1f} times. This "
        "is [our reading of the method](docs/methods.md#adapt-to-learn), not its printed equations."
    )


def _from_source():
    leads = table_of("atl", "comparisons").query(
        "method == 'atl-source' and metric == 'area' and baseline in ('scratch', 'warm-start')"
    )
    area = means_of("atl", "area").loc["rewired-cheetah"]
    assert (leads["high"] > 0).all()
    return (
        "**Start it from the old weights** (`start: source`). It is then not clearly worse than "
        f"either baseline on any of {leads['task'].nunique()} tasks, and "
        f"{area['atl-source'] / area['warm-start']:.1f} times warm-start with reversed motors."
    )


def _matrixrl():
    regret = means_of("tuned-families", "transfer_regret").loc[["lock", "bridges"]]
    saved = 1 - regret["low-bias"] / regret["no-bias"]
    claims = table_of("tuned-families", "claims").set_index(["claim", "task"])
    assert saved.min() > 0 and (regret["frozen"] > regret["no-bias"]).all()
    assert set(claims.loc["guarantees-hold", "reason"]) == {"vacuous bound"}
    return (
        "**BUC-MatrixRL's meta-learning helps.** On two families whose tasks have different best "
        f"policies, it has {saved.min():.0%} to {saved.max():.0%} less regret than with no "
        "meta-learning, and never adapting is far worse than both. The paper's regret bounds "
        "exceed the maximum possible regret."
    )


def _fit():
    logs = output("real-robots")
    assert {log["robot"] for log in logs if not log["explained"]} == {"bam-xl330"}
    ratios = [np.divide(log["carryover"], log["least_squares"]) for log in logs if log["explained"]]
    ratio = gmean(np.ravel(ratios))
    return (
        "**Fitting a simulator to a log works on three real robots of four.** On their public "
        f"logs, its error in predicting unseen motion is {ratio:.2f} times that of a plain "
        "least-squares fit. On the fourth, a servo, it does worse, and warns not to trust it."
    )


def _family():
    returns = means_of("fleet", "final_return")
    inside, outside = returns.loc["inside"], returns.loc["outside"]
    assert inside["rma"] > inside["warm-start"] and outside["rma"] < outside["warm-start"]
    return (
        "**Training for a family of robots saves all training on the target, inside that family.** "
        "On a cheetah of the family with reversed motors, rapid motor adaptation (`rma`) gets "
        f"{inside['rma'] / inside['warm-start']:.1f} times the return that warm-start has after "
        "100k steps. On one that is heavier than the family it gets "
        f"{outside['rma'] / outside['warm-start']:.1f} times."
    )


def headlines():
    findings = (_adapt_to_learn, _from_source, _matrixrl, _fit, _family)
    return "\n".join(f"- {finding()}" for finding in findings)
