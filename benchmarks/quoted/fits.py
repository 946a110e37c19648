"""The tables of docs/fit.md."""

import numpy as np
import pandas as pd
from scipy.stats import gmean
from sources import markdown, output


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
    logs = pd.DataFrame(output("fit-intervals")).sum(numeric_only=True)
    return (
        f"{markdown(['Rollout error', 'Source', 'Fitted', 'Never moving', 'Explained'], rows)}\n\n"
        f"Of {logs['identified']:.0f} identified parameters, "
        f"{logs['covered'] / logs['identified']:.0%} lie in their 95% intervals, and "
        f"{logs['edited_and_covered'] / logs['edited_and_identified']:.0%} of the "
        f"{logs['edited_and_identified']:.0f} that were edited."
    )


def over_baseline(logs, name):
    """That fit's errors over those of the baseline, for each log and length of rollout."""
    return np.ravel([np.divide(log[name], log["baseline"]) for log in logs])


def real_robots():
    models = {"hold": "Never moving", "source": "Source", "baseline": "Baseline"}
    models |= {"sysid": "`mujoco.sysid`", "carryover": "carryover"}
    logs = output("real-robots")
    rows = [
        [
            f"{log['robot']}, {log['log']}",
            *(", ".join(f"{error:.2g}" for error in log[name]) for name in models),
            *("yes" if log["explained"] else "no", log["cpu_seconds"]),
        ]
        for log in logs
    ]
    table = markdown(["Held-out log", *models.values(), "Explained", "CPU seconds"], rows)
    ours, theirs = (over_baseline(logs, name) for name in ("carryover", "sysid"))
    return (
        f"{table}\n\nIn geometric mean, carryover's errors are {gmean(ours):.2f} times those of "
        f"the baseline, and at most {ours.max():.2f} times. Those of `mujoco.sysid` are "
        f"{gmean(theirs):.2f} times."
    )


def prior_errors():
    table = pd.DataFrame(output("prior"))
    means = table.groupby(["inside", "rows"])[["plain", "prior"]].agg(gmean)
    inside, outside = means.loc[True], means.loc[False]
    many = inside.index[-1]
    few = inside.index[inside["prior"] <= inside.at[many, "plain"]][0]
    return (
        f"Inside the family, the prior's error is {inside.at[few, 'prior']:.2g} with {few} rows, "
        f"and the plain fit's {inside.at[many, 'plain']:.2g} with {many:,}. Outside it, with "
        f"{many:,} rows, they are {outside.at[many, 'prior']:.2g} and "
        f"{outside.at[many, 'plain']:.2g}."
    )
