"""The figures of docs/results.md, and of the tuning."""

import json
from itertools import pairwise

import numpy as np
import pandas as pd
from sources import (
    ROOT,
    atl_over_others,
    markdown,
    metric_of,
    outcomes_of,
    output,
    summary_of,
    table_of,
)

from carryover.learners.ppo.settings import METHOD_DEFAULTS
from carryover.report.table import plain, plus_minus
from carryover.study.entries import builtin_task
from carryover.study.methods import settings_of
from carryover.study.transfer import MethodEntry

RIVALS = ("scratch", "warm-start")
SIGNS = {"better": " (+)", "worse": " (−)", "no practical difference": " (=)", "open": " (?)"}
META_METHODS = ("no-bias", "oracle", "low-bias", "high-bias", "empirical-bayes", "frozen")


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
    overall = claims[claims["task"] == "all"].set_index("statement")["verdict"]
    by_task = claims[claims["task"] != "all"].groupby("statement", sort=False)
    rows = [[text, overall.get(text, ""), _verdict(own)] for text, own in by_task]
    return markdown(["Claim", "Over all tasks", "On each"], rows, labels=3)


def _tested_claims(study):
    claims = table_of(study, "claims")
    return claims[claims["reason"] != "not tested"]


def atl_verdicts():
    return _verdicts(_tested_claims("atl"))


def ablation_steps():
    changes = {
        "atl-printed": "None: the printed equations",
        "signs": "Follow the paper's text, not its signs",
        "fixed-beta": "Keep β at 0.5",
        "advantage": "Make imitation an advantage, not a reward",
        "mean-action": "Let the source policy act without noise",
        "learned-beta": "Learn β by our rule",
        "atl": "Start β at 0.1, not 0.5",
    }
    areas = metric_of("ablation", "area").apply(_estimate, axis=1).unstack(level="task")
    signs = outcomes_of("ablation", "area").map(SIGNS)
    for earlier, method in pairwise(changes):
        areas.loc[method] += signs.loc[:, method, earlier]
    changes["scratch"] = "For comparison: plain PPO"
    rows = [[f"`{method}`", change, *areas.loc[method]] for method, change in changes.items()]
    return markdown(["Method", "Change", *map("`{}`".format, areas)], rows, labels=2)


def control_outcomes():
    controls = table_of("controls", "controls")
    rows = [
        [control, outcome, ", ".join(f"`{method}`" for method in sorted(set(own)))]
        for (control, outcome), own in controls.groupby(["control", "outcome"])["method"]
    ]
    return markdown(["Control", "Outcome", "Methods"], rows, labels=3)


def advice():
    changes = {
        "1.5 times the mass": ("heavy-cheetah", "atl"),
        "2.5 times the mass": ("outside", "fleet"),
        "the same with stronger gravity": ("fat-cheetah", "atl", "standard"),
        "both, on ice": ("icy-cheetah", "atl", "standard"),
        "both, with a dead front leg": ("crippled-cheetah", "atl", "standard"),
        "a heavier Walker2d": ("fat-walker", "atl", "standard"),
        "a Hopper with twice the grip": ("grippy-hopper", "atl", "standard"),
        "a Hopper with half the grip": ("slippery-hopper", "standard"),
        "longer shins": ("tall-cheetah", "calibrate"),
        "late actions": ("laggy-cheetah", "calibrate"),
        "noisy sensors": ("noisy-cheetah", "calibrate"),
        "two motors reversed": ("rewired-cheetah", "atl", "standard"),
        "inside a known range of masses and wirings": ("inside", "fleet"),
    }
    budgets = ["No target steps", "Up to 2,000", "100k to 200k", "500k to 1M"]
    rows = []
    for change, (task, *studies) in changes.items():
        cells = dict.fromkeys(budgets, "")
        for study in studies:
            returns = metric_of(study, "final_return").loc[task]
            steps = metric_of(study, "target_steps").loc[task, "value"]
            budget = pd.cut(steps, [-1, 0, 2000, 200_000, np.inf], labels=budgets)
            best = returns["value"].groupby(budget, observed=True).idxmax()
            cells |= {name: f"`{m}`: {_estimate(returns.loc[m])}" for name, m in best.items()}
        rows.append([change, ", ".join(map("`{}`".format, studies)), *cells.values()])
    return markdown(["Change", "Studies", *budgets], rows, labels=6)


