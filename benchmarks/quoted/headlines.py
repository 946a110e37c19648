"""The README's findings. Each sentence asserts what it says in words."""

from sources import means_of, table_of


def _adapt_to_learn():
    claims = table_of("standard", "claims")
    verdicts = claims.query("claim == 'atl-faster-than-scratch' and task != 'all'")["verdict"]
    area = means_of("shift-sweep", "area")
    assert "reproduced" not in set(verdicts)
    assert 0.9 < area.at["shift-0", "atl"] / area.at["shift-0", "scratch"] < 1.1
    return (
        "**Our Adapt-to-Learn does not learn faster than PPO from scratch.** It is clearly slower "
        f"on {(verdicts == 'not reproduced').sum()} of {len(verdicts)} changed robots, and clearly "
        "faster on none. Even on an unchanged HalfCheetah it only ties with tuned PPO, so [our "
        "implementation may be at fault](docs/results.md#adapt-to-learn), and not the paper."
    )


def _matrixrl():
    regret = means_of("standard", "transfer_regret")
    saved = 1 - regret[["low-bias", "high-bias"]].div(regret["no-bias"], axis=0)
    least, most = saved.min(axis=None), saved.max(axis=None)
    claims = table_of("standard", "claims").set_index(["claim", "task"])
    beaten = (regret["frozen"] < regret[["low-bias", "high-bias"]].min(axis=1)).sum()
    assert least > 0
    assert set(claims.loc["guarantees-hold", "reason"]) == {"vacuous bound"}
    return (
        "**BUC-MatrixRL's meta-learning helps.** Over 300 episodes of a new task, it has "
        f"{least:.0%} to {most:.0%} less regret than without meta-learning, on {len(regret)} task "
        f"families. But on {beaten} of them, a baseline that never adapts has less still. On all, "
        "the paper's regret bounds exceed the maximum possible regret."
    )


def _calibrate():
    returns = means_of("calibrate", "final_return")
    share = (returns["calibrate"] / returns["scratch"]).dropna()
    steps = table_of("calibrate", "runs").groupby("method")["target_steps"].max()
    return (
        "**Fitting the simulator saves nearly all steps on the new robot.** Our method `calibrate` "
        f"takes {steps['calibrate']:,.0f} steps there, fits masses, lengths and delays to them, "
        "and trains in the fitted simulator. On "
        f"{len(share)} simulated HalfCheetah variants it reaches {share.min():.0%} to "
        f"{share.max():.0%} of the return that PPO has after {steps['scratch']:,.0f} steps. "
        "This is a best case, as the fit has a parameter for each change."
    )


def headlines():
    return "\n".join(f"- {finding()}" for finding in (_adapt_to_learn, _matrixrl, _calibrate))
