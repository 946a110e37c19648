"""The README's findings. Each sentence asserts what it says in words."""

from sources import summary_of, table_of


def _adapt_to_learn():
    area = summary_of("shift-sweep").xs("area", level="metric")["value"].unstack()
    share = area["atl"] / area["scratch"]
    assert "failed" in set(table_of("shift-sweep", "controls").query("method == 'atl'")["outcome"])
    return (
        "**Our Adapt-to-Learn does not beat well-tuned PPO on HalfCheetah.** With the "
        f"paper's change of dynamics, its mean return over training is {share['shift-1']:.0%} of "
        f"that of PPO from scratch. With no change at all it is {share['shift-0']:.0%}, where a "
        "working method should win. So this is [not yet evidence against the paper]"
        "(docs/results.md#adapt-to-learn)."
    )


def _matrixrl():
    regret = summary_of("families").xs("transfer_regret", level="metric")["value"].unstack()
    saved = 1 - regret[["low-bias", "high-bias"]].div(regret["no-bias"], axis=0)
    least, most = saved.min(axis=None), saved.max(axis=None)
    claims = table_of("families", "claims").set_index(["claim", "task"])
    assert least > 0
    assert set(claims.loc["guarantees-hold", "reason"]) == {"vacuous bound"}
    assert claims.at[("learned-bias-helps-early", "random"), "verdict"] == "not reproduced"
    return (
        "**BUC-MatrixRL's meta-learning helps.** What it learns from earlier tasks cuts its regret "
        f"over 300 episodes of a new one by {least:.0%} to {most:.0%}, on {len(regret)} task "
        "families. On one of them it hurts over the first 100 episodes. Its regret bounds are "
        "vacuous there: they exceed the maximum possible regret."
    )


def _calibrate():
    returns = summary_of("calibrate").xs("final_return", level="metric")["value"].unstack()
    share = (returns["calibrate"] / returns["scratch"]).dropna()
    steps = table_of("calibrate", "runs").groupby("method")["target_steps"].max()
    return (
        "**Fitting the simulator saves nearly all steps on the new robot.** Our method `calibrate` "
        f"takes {steps['calibrate']:,.0f} steps there, and trains in the fitted simulator. On "
        f"{len(share)} simulated HalfCheetah variants it reaches {share.min():.0%} to "
        f"{share.max():.0%} of the return that PPO has after {steps['scratch']:,.0f} steps."
    )


def headlines():
    return "\n".join(f"- {finding()}" for finding in (_adapt_to_learn, _matrixrl, _calibrate))
