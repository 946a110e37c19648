"""The tables of docs/fit.md and docs/families.md."""

import numpy as np
import pandas as pd
from scipy.stats import gmean
from sources import markdown, output


def fit_errors():
    rows = [
        [
            row["case"],
            *(f"{value:.2g}" for value in row["rollout_error"].values()),
            f"{row['robot_xml_against_truth']:.2g}",
            *(row["action_delay"], row["changed"], "yes" if row["explained"] else "no"),
            f"{row['cpu_seconds']:.0f}",
        ]
        for row in output("fit")
    ]
    header = ["Case", "Source", "Fitted", "Hold", "One step, against the truth", "Delay", "Changed"]
    return markdown([*header, "Explained", "CPU seconds"], rows)


def fit_intervals():
    rows = []
    for noise in sorted({row["noise"] for row in output("fit-intervals")}):
        logs = [row for row in output("fit-intervals") if row["noise"] == noise]
        rows.append([noise, len(logs)])
        for keys in (("covered", "identified"), ("edited_and_covered", "edited_and_identified")):
            hits, total = (sum(log[key] for log in logs) for key in keys)
            rows[-1].append(f"{hits} of {total} ({hits / total:.0%})")
    header = ["Noise on positions", "Logs", "Identified and covered", "The edited ones alone"]
    return markdown(header, rows)


def real_robots():
    models = {"hold": "Never moving", "source": "Source", "least_squares": "Least squares"}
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
    ours, theirs = (
        np.ravel([log[n] for log in logs]) / np.ravel([log["least_squares"] for log in logs])
        for n in ("carryover", "sysid")
    )
    return (
        f"{table}\n\nIn geometric mean, carryover's errors are {gmean(ours):.2f} times those of "
        f"least squares, and at most {ours.max():.2f} times. Those of `mujoco.sysid` are "
        f"{gmean(theirs):.2f} times."
    )


def prior_errors():
    table = pd.DataFrame(output("prior"))
    means = table.groupby(["inside", "rows"])[["plain", "prior"]].agg(gmean)
    rows = [
        ["inside the family" if inside else "outside it", count, *(f"{e:.2g}" for e in errors)]
        for (inside, count), errors in means.sort_index(ascending=[False, True]).iterrows()
    ]
    return markdown(["Robots", "Rows", "Plain fit", "Learned prior"], rows)
