"""The figures of docs/results.md, and of the tuning."""

import json
from itertools import pairwise

import pandas as pd
from sources import (
    ROOT,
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
ANSWERS = {"reproduced": "yes", "not reproduced": "**no**", "no practical difference": "tie"}
ANSWERS |= {"inconclusive": "?"}
PAPER_TASKS = ("fat-cheetah", "fat-walker", "grippy-hopper", "crippled-cheetah")
ATL_TASKS = (*PAPER_TASKS, "rewired-cheetah", "cheetah")
ATL_CLAIMS = {
    "source-fails": "The source policy fails",
    "atl-faster-than-scratch": "`atl` learns faster than `scratch`",
    "atl-faster-than-warm-start": "`atl` learns faster than `warm-start`",
    "atl-ends-above-baselines": "`atl` ends above both",
    "atl-faster-than-scratch-from-source": "`atl-source` learns faster than `scratch`",
    "atl-faster-than-warm-start-from-source": "`atl-source` learns faster than `warm-start`",
    "atl-ends-above-baselines-from-source": "`atl-source` ends above both",
    "steps-approach-source": "The target moves more like the source",
    "beta-follows-task": "β ends as in the paper",
}
META_METHODS = ("no-bias", "oracle", "low-bias", "high-bias", "empirical-bayes", "frozen")


def _estimate(row):
    return plus_minus(row["value"], row["low"], row["high"])


def _verdicts(study, claims, tasks):
    verdicts = table_of(study, "claims").set_index(["claim", "task"])["verdict"].map(ANSWERS)
    cells = verdicts.unstack()[list(tasks)].fillna("")
    rows = [[ATL_CLAIMS[claim], *cells.loc[claim]] for claim in claims]
    header = ["Claim", *("All tasks" if task == "all" else f"`{task}`" for task in tasks)]
    return markdown(header, rows, labels=len(header))


def atl_verdicts():
    return _verdicts("atl", ATL_CLAIMS, (*ATL_TASKS, "all"))


def paper_verdicts():
    claims = [claim for claim in ATL_CLAIMS if not claim.endswith("-from-source")]
    return _verdicts("paper", claims, PAPER_TASKS)


def ablation_steps():
    changes = {
        "atl-printed": "None: the printed equations",
        "signs": "Flip the plus and minus signs that contradict the paper's text",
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


def _cells(estimates, methods):
    """A row for each task, and a column for each method."""
    return estimates.apply(_estimate, axis=1).unstack()[list(methods)].rename(columns="`{}`".format)


def _task_rows(cells, title):
    return markdown([title, *cells], [[f"`{task}`", *own] for task, own in cells.iterrows()])


def atl_areas():
    cells = _cells(metric_of("atl", "area"), ("zero-shot", *RIVALS, "atl", "atl-source"))
    return _task_rows(cells.loc[list(ATL_TASKS)], "Task")


def paper_areas():
    methods = ("zero-shot", *RIVALS, "atl", "atl-printed")
    cells = _cells(metric_of("paper", "area"), methods).fillna("")
    return _task_rows(cells.loc[[*PAPER_TASKS, "cheetah", "cheetah-faster"]], "Task")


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


def _against_baseline(study, metric, as_text):
    """Each estimate with the sign of its comparison, by task and method."""
    estimates = metric_of(study, metric).apply(as_text, axis=1)
    signs = outcomes_of(study, metric).droplevel("baseline").map(SIGNS)
    return estimates + signs.reindex(estimates.index).fillna("")


def transfer_regret():
    regret = _against_baseline("tuned-families", "transfer_regret", _regret)
    cells = regret.unstack()[list(META_METHODS)]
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


def _over_three_shifts(metric):
    cells = _against_baseline("three-shifts", metric, _estimate).unstack(level="task")
    methods = ["warm-start", "shrink-and-perturb", "l2-to-source", "ewc", "atl"]
    cells = cells.loc[methods, ["heavy", "floating", "weak"]]
    return _task_rows(cells.rename(columns="`{}`".format), "Method")


def sequence_areas():
    return _over_three_shifts("area")


def sequence_forgetting():
    return _over_three_shifts("forgetting")


def outdated_studies():
    commits = pd.Series(json.loads((ROOT / "results/outdated.json").read_bytes()))
    return "\n\n".join(
        f"The tables in {' and '.join(map('`results/{}`'.format, studies.index))} come from an "
        f"older version.\nTo reproduce or verify them, first run `git checkout {commit[:12]}`."
        for commit, studies in commits.groupby(commits)
    )
