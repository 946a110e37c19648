"""What Adapt-to-Learn adds to a study's tables: the final β, the ablation and the verdicts."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from carryover.analysis.baselines import of_kind
from carryover.analysis.controls import (
    CLEAR_RISE,
    Control,
    ControlResult,
    MethodOnTask,
    Rule,
    all_above_zero,
    transfer_controls,
)
from carryover.analysis.files import Tables
from carryover.analysis.runs import read_groups
from carryover.analysis.tables import Analysis
from carryover.analysis.verdicts import Claim
from carryover.papers.atl.bounds import bound_claims, bounds_table
from carryover.papers.atl.claims import HIGH_BETA, empirical_claims
from carryover.papers.atl.roles import KINDS, NAME, main_variant, variants
from carryover.study.study import Study
from carryover.study.transfer import TransferPart

_READINGS = ("kind", "intrinsic", "mix", "gradient", "normaliser", "start", "beta", "beta_rate")


def _final_beta(part: TransferPart, tables: Tables) -> Iterator["pd.Series[float]"]:
    """The last β that each run recorded, or its first if it never updated."""
    first = {label: settings["beta"] for label, settings in variants(part).items()}
    runs = tables["runs"][tables["runs"]["part"] == "transfer"]
    runs = runs.assign(beta=runs["method"].map(first))
    both = pd.concat([runs, tables["progress"]])
    both = both[both["method"].isin(first)].astype({"beta": float, "seed": int})
    yield both.groupby(["task", "method", "seed"])["beta"].last().rename("final_beta")


def _pairs(study: Study) -> list[tuple[str, str]]:
    """Each reading against the default one, and against the rivals of the paper's claims."""
    part = study.transfer
    assert part
    kinds = () if NAME in study.papers_left_out else ("scratch", "warm-start")
    rivals = [main_variant(part), *(of_kind(part, kind) for kind in kinds)]
    return [(label, rival) for label in variants(part) for rival in rivals if rival]


def _tables(study: Study, tables: Tables) -> Tables:
    if not (study.transfer and variants(study.transfer)):
        return {}
    return {"atl_bounds": bounds_table(), "ablation": _ablation(study.transfer, tables)}


def _ablation(part: TransferPart, tables: Tables) -> pd.DataFrame:
    """Each reading of ATL beside the default one, if the study has more than one."""
    reference, readings, leads = main_variant(part), variants(part), tables["comparisons"]
    leads = leads[(leads["baseline"] == reference) & (leads["metric"] == "area")]
    rows = [
        {"task": task, "method": label, "baseline": reference}
        | {n: settings.get(n) for n in _READINGS}
        for task in sorted(part.tasks)
        for label, settings in sorted(readings.items())
        if len(readings) > 1 and {label, reference} <= part.on(task).methods.keys()
    ]
    table = pd.DataFrame(rows, columns=["task", "method", *_READINGS, "baseline"])
    table = table.merge(leads[["task", "method", "value", "low", "high"]], how="left")
    table.loc[table["method"] == reference, ["value", "low", "high"]] = 0.0
    return table


def _claims(study: Study, tables: Tables) -> Iterator[Claim]:
    if study.transfer and variants(study.transfer) and NAME not in study.papers_left_out:
        yield from empirical_claims(study, tables)
        yield from bound_claims(tables["atl_bounds"])


def _beta_rises(trial: MethodOnTask) -> ControlResult | None:
    """By its peak, since β may fall again once the agent has learned all that the source knows.

    Any noise lifts a peak, so it must cover a clear share of the way to the top of β's range.
    """
    if not trial.is_unshifted:
        return None
    rows = trial.tables["progress"].reindex(columns=["task", "method", "seed", "beta"])
    of_trial = rows[(rows["task"] == trial.task) & (rows["method"] == trial.method)]
    first, top = trial.settings.beta, 2 * HIGH_BETA[trial.settings.kind]
    needed = first + CLEAR_RISE * (top - first)
    rise = of_trial.groupby("seed")["beta"].max().to_numpy(float) - needed
    name = f"Highest β minus {needed:.3g} (it starts at {first:g})"
    return all_above_zero({name: rise}) if len(rise) else None


def _must_rise(settings: Any) -> bool:
    """Whether β should rise with no shift. It need not if the agent starts as the source."""
    if settings.kind not in KINDS:
        return False
    return bool(settings.start == "random" and settings.beta_rate > 0 and 0 < settings.beta < 1)


_BETA_RISES = Rule(
    "β rises with no shift",
    _must_rise,
    "a task with no shift",
    _beta_rises,
)


def _controls(study: Study, tables: Tables) -> Iterator[Control]:
    if study.transfer and variants(study.transfer):
        yield from transfer_controls(study, read_groups(tables)[0], tables, [_BETA_RISES])


ANALYSIS = Analysis(_claims, _tables, _final_beta, _pairs, _controls)
