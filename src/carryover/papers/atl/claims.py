"""Adapt-to-Learn's empirical claims, each judged on each task by a fixed rule."""

from collections.abc import Iterator, Sequence

import pandas as pd

from carryover.analysis import metrics
from carryover.analysis.baselines import of_kind
from carryover.analysis.files import Tables
from carryover.analysis.intervals import Interval, t_interval
from carryover.analysis.runs import Groups, Run, read_groups
from carryover.analysis.verdicts import (
    INCONCLUSIVE,
    REPRODUCED,
    Claim,
    Verdict,
    above,
    all_of,
    below,
)
from carryover.papers.atl import roles
from carryover.study.transfer import TransferPart

Finding = tuple[Verdict, str]
Runs = Sequence[Run]

_RACES = {
    "atl-faster-than-scratch": ("area", ["scratch"], "learns faster than PPO from scratch"),
    "atl-faster-than-warm-start": ("area", ["warm-start"], "learns faster than warm-started PPO"),
    "atl-ends-above-baselines": (
        "final_return",
        ["scratch", "warm-start"],
        "ends above both PPO from scratch and warm-started PPO",
    ),
}
_STARTS = {"random": "", "source": "-from-source"}
STATEMENTS = {
    "source-fails": "The source policy fails on the target.",
    **{
        name + suffix: f"ATL, starting from {start} weights, {deed}."
        for name, (_, _, deed) in _RACES.items()
        for start, suffix in _STARTS.items()
    },
    "steps-approach-source": "Under ATL, the target's steps come closer to the source's.",
    "beta-follows-task": "β ends above 0.5 on Table I's tasks, and below it on the crippled robot.",
}


def source_fails(zero_shot: Runs, sources: Runs) -> Finding:
    """Failing is keeping under half of the lead over a random policy that it had on the source."""
    on_source, on_target = (
        metrics.final_returns(runs) - metrics.random_returns(runs) for runs in (sources, zero_shot)
    )
    evidence = (
        f"Lead over a random policy: {t_interval(on_source)} on the source, "
        f"{t_interval(on_target)} on the target."
    )
    if above(t_interval(on_source)) != REPRODUCED:
        return INCONCLUSIVE, f"{evidence} The source policy is not clearly better than random."
    margin = t_interval(on_target - on_source / 2)
    return below(margin), f"{evidence} The second minus half of the first: {margin}."


def wins(comparisons: pd.DataFrame, metric: str, method: str, baselines: Sequence[str]) -> Finding:
    """The paired interval of `metric` lies above 0 against every baseline."""
    rows = comparisons[(comparisons["metric"] == metric) & (comparisons["method"] == method)]
    verdicts, evidence = [], []
    for row in rows.set_index("baseline", drop=False).loc[list(baselines)].to_dict("records"):
        lead = Interval(row["value"], row["low"], row["high"], row["seeds"])
        verdicts.append(above(lead))
        evidence.append(
            f"{metric.replace('_', ' ').capitalize()} of {method} minus that of "
            f"{row['baseline']} at {row['steps']:,} steps: {lead}."
        )
    return all_of(verdicts), " ".join(evidence)


def steps_approach(progress: pd.DataFrame, method: str, seeds: int) -> Finding:
    """The mean of k per step rises. Its sum would grow with survival alone."""
    rows = progress[progress["method"] == method].dropna(subset="intrinsic_mean")
    rises = []
    for _, closeness in rows.groupby("seed")["intrinsic_mean"]:
        if len(closeness) > 1:
            tenth = max(1, len(closeness) // 10)
            rises.append(closeness.tail(tenth).mean() - closeness.head(tenth).mean())
    if len(rises) < seeds:
        return INCONCLUSIVE, "A run had fewer than two updates."
    rise = t_interval(rises)
    return above(rise), f"Mean k of {method}, last tenth of its updates minus first tenth: {rise}."


def beta_follows(scores: pd.DataFrame, method: str, crippled: bool) -> Finding:
    beta = t_interval(scores.loc[scores["method"] == method, "final_beta"])
    verdict, side = (below(beta, 0.5), "below") if crippled else (above(beta, 0.5), "above")
    return verdict, f"Final β of {method}: {beta}. The paper's is {side} 0.5."


def empirical_claims(part: TransferPart, tables: Tables) -> list[Claim]:
    """A study with ATL gets every claim. One that it cannot test is inconclusive, and says why."""
    groups, sources = read_groups(tables)
    by_key = {run.row["key"]: run for runs in sources.values() for run in runs}
    claims = []
    for task in sorted(part.tasks):
        note = "" if roles.paper_task(part.tasks[task]) else " The paper does not have this task."
        for name, (verdict, evidence) in _findings(part, task, tables, groups, by_key):
            evidence += "" if evidence.startswith(_UNTESTED) else note
            claims.append(Claim(name, task, verdict, evidence, roles.TITLE, STATEMENTS[name]))
    return sorted(claims, key=lambda claim: list(STATEMENTS).index(claim.claim))


_UNTESTED = "Not tested: the study has no"


def _untested(what: str) -> Finding:
    return INCONCLUSIVE, f"{_UNTESTED} {what}."


def _findings(
    part: TransferPart, task: str, tables: Tables, groups: Groups, sources: dict[str, Run]
) -> Iterator[tuple[str, Finding]]:
    atl, zero_shot = of_kind(part, "atl"), of_kind(part, "zero-shot")
    if (atl or zero_shot) and not part.tasks[task].shift.is_empty:
        runs = groups[task, zero_shot] if zero_shot else []
        trained = [sources[key] for run in runs if (key := run.row["source_key"]) in sources]
        missing = "run of this task's source policy" if runs else "zero-shot method"
        yield "source-fails", source_fails(runs, trained) if trained else _untested(missing)
    if atl is None:
        return
    comparisons, progress, scores = (
        tables[name][tables[name]["task"] == task] for name in ("comparisons", "progress", "scores")
    )
    variants = roles.variants(part).items()
    for name, (metric, kinds, _) in _RACES.items():
        baselines = {kind: of_kind(part, kind) for kind in kinds}
        for start, suffix in _STARTS.items():
            ours = of_kind(part, "atl", [label for label, own in variants if own["start"] == start])
            labels = {f"atl with start {start}": ours, **baselines}
            if absent := [what for what, label in labels.items() if label is None]:
                yield name + suffix, _untested(" and no ".join(absent))
            else:
                theirs = list(map(str, baselines.values()))
                yield name + suffix, wins(comparisons, metric, str(ours), theirs)
    yield "steps-approach-source", steps_approach(progress, atl, len(groups[task, atl]))
    if original := roles.paper_task(part.tasks[task]):
        if learner := of_kind(part, "atl", [label for label, own in variants if own["beta_rate"]]):
            finding = beta_follows(scores, learner, original == roles.CRIPPLED_TASK)
        else:
            finding = _untested("atl that learns β")
        yield "beta-follows-task", finding
