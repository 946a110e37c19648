"""The differences that answer a study's questions, and the methods that no other clearly beats."""

from contextlib import suppress

import pandas as pd

from carryover.analysis.baselines import against_baselines
from carryover.analysis.claims import Evidence, UntestableError
from carryover.analysis.files import Tables
from carryover.analysis.names import Names
from carryover.analysis.runs import read_groups, with_external
from carryover.analysis.sequential import BETTER
from carryover.report.table import with_decimals
from carryover.study.metrics import METRICS
from carryover.study.study import Study

_KEY = ["task", "method", "baseline", "metric"]
_COLUMNS = [*_KEY, "value", "low", "high", "seeds", "negligible", "outcome", "decimals"]
_RESCALED = {"final_return": "normalised_score", "area": "transfer_ratio"}
"""These order a task's methods as the metric does that they are made from."""


def asked_differences(study: Study, tables: Tables) -> pd.DataFrame:
    """The rows of `comparisons` that the study's claims are about, with each claim's margin `by`.

    With no claims, they are those of each method against the baselines.
    """
    asked = [
        (task, claim.method, rival, claim.metric, claim.by)
        for claim in study.claims.values()
        for task in study.tasks_of_claim(claim)
        for rival in claim.beats
    ]
    if not study.claims:
        asked = [(*question, 0.0) for question in against_baselines(study)]
    # Releases before 0.4 wrote no outcomes.
    has_outcomes = "outcome" in tables.get("comparisons", ())
    rows = with_decimals(tables["comparisons"]) if has_outcomes else []
    found = pd.DataFrame(rows, columns=_COLUMNS).merge(pd.DataFrame(asked, columns=[*_KEY, "by"]))
    is_meta = found["metric"].map(lambda metric: METRICS[metric].part == "meta")
    return found.iloc[is_meta.to_numpy(bool).argsort(kind="stable")].drop_duplicates()


def among_the_best(study: Study, tables: Tables) -> set[tuple[str, str, str]]:
    """The task, method and metric of each best mean, and of those that it is not `better` than.

    There is none where a task has one method, or its best has one seed.
    """
    curves = {"early_curves": tables["curves"].head(0), **tables} if study.transfer else {}
    groups, sources = read_groups(curves) if study.transfer else ({}, {})
    evidence = Evidence.of(Names(study), tables, with_external(study, groups), sources)
    summary, found = tables["summary"], set()
    summary = summary[summary["metric"].isin(METRICS) & summary["method"].isin(study.methods())]
    for (task, metric), rows in summary.groupby(["task", "metric"]):
        # A censored mean is only a bound, and so is never the best.
        known = rows[~(rows["censored"] > 0)]
        is_cost = METRICS[str(metric)].is_cost
        ranked = known.sort_values("value", ascending=is_cost, kind="stable").to_dict("records")
        if len(rows) < 2 or not ranked or ranked[0]["seeds"] < 2:
            continue
        best = ranked[0]["method"]
        for method in rows["method"]:
            with suppress(UntestableError):
                lead = evidence.compare(str(task), best, method, str(metric))
                if method == best or lead.outcome != BETTER:
                    found.add((str(task), method, str(metric)))
    return found | {(task, one, _RESCALED[m]) for task, one, m in found if m in _RESCALED}
