"""The figures of docs/results.md, docs/controls.md and docs/odrl.md, and of the tuning."""

import pandas as pd
from sources import markdown, metric_of, output, summary_of, table_of

from carryover.report.table import plain, plus_minus


def _estimate(row):
    return plus_minus(row["value"], row["low"], row["high"])


def _verdict(claim):
    """Each verdict with its tasks. A large majority is counted, and the rest are named."""
    groups = sorted(claim.groupby("verdict")["task"], key=lambda group: len(group[1]))
    places = [", ".join(tasks) for _, tasks in groups]
    if (most := len(groups[-1][1])) > len(claim) / 2 > 1:
        places[-1] = f"{'all' if len(groups) == 1 else 'the other'} {most}"
    names = [f"**{verdict}**" if verdict == "not reproduced" else verdict for verdict, _ in groups]
    return "; ".join(f"{name} on {place}" for name, place in zip(names, places, strict=True))


def _verdicts(claims):
    claims = claims[claims["task"] != "all"].groupby("statement", sort=False)
    return markdown(["Claim", "Verdict"], [[text, _verdict(own)] for text, own in claims], labels=2)


def _tested_claims(study):
    claims = table_of(study, "claims")
    return claims[claims["reason"] != "not tested"]


def atl_verdicts():
    return _verdicts(_tested_claims("standard").query("paper == 'Adapt-to-Learn'"))


def matrixrl_verdicts():
    return _verdicts(_tested_claims("standard").query("paper == 'BUC-MatrixRL'"))


def control_outcomes():
    rows = [
        [f"`{row.method}`", row.control, f"`{row.task}`", row.outcome, row.evidence]
        for row in table_of("controls", "controls").itertuples()
    ]
    rows = [[cell.replace("failed", "**failed**") for cell in row] for row in rows]
    return markdown(["Method", "Control", "Task", "Outcome", "Evidence"], rows, labels=5)


def changed_verdicts():
    counts, rows = [], []
    for study in ("quick", "standard"):
        first, again = map(_tested_claims, (study, f"{study}-other-seeds"))
        # The bounds on small MDPs are computed exactly, and use no seed.
        both = first.merge(again, on=["statement", "task"]).query("task != 'small MDPs'")
        changed = both[both["verdict_x"] != both["verdict_y"]]
        opposite = (changed[["verdict_x", "verdict_y"]] != "inconclusive").all(axis=1).sum()
        counts.append(
            f"Of the {len(both)} repeated verdicts of `{study}`, {len(changed)} changed, and "
            f"{opposite} became the opposite."
        )
        for (statement, *verdicts), tasks in changed.groupby(
            ["statement", "verdict_x", "verdict_y"], sort=False
        )["task"]:
            rows.append([f"`{study}`", statement, ", ".join(f"`{t}`" for t in tasks), *verdicts])
    table = markdown(["Study", "Claim", "Tasks", "Seeds 0 to 4", "Seeds 5 to 9"], rows, labels=5)
    return f"{' '.join(counts)}\n\n{table}"


def _by_task(estimates, methods, title, cell=_estimate):
    cells = estimates.apply(cell, axis=1).unstack()
    rows = [[f"`{task}`", *own] for task, own in cells[list(methods)].dropna().iterrows()]
    return markdown([title, *(f"`{method}`" for method in methods)], rows)


def shift_sweep():
    return _by_task(metric_of("shift-sweep", "area"), ("atl", "scratch", "warm-start"), "Area")


def standard_areas():
    methods = ("zero-shot", "scratch", "warm-start", "atl", "calibrate")
    return _by_task(metric_of("standard", "area"), methods, "Area")


def paper_settings():
    methods = ("zero-shot", "scratch", "warm-start", "atl")
    studies = ("paper-cheetahs", "paper-hopper", "paper-walker")
    parts = [metric_of(study, "final_return") for study in studies]
    return _by_task(pd.concat(parts), methods, "Final return")


def odrl_scores():
    methods = ("zero-shot", "scratch", "sac-tune", "darc", "par", "calibrate")
    return _by_task(metric_of("odrl-slice", "normalised_score"), methods, "Normalised score")


def calibrate_returns():
    returns, rows = metric_of("calibrate", "final_return"), []
    runs = table_of("calibrate", "runs").query("method in ('calibrate', 'from-log')")
    for (task, method), own in runs.groupby(["task", "method"]):
        steps = f"{own['target_steps'].max():,.0f}" if method == "calibrate" else "0, and a log"
        cells = [returns.loc[task, label] for label in ("zero-shot", "scratch", method)]
        share = cells[2]["value"] / cells[1]["value"]
        rows.append([f"`{task}`", *map(_estimate, cells), f"{share:.0%}", steps])
    header = ["Final return", "`zero-shot`", "`scratch`", "`calibrate`", "Share of `scratch`"]
    return markdown([*header, "Its target steps"], rows)


def baseline_tuning():
    sweeps, best = (table_of("tune-atl-baselines", name) for name in ("sweeps", "best"))
    tasks = sorted(set(sweeps["task"]) - {"*"})
    winners = set(best.loc[best["task"] == "*", "method"])
    rows = []
    for (sweep, method, setting), own in sweeps.groupby(["sweep", "method", "setting"], sort=False):
        areas = own.set_index("task").loc[tasks, "value"]
        setting = f"**{setting}**" if method in winners else setting
        rows.append([f"`{sweep}`", setting, *(plain(round(area)) for area in areas)])
    return markdown(["Method", "Setting", *(f"Area on `{task}`" for task in tasks)], rows, labels=2)


def _regret(row):
    return "< 0.01" if row["high"] < 0.01 else _estimate(row)


def transfer_regret():
    methods = ("no-bias", "oracle", "low-bias", "high-bias", "empirical-bayes", "frozen")
    return _by_task(metric_of("standard", "transfer_regret"), methods, "Family", _regret)


def study_costs():
    studies, versions = output("studies"), {}
    for study in studies.values():
        for name in ("python", "numpy", "mujoco", "gymnasium", "torch"):
            versions.setdefault(name, set()).update(study["made_by"].get(name, ()))
    rows = [
        [f"`{name}`", s["runs"], f"{s['minutes']:.1f}", s["cpu"]] for name, s in studies.items()
    ]
    software = ", ".join(f"{name} {' and '.join(sorted(v))}" for name, v in versions.items() if v)
    return f"{markdown(['Study', 'Runs', 'Minutes', 'CPU'], rows)}\n\nMade with {software}."


def tuned_estimators():
    methods = ("no-bias", "oracle", "low-bias", "high-bias", "empirical-bayes")
    studies, rows = ("tuned-riverswim", "tuned-random"), []
    for study in studies:
        summary = summary_of(study).droplevel("task")
        for metric, episodes in (("early_regret", 100), ("transfer_regret", 300)):
            cells = (_regret(summary.loc[method, metric]) for method in methods)
            rows.append([f"`{study}`, {episodes} episodes", *cells])
    claims = pd.concat(map(_tested_claims, studies))
    races = claims[claims["claim"].str.contains("beats-no-bias|bias-helps")]
    return f"{markdown(['Regret', *(f'`{m}`' for m in methods)], rows)}\n\n{_verdicts(races)}"
