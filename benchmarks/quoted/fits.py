"""The tables of docs/fit.md."""

import numpy as np
import pandas as pd
from scipy.stats import gmean
from sources import markdown, output

MODELS = {"hold": "Never moving", "source": "Source model", "baseline": "Baseline"}
MODELS |= {"sysid": "`mujoco.sysid`", "carryover": "carryover"}


def simulated_fits():
    shown = ("all five", "all five, high noise", "hopper, low noise", "gusts, low noise")
    rows = [
        [
            row["case"],
            *(f"{value:.2g}" for value in row["rollout_error"].values()),
            "yes" if row["explained"] else "no",
        ]
        for row in output("fit")
        if row["case"] in shown
    ]
    table = markdown(["Log", "Source model", "Fitted model", "Never moving", "Explained"], rows)
    logs = pd.DataFrame(output("fit-intervals"))
    total = logs.sum(numeric_only=True)
    return (
        f"{table}\n\nA 95% confidence interval should contain the true value at least 95% of the "
        f"time. We counted how\noften this happened in {len(logs)} fits of noisy logs:\n\n"
        f"- All identified parameters: {total['covered']:,.0f} of {total['identified']:,.0f} "
        f"({total['covered'] / total['identified']:.1%}).\n"
        "- The identified parameters whose true value differs from the source model's: "
        f"{total['edited_and_covered']:.0f} of "
        f"{total['edited_and_identified']:.0f} "
        f"({total['edited_and_covered'] / total['edited_and_identified']:.1%})."
    )


def over_baseline(logs, name):
    """That fit's errors over those of the baseline, for each log and length of rollout."""
    return np.ravel([np.divide(log[name], log["baseline"]) for log in logs])


def _rollout_errors(logs, length):
    """A table for the shorter rollouts if `length` is 0, and for the longer ones if it is 1."""
    rows = [
        [f"{log['robot']}, {log['log']}", *(f"{log[name][length]:.2g}" for name in MODELS)]
        for log in logs
    ]
    return markdown(["Robot and log", *MODELS.values()], rows)


def real_robots():
    logs = output("real-robots")
    ours, theirs = (over_baseline(logs, name) for name in ("carryover", "sysid"))
    seconds = [log["cpu_seconds"] for log in logs]
    unexplained = dict.fromkeys(f"`{log['robot']}`" for log in logs if not log["explained"])
    return (
        f"Rollouts of 0.5 s:\n\n{_rollout_errors(logs, 0)}\n\n"
        f"Rollouts of 2 s:\n\n{_rollout_errors(logs, 1)}\n\n"
        "To sum up both tables, we divide each error by the baseline's error and take the "
        "geometric mean:\n\n"
        f"- carryover has {gmean(ours):.2f} times the baseline's error. In its worst case, it has "
        f"{ours.max():.2f} times that error.\n"
        f"- `mujoco.sysid` has {gmean(theirs):.2f} times the baseline's error.\n\n"
        f"Each of carryover's fits took {min(seconds)} to {max(seconds)} CPU seconds.\n"
        f"For {' and '.join(unexplained)}, the fit prints `Explained: no`.\n"
        "It judges that on a held-out part of the training logs, not on these tables' test logs."
    )


def prior_errors():
    table = pd.DataFrame(output("prior"))
    means = table.groupby(["inside", "rows"])[["plain", "prior"]].agg(gmean)
    inside, outside = means.loc[True], means.loc[False]
    many = inside.index[-1]
    few = inside.index[inside["prior"] <= inside.at[many, "plain"]][0]
    return (
        f"With the prior, a log of {few} rows gives an error of {inside.at[few, 'prior']:.2g} rad. "
        f"Without the prior, a log of\n{many:,} rows gives an error of "
        f"{inside.at[many, 'plain']:.2g} rad.\n\n"
        f"The script also fits arms from outside the family, with {many:,} rows each. "
        f"Their error is {outside.at[many, 'prior']:.2g} rad\nwith the prior, and "
        f"{outside.at[many, 'plain']:.2g} rad without the prior."
    )
