"""The README's findings. Each sentence asserts what it says in words."""

import numpy as np
from fits import over_baseline
from scipy.stats import gmean
from sources import atl_over_others, means_of, output, table_of


def _adapt_to_learn():
    ratios = atl_over_others("quick")
    rewired, fat = ratios.loc["rewired-cheetah"], ratios.loc["fat-cheetah"]
    assert min(rewired["scratch"], rewired["warm-start"]) > 1.3
    assert 0.9 < fat["scratch"] < 1.1 and fat["warm-start"] < 0.8
    curves = table_of("standard", "curves").query("task == 'rewired-cheetah'")
    later = curves.pivot_table("return", "steps", "method").iloc[1:]
    caught_up = later.query("scratch >= atl").index[0]
    printed = table_of("controls", "controls").query("method == 'atl-printed'")
    assert set(printed["outcome"]) == {"failed"}
    return (
        "**Adapt-to-Learn gives a head start when the new robot can move as the old one did, but "
        "needs other actions.** In the demo, with two motors reversed, its mean return over "
        "training is "
        f"{rewired['scratch']:.1f} times that of PPO from scratch, and {rewired['warm-start']:.1f} "
        "times that of warm-start (PPO from the old weights). In longer runs, PPO from scratch "
        f"catches up near {caught_up / 1000:.0f}k steps. On the paper's heavier cheetah it is "
        f"close to scratch ({fat['scratch']:.2f} times) and loses to warm-start "
        f"({fat['warm-start']:.2f}). The equations as printed did not work for us, so we "
        "[changed them](docs/methods.md#adapt-to-learn)."
    )


def _from_source():
    leads = table_of("atl", "comparisons").query(
        "method == 'atl-source' and metric == 'area' and baseline == 'warm-start'"
    )
    assert (leads["high"] > 0).all() and list(leads.query("low > 0").task) == ["rewired-cheetah"]
    return (
        "**Start it from the old weights** (`start: source`). It then leads warm-start with "
        f"reversed motors, and does not clearly differ from it on {len(leads) - 1} other tasks."
    )


def _regret_saved(study):
    regret = means_of(study, "transfer_regret").loc[["lock", "bridges"]]
    saved = 1 - regret[["low-bias", "high-bias"]].div(regret["no-bias"], axis=0).to_numpy()
    assert saved.min() > 0
    return f"{saved.min():.0%} to {saved.max():.0%}"


def _matrixrl():
    claims = table_of("tuned-families", "claims").set_index(["claim", "task"])
    assert set(claims.loc["guarantees-hold", "reason"]) == {"vacuous bound"}
    return (
        "**BUC-MatrixRL's meta-learning helps, most if it is tuned.** On two sets of small MDPs "
        f"whose best policies differ, it has {_regret_saved('tuned-families')} less regret than "
        f"learning each task alone, and {_regret_saved('standard')} with its defaults. At these "
        "sizes, the paper's regret bounds are too loose to say anything."
    )


def _calibrate():
    returns = means_of("standard", "final_return").dropna(subset="calibrate")
    fitted = means_of("standard", "target_steps")["calibrate"].dropna() == 1200
    share = (returns["calibrate"] / returns[["scratch", "warm-start", "atl"]].max(axis=1))[fitted]
    assert (~fitted).sum() == 1 and share.min() > 0.8
    return (
        "**`calibrate` trades steps on the robot for 1M in a fitted simulator.** On "
        f"{fitted.sum()} of {len(fitted)} simulated robots with exact sensors, 1,200 steps give "
        f"{share.min():.2f} to {share.max():.2f} times the best return that learning on the robot "
        "reaches in 500k. Its fit can fail, as with a dead leg or a joint that cannot move as far."
    )


def _family():
    returns = means_of("fleet", "final_return")
    inside, outside = returns.loc["inside"], returns.loc["outside"]
    assert inside["rma"] > inside["warm-start"] and outside["rma"] < outside["warm-start"]
    return (
        "**Training on a range of simulated robots beats fine-tuning inside that range.** "
        "On one cheetah in it, with reversed motors, rapid motor adaptation (`rma`) has "
        f"{inside['rma'] / inside['warm-start']:.1f} times the return that warm-start reaches in "
        f"100k steps. Outside the range it has {outside['rma'] / outside['warm-start']:.1f} times "
        "warm-start's."
    )


def _fit():
    logs = output("real-robots")
    ratio = gmean(over_baseline(logs, "carryover"))
    assert len({log["robot"] for log in logs}) == 5
    assert [log["robot"] for log in logs if not log["explained"]] == ["bam-xl330", "staubli-tx40"]
    assert all(np.less(log["carryover"], log["source"]).all() for log in logs)
    return (
        "**On [logs of five real robots](docs/fit.md#real-robots), the fit improves every model.** "
        f"Its error in predicting unseen motion is {ratio:.2f} times that of a plain least-squares "
        "fit or of published values. On two, a servo and an industrial arm, it warns that it does "
        "not explain the whole log."
    )


def headlines():
    findings = (_adapt_to_learn, _from_source, _matrixrl, _family, _calibrate, _fit)
    return "\n".join(f"- {finding()}" for finding in findings)
