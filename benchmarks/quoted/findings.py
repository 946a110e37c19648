"""The figures of docs/results.md, and the README's verdicts."""

import pandas as pd
from sources import markdown, output, table_of

from carryover.report.table import plain, plus_minus

EXTENDED = {
    "fat-cheetah": "extended-fat-cheetah",
    "crippled-cheetah": "extended-crippled-icy",
    "icy-cheetah": "extended-crippled-icy",
}
ATL_VARIANTS = {
    "atl": "the tuned default",
    "printed": "the equations as printed",
    "atl-half": "β held at 0.5",
    "wide": "σ = 1, not 0.5",
    "rms": "rewards normalised by `rms`",
    "atl-source": "from the source's weights",
}
OTHER_METHODS = (
    *("calibrate", "domain-randomisation", "warm-start", "kickstarting", "residual"),
    *("jump-start", "scratch", "darc"),
)


def _summary(study):
    return table_of(study, "summary").set_index(["task", "method", "metric"]).sort_index()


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
    rows = [
        [paper, statement, _verdict(own)]
        for (paper, statement), own in claims.groupby(["paper", "statement"], sort=False)
    ]
    return markdown(["Of", "Claim", "Verdict"], rows, labels=3)


def _tested_claims(study):
    claims = table_of(study, "claims")
    return claims[~claims["evidence"].str.startswith("Not tested")]


def verdicts():
    main = _tested_claims("standard")
    more = pd.concat(map(_tested_claims, dict.fromkeys(EXTENDED.values())))
    claims = pd.concat([main, more[~more["claim"].isin(main["claim"])]])
    return _verdicts(claims.sort_values("paper", kind="stable"))


def _by_task(study, metric, methods, title, cell=_estimate):
    cells = _summary(study).xs(metric, level="metric").apply(cell, axis=1).unstack()
    rows = [[f"`{task}`", *own] for task, own in cells[list(methods)].dropna().iterrows()]
    return markdown([title, *(f"`{method}`" for method in methods)], rows)


def _returns(study, methods):
    titles = {"area": "Area", "final_return": "Final return"}
    return "\n\n".join(_by_task(study, metric, methods, title) for metric, title in titles.items())


def standard_returns():
    return _returns("standard", ("zero-shot", "scratch", "warm-start", "atl", "calibrate"))


def paper_returns():
    return _returns("paper-cheetahs", ("zero-shot", "scratch", "warm-start", "atl"))


def paper_verdicts():
    claims = _tested_claims("paper-cheetahs")
    return _verdicts(claims[claims["task"] != "small MDPs"])


def _against_scratch(task, methods, labels):
    """Rows of each method's final return, and of its area less scratch's, seed by seed."""
    summary = _summary(EXTENDED[task]).loc[task]
    leads = table_of(EXTENDED[task], "comparisons")
    leads = leads[leads["task"] == task].set_index(["method", "baseline", "metric"])
    return [
        [
            *labels(method, summary.loc[method]),
            _estimate(summary.loc[method, "final_return"]),
            "" if method == "scratch" else _estimate(leads.loc[method, "scratch", "area"]),
        ]
        for method in methods
    ]


def atl_ablation(task="fat-cheetah"):
    def labels(method, own):
        return [ATL_VARIANTS[method], f"{own.loc['final_beta', 'value']:.2f}"]

    header = [f"ATL on `{task}`", "Final β", "Final return", "Area less `scratch`'s"]
    return markdown(header, _against_scratch(task, ATL_VARIANTS, labels))


def atl_ablations():
    return "\n\n".join(map(atl_ablation, EXTENDED))


def other_methods():
    def labels(method, own):
        steps = (own.loc[f"{kind}_steps", "value"] for kind in ("target", "simulator"))
        return [f"`{method}`", *(f"{count:,.0f}" for count in steps)]

    header = ["Target steps", "Simulator steps", "Final return", "Area less `scratch`'s"]
    return "\n\n".join(
        markdown([f"On `{task}`", *header], _against_scratch(task, OTHER_METHODS, labels))
        for task in EXTENDED
    )


