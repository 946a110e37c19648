"""The summaries and verdicts of a study, from its per-run tables alone."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import product
from typing import Any

import pandas as pd

from carryover.analysis import metrics
from carryover.analysis.across_tasks import across_tables
from carryover.analysis.baselines import baselines, of_kind
from carryover.analysis.claims import Evidence, stated_claims
from carryover.analysis.controls import Control, transfer_controls
from carryover.analysis.files import Tables
from carryover.analysis.intervals import intervals_by
from carryover.analysis.names import Names, fit_outcomes, fit_warnings
from carryover.analysis.run_tables import FIRST_COLUMNS
from carryover.analysis.runs import (
    Groups,
    early_regrets,
    final_rows,
    read_groups,
    require_every_run,
    with_external,
)
from carryover.analysis.sweeps import sweep_tables
from carryover.analysis.verdicts import EVERY_TASK, Claim, claims_table
from carryover.study.study import Study
from carryover.study.transfer import TransferPart

WARNING_COLUMNS = ["part", "task", "warning"]
_HEADLINES = ("final_return", "area", "transfer_regret")


@dataclass(frozen=True)
class Analysis:
    """What a paper adds to the tables. Only `claims` is required.

    `claims` gives rows of `claims.csv`, and `tables` the paper's own tables. `scores` gives more
    columns of `scores.csv` by task, method and seed, and `pairs` more methods and baselines to
    compare; both see the per-run tables alone. `controls` gives more rows of `controls.csv`.
    """

    claims: Callable[[Study, Tables], Iterable[Claim]]
    tables: Callable[[Study, Tables], Tables] = lambda study, tables: {}
    scores: Callable[[TransferPart, Tables], Iterable["pd.Series[float]"]] = lambda part, tables: ()
    pairs: Callable[[TransferPart], Iterable[tuple[str, str]]] = lambda part: ()
    controls: Callable[[Study, Tables], Iterable[Control]] = lambda study, tables: ()


def derive(study: Study, per_run: Tables, papers: Sequence[Analysis]) -> Tables:
    """Returns the tables `summary`, `claims` and `warnings`, and all others that have rows."""
    given = {
        name: per_run[name] if name in per_run else pd.DataFrame(columns=list(columns))
        for name, columns in FIRST_COLUMNS.items()
    }
    require_every_run(study, given["runs"][["task", "method", "seed"]].itertuples(index=False))
    tables = {"warnings": pd.DataFrame(columns=WARNING_COLUMNS)}
    summaries, swept = [pd.DataFrame(columns=metrics.SUMMARY_COLUMNS)], []
    controls: list[Control] = []
    groups, sources = read_groups(given) if study.transfer else ({}, {})
    groups, names = with_external(study, groups), Names.of(study, given)
    if study.transfer:
        tables |= _transfer_tables(study, given, groups, sources, papers)
        controls += transfer_controls(study.transfer, groups, given)
        summaries.append(tables["summary"])
        scores = tables["scores"].assign(part="transfer", metric="area")
        swept.append(scores.assign(score=scores["area"], scaled=metrics.normalised(scores, "area")))
    if study.meta:
        families = given["run_families"].drop_duplicates("family", keep="last")
        tables["families"] = families.drop(columns=["method", "seed"]).reset_index(drop=True)
        swept.append(_final_regrets(given["regret"]))
        summaries.append(intervals_by(swept[-1], metrics.SUMMARY_COLUMNS[:4], "score"))
        summaries.append(_early_summary(given["episodes"]))
    summary = pd.concat(summaries).infer_objects().astype({"censored": "Int64"})
    tables["summary"] = summary.sort_values(metrics.SUMMARY_COLUMNS[:4], ignore_index=True)
    if study.swept:
        tables |= sweep_tables(study.swept, pd.concat(swept))
    for paper in papers:
        tables |= paper.tables(study, given | tables)
        controls += paper.controls(study, given | tables)
    if controls:
        tables["controls"] = pd.DataFrame(map(asdict, controls))
    claims = list(stated_claims(Evidence.of(names, given | tables, groups, sources)))
    for paper in papers:
        claims += [
            row for row in paper.claims(study, given | tables) if row.claim not in study.claims
        ]
    if study.task_names or study.method_names:
        tables["names"] = names.table()
    kept = {name: table for name, table in tables.items() if len(table)}
    always = {name: tables[name] for name in ("summary", "warnings")}
    verdicts = claims_table(claims)
    if study.is_partial:
        is_overall = (verdicts["task"] == EVERY_TASK) & verdicts.duplicated("claim")
        verdicts = verdicts[~is_overall].reset_index(drop=True)
    return kept | always | {"claims": verdicts}


def headlines(tables: Tables) -> dict[str, Any]:
    """The contents of `metrics.json`."""
    found: dict[str, Any] = {}
    for row in tables["summary"].to_dict("records"):
        if row["metric"] in _HEADLINES:
            task = found.setdefault(row["part"], {}).setdefault(row["task"], {})
            task.setdefault(row["method"], {})[row["metric"]] = float(f"{row['value']:.6g}")
    return found | {"claims": tables["claims"]["verdict"].value_counts().to_dict()}


def _transfer_tables(
    study: Study, given: Tables, groups: Groups, sources: Groups, papers: Sequence[Analysis]
) -> Tables:
    part = study.transfer
    assert part
    scratch, baseline = of_kind(part, "scratch"), min(baselines(study, ("scratch",)), default=None)
    paper_scores = [column for paper in papers for column in paper.scores(part, given)]
    scores = metrics.scores_table(groups, scratch, baseline, paper_scores)
    if (normalised := metrics.reference_scores(part, scores)).notna().any():
        scores["normalised_score"] = normalised
    pairs = {*product(study.methods("transfer"), baselines(study))}.union(
        *(paper.pairs(part) for paper in papers),
        *(product([claim.method], claim.beats) for claim in study.claims.values()),
    )
    source_runs = [run.row | {"task": name} for (name, _), runs in sources.items() for run in runs]
    noted = [*_warnings(groups | sources, scratch), *fit_warnings(fit_outcomes(study, given))]
    warnings = sorted(("transfer", *warning) for warning in noted)
    return {
        "scores": scores,
        "summary": metrics.summary_table(scores, groups, sources, scratch, baseline),
        **metrics.comparison_tables(groups, (pair for pair in pairs if pair[0] != pair[1])),
        "sources": pd.DataFrame(source_runs, columns=["task", "seed", "key"]),
        "warnings": pd.DataFrame(warnings, columns=WARNING_COLUMNS),
        **across_tables(study, scores),
    }


def _warnings(groups: Groups, scratch: str | None) -> Iterator[tuple[str, str]]:
    for (task, method), runs in groups.items():
        if start := runs[0].steps[0]:
            lost = "so it has a final return alone, and is compared in area from there on"
            yield (
                task,
                f"The first point of the grid that {method} covers is {start:,} steps, {lost}.",
            )
        for run in runs:
            if count := int(run.row.get("diverged", 0)):
                name = f"{method} with seed {run.row['seed']}"
                yield task, f"Simulations diverged in {name}: {count}. Each ended its episode."
        if method == scratch:
            if metrics.threshold(runs) <= metrics.random_returns(runs).mean():
                consequence = "so steps_to_threshold says nothing about learning"
                yield task, f"{method} ended no better than a random policy, {consequence}."
            if metrics.transfer_ratio(runs, runs) is None:
                consequence = "so transfer_ratio is left out"
                yield (
                    task,
                    f"The area of {method} is no better than a random policy's, {consequence}.",
                )


def _early_summary(episodes: pd.DataFrame) -> pd.DataFrame:
    runs = early_regrets(episodes).rename(columns={"family": "task"})
    runs = runs.assign(part="meta", metric="early_regret").astype({"regret": float})
    return intervals_by(runs, metrics.SUMMARY_COLUMNS[:4], "regret")


def _final_regrets(regret: pd.DataFrame) -> pd.DataFrame:
    """Each run's final regret as `score`, and as a share of the worst method's as `scaled`."""
    final = final_rows(regret).rename(columns={"family": "task", "transfer_regret": "score"})
    means = final.groupby(["task", "method"])["score"].transform("mean")
    worst = means.groupby(final["task"]).transform("max").replace(0, 1)
    return final.assign(part="meta", metric="transfer_regret", scaled=final["score"] / worst)
