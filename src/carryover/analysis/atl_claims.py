"""Adapt-to-Learn's empirical claims, each judged on each task by a fixed rule."""

from collections.abc import Iterator, Sequence

from carryover.analysis import metrics, roles
from carryover.analysis.intervals import t_interval
from carryover.analysis.runs import Groups, Run
from carryover.analysis.verdicts import (
    ADAPT_TO_LEARN,
    INCONCLUSIVE,
    REPRODUCED,
    Claim,
    Verdict,
    above,
    all_of,
    below,
)
from carryover.study.methods import Start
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
_STARTS: dict[Start, str] = {"random": "", "source": "-from-source"}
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
    """Failing is keeping less than half of the lead over a random policy that it had at home."""
    at_home, away = (
        metrics.final_returns(runs) - metrics.random_returns(runs) for runs in (sources, zero_shot)
    )
    evidence = (
        f"Lead over a random policy: {t_interval(at_home)} on the source, "
        f"{t_interval(away)} on the target."
    )
    if above(t_interval(at_home)) != REPRODUCED:
        return INCONCLUSIVE, f"{evidence} The source policy is not clearly better than random."
    margin = t_interval(away - at_home / 2)
    return below(margin), f"{evidence} The second less half of the first: {margin}."


def wins(metric: str, runs: Runs, baselines: Sequence[Runs]) -> Finding:
    """The paired interval of `metric` lies above 0 against every baseline."""
    verdicts, evidence = [], []
    for baseline in baselines:
        steps, leads = metrics.advantages(runs, baseline)
        lead = t_interval(leads[metric])
        verdicts.append(above(lead))
        evidence.append(
            f"{metric.replace('_', ' ').capitalize()} of {runs[0].entry.method} less that of "
            f"{baseline[0].entry.method} at {steps:,} steps: {lead}."
        )
    return all_of(verdicts), " ".join(evidence)


def steps_approach(runs: Runs) -> Finding:
    """The mean of k per step rises. Its sum would grow with survival alone."""
    rises = []
    for run in runs:
        closeness = metrics.recorded(run, "intrinsic_mean")
        if closeness.size < 2:
            return INCONCLUSIVE, "A run had fewer than two updates."
        tenth = max(1, closeness.size // 10)
        rises.append(closeness[-tenth:].mean() - closeness[:tenth].mean())
    rise = t_interval(rises)
    method = runs[0].entry.method
    return above(rise), f"Mean k of {method}, last tenth of its updates less first tenth: {rise}."


def beta_follows(runs: Runs, crippled: bool) -> Finding:
    beta = t_interval([metrics.final_beta(run) for run in runs])
    verdict, side = (below(beta, 0.5), "below") if crippled else (above(beta, 0.5), "above")
    return verdict, f"Final β of {runs[0].entry.method}: {beta}. The paper's is {side} 0.5."


def atl_claims(part: TransferPart, groups: Groups, sources: Groups) -> list[Claim]:
    """A study with ATL gets every claim. One that it cannot test is inconclusive, and says why."""
    by_key = {run.entry.key: run for runs in sources.values() for run in runs}
    claims = []
    for task in sorted(part.tasks):
        note = "" if roles.paper_task(part.tasks[task]) else " The paper does not have this task."
        for name, (verdict, evidence) in _findings(part, task, groups, by_key):
            evidence += "" if evidence.startswith(_UNTESTED) else note
            claims.append(Claim(name, task, verdict, evidence, ADAPT_TO_LEARN, STATEMENTS[name]))
    return sorted(claims, key=lambda claim: list(STATEMENTS).index(claim.claim))


_UNTESTED = "Not tested: the study has no"


def _untested(what: str) -> Finding:
    return INCONCLUSIVE, f"{_UNTESTED} {what}."


def _findings(
    part: TransferPart, task: str, groups: Groups, sources: dict[str, Run]
) -> Iterator[tuple[str, Finding]]:
    atl, zero_shot = roles.of_kind(part, "atl"), roles.of_kind(part, "zero-shot")
    if (atl or zero_shot) and not part.tasks[task].shift.is_empty:
        runs = groups[task, zero_shot] if zero_shot else []
        trained = [sources[key] for run in runs if (key := run.entry.source_key) in sources]
        missing = "run of this task's source policy" if runs else "zero-shot method"
        yield "source-fails", source_fails(runs, trained) if trained else _untested(missing)
    if atl is None:
        return
    for name, (metric, kinds, _) in _RACES.items():
        baselines = {kind: roles.of_kind(part, kind) for kind in kinds}
        for start, suffix in _STARTS.items():
            labels = {f"atl with start {start}": roles.atl_from(part, start), **baselines}
            if absent := [what for what, label in labels.items() if label is None]:
                yield name + suffix, _untested(" and no ".join(absent))
            else:
                ours, *theirs = (groups[task, str(label)] for label in labels.values())
                yield name + suffix, wins(metric, ours, theirs)
    yield "steps-approach-source", steps_approach(groups[task, atl])
    if original := roles.paper_task(part.tasks[task]):
        if learner := roles.atl_learning_beta(part):
            finding = beta_follows(groups[task, learner], original == roles.CRIPPLED_TASK)
        else:
            finding = _untested("atl that learns β")
        yield "beta-follows-task", finding