def repeated_verdicts():
    """The claims on robots that `standard` and a run of its cells on another CPU judge apart."""
    first, again = _tested_claims("standard"), _tested_claims("extended-crippled-icy")
    both = first.merge(again[again["task"].isin(EXTENDED)], on=["statement", "task"])
    changed = both[both["verdict_x"] != both["verdict_y"]]
    rows = [[r.statement, f"`{r.task}`", r.verdict_x, r.verdict_y] for r in changed.itertuples()]
    table = markdown(["Claim", "Task", "In `standard`", "Run again"], rows, labels=4)
    return f"Of {len(both)} verdicts, {len(changed)} changed:\n\n{table}"


def _beside_scratch(study, scratch_steps):
    summary, scores, rows = _summary(study), table_of(study, "scores"), []
    ours = scores[scores["method"] != "scratch"]
    for task, runs in ours.groupby("task"):
        scratch = summary.loc[task, "scratch", "final_return"]
        rows.append([f"`{task}`", _estimate(scratch)])
        for method in sorted(set(runs["method"])):
            own = summary.loc[task, method, "final_return"]
            rows[-1].append(f"{_estimate(own)} ({own['value'] / scratch['value']:.0%})")
    most = ours.groupby("method")["target_steps"].max()
    header = [f"`{method}`, {steps:,} target steps" for method, steps in most.items()]
    return markdown(["Final return", f"`scratch`, {scratch_steps} target steps", *header], rows)


def calibration():
    return _beside_scratch("calibration", "1,000,000")


def misfit():
    return _beside_scratch("misfit", "500,000")


def ppo_returns():
    summary = _summary("ppo").xs(("scratch", "final_return"), level=["method", "metric"])
    return markdown(["Robot", "Return"], [[t, _estimate(row)] for t, row in summary.iterrows()])


def _tuning(*studies):
    sweeps, best = (pd.concat(table_of(s, name) for s in studies) for name in ("sweeps", "best"))
    tasks = sorted(set(sweeps["task"]) - {"*"})
    winners = set(best.loc[best["task"] == "*", "method"])
    rows = []
    for (sweep, method, setting), own in sweeps.groupby(["sweep", "method", "setting"], sort=False):
        areas = own.set_index("task").loc[tasks, "value"]
        setting = f"**{setting}**" if method in winners else setting
        rows.append([f"`{sweep}`", setting, *(plain(round(area)) for area in areas)])
    return markdown(["Method", "Setting", *(f"Area on `{task}`" for task in tasks)], rows, labels=2)


def method_tuning():
    return _tuning("tune-atl", "tune-methods")


def baseline_tuning():
    return _tuning("tune-atl-baselines")


def ppo_tuning():
    return f"{_tuning('tune-cheetah')}\n\n{_tuning('tune-hopper')}"


def _regret(row):
    return "< 0.01" if row["high"] < 0.01 else _estimate(row)


def transfer_regret():
    methods = ("no-bias", "oracle", "low-bias", "high-bias", "empirical-bayes", "frozen")
    return _by_task("standard", "transfer_regret", methods, "Family", _regret)


def study_costs():
    rows = [
        [
            f"`{name}`",
            study["runs"],
            study["minutes"],
            study["cpu"],
            ", ".join(f"`{commit[:7]}`" for commit in study["made_by"]["commit"]),
        ]
        for name, study in output("studies").items()
    ]
    versions = {}
    for study in output("studies").values():
        for name, found in study["made_by"].items():
            versions.setdefault(name, set()).update(found)
    del versions["commit"]
    software = ", ".join(f"{name} {' and '.join(sorted(v))}" for name, v in versions.items())
    table = markdown(["Study", "Runs", "Minutes", "CPU", "Made at"], rows)
    return f"{table}\n\nMade with: {software}."


def tuned_estimators():
    methods = ("no-bias", "oracle", "low-bias", "high-bias", "empirical-bayes")
    studies, rows = ("tuned-riverswim", "tuned-random"), []
    for study in studies:
        summary = _summary(study).droplevel("task")
        for metric, episodes in (("early_regret", 100), ("transfer_regret", 300)):
            cells = (_regret(summary.loc[method, metric]) for method in methods)
            rows.append([f"`{study}`, {episodes} episodes", *cells])
    claims = pd.concat(map(_tested_claims, studies))
    races = claims[claims["claim"].str.contains("beats-no-bias|bias-helps")]
    return f"{markdown(['Regret', *(f'`{m}`' for m in methods)], rows)}\n\n{_verdicts(races)}"