def _cells(estimates, methods):
    """A row for each task, and a column for each method."""
    return estimates.apply(_estimate, axis=1).unstack()[list(methods)].rename(columns="`{}`".format)


def _task_rows(cells, title):
    return markdown([title, *cells], [[f"`{task}`", *own] for task, own in cells.iterrows()])


def _by_task(estimates, methods, title):
    return _task_rows(_cells(estimates, methods).dropna(), title)


def _areas(study, methods):
    cells, ratios = _cells(metric_of(study, "area"), methods), atl_over_others(study)
    for rival in RIVALS:
        cells[f"`atl` ÷ `{rival}`"] = ratios[rival].map("{:.2f}".format)
    return _task_rows(cells.dropna(), "Area")


def atl_areas():
    return _areas("atl", ["zero-shot", "scratch", "warm-start", "atl", "atl-source"])


def standard_areas():
    return _areas("standard", ["scratch", "warm-start", "atl"])


def paper_areas():
    methods = ("zero-shot", *RIVALS, "atl", "atl-printed")
    return _task_rows(_cells(metric_of("paper-cheetahs", "area"), methods).fillna(""), "Area")


def standard_returns():
    methods = ("zero-shot", "calibrate", "scratch", "warm-start", "atl")
    return _by_task(metric_of("standard", "final_return"), methods, "Final return")


def standard_regret():
    regret = metric_of("standard", "transfer_regret")
    rivers = regret.index.get_level_values("task").str.contains("@|identical")
    return _by_task(regret[~rivers], META_METHODS, "Family")


def tuned_defaults():
    tasks = {"HalfCheetah": "fat-cheetah", "Walker2d": "fat-walker", "Hopper": "grippy-hopper"}
    rows = []
    for kind in METHOD_DEFAULTS["HalfCheetah-v5"]:
        entry = MethodEntry(settings=settings_of(kind)())
        found = (entry.learning_on(builtin_task(task))["ppo"] for task in tasks.values())
        cells = (f"{ppo.learning_rate:g}, {plain(ppo.initial_log_std)}" for ppo in found)
        rows.append([f"`{kind}`", *cells])
    return markdown(["`learning_rate`, `initial_log_std`", *tasks], rows)


def _regret(row):
    return "< 0.01" if row["high"] < 0.01 else _estimate(row)


def transfer_regret():
    regret = metric_of("tuned-families", "transfer_regret").apply(_regret, axis=1)
    signs = outcomes_of("tuned-families", "transfer_regret").droplevel("baseline").map(SIGNS)
    cells = (regret + signs.reindex(regret.index).fillna("")).unstack()[list(META_METHODS)]
    return _task_rows(cells.rename(columns="`{}`".format), "Family")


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


def fleet_returns():
    methods = ("zero-shot", "domain-randomisation", "with-history", "rma")
    methods += ("calibrate", "with-prior", "warm-start", "atl")
    columns = {"Family": ("family", "final_return"), "Worst tenth": ("family", "worst_tenth")}
    columns |= {task.title(): (task, "final_return") for task in ("inside", "outside")}
    cells = summary_of("fleet").apply(_estimate, axis=1)
    steps = metric_of("fleet", "target_steps").loc["outside", "value"]
    rows = [
        [f"`{m}`", f"{steps[m]:,.0f}", *(cells.get((t, m, key), "") for t, key in columns.values())]
        for m in methods
    ]
    return markdown(["Method", "Target steps", *columns], rows)


def calibrate_returns():
    returns = metric_of("calibrate", "final_return").drop("source", level="method")
    returns = returns.rename({"from-log": "calibrate"})
    cells = _cells(returns, ("zero-shot", "calibrate", "scratch"))
    means = returns["value"].unstack()
    cells["`calibrate` ÷ `scratch`"] = (means["calibrate"] / means["scratch"]).map("{:.0%}".format)
    return _task_rows(cells, "Task")


def outdated_studies():
    commits = pd.Series(json.loads((ROOT / "results/outdated.json").read_bytes()))
    return "\n\n".join(
        f"Earlier code made the tables of {', '.join(map('`{}`'.format, studies.index))}. "
        f"To reproduce or verify them, first run `git checkout {commit[:12]}`."
        for commit, studies in commits.groupby(commits)
    )
