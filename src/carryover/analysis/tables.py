"""The summaries and verdicts of a study, from its per-run tables alone."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from itertools import product
from typing import Any

import pandas as pd

from carryover.analysis import metrics
from carryover.analysis.across_tasks import across_tables
from carryover.analysis.baselines import against_baselines, baselines, baselines_of, of_kind
from carryover.analysis.claims import Evidence, UntestableError, stated_claims
from carryover.analysis.controls import Control, transfer_controls
from carryover.analysis.files import Tables
from carryover.analysis.forgetting import RANDOM_ON_SOURCE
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
from carryover.analysis.sequential import Comparison, line_to_write
from carryover.analysis.sweeps import sweep_tables
from carryover.analysis.verdicts import EVERY_TASK, TOO_FEW_SEEDS, Claim, claims_table
from carryover.study.metrics import COMPARED, METRICS, ON_SOURCE, metrics_of
from carryover.study.study import Study
from carryover.study.transfer import TransferPart

WARNING_COLUMNS = ["part", "task", "warning"]
_COMPARISON = ["task", "method", "baseline", "metric", "steps"]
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
    pairs: Callable[[Study], Iterable[tuple[str, str]]] = lambda study: ()
    controls: Callable[[Study, Tables], Iterable[Control]] = lambda study, tables: ()


def derive(study: Study, per_run: Tables, papers: Sequence[Analysis]) -> Tables:
    """Returns the tables `summary`, `claims` and `warnings`, and all others that have rows."""
    tables, claims, _ = _analysed(study, per_run, papers)
    if line := line_to_write(study):
        for at, row in enumerate(claims):
            if row.reason == TOO_FEW_SEEDS and row.leads:
                claims[at] = replace(row, evidence=f"{row.evidence} To settle it, write {line}")
    kept = {name: table for name, table in tables.items() if len(table)}
    always = {name: tables[name] for name in ("summary", "warnings")}
    verdicts = claims_table(claims)
    if study.is_partial:
        is_overall = (verdicts["task"] == EVERY_TASK) & verdicts.duplicated("claim")
        verdicts = verdicts[~is_overall].reset_index(drop=True)
    return kept | always | {"claims": verdicts}


def questions(
    study: Study, per_run: Tables, papers: Sequence[Analysis]
) -> list[tuple[str, Comparison]]:
    """Returns the comparisons that seeds are added for, each with its task.

    They are those of the claims. If the study states none itself, each method is also compared
    with the baselines, as in the answer that it prints.
    """
    _, claims, evidence = _analysed(study, per_run, papers)
    found = [(row.task, lead) for row in claims for lead in row.leads]
    if study.claims:
        return found
    for task, method, rival, metric in against_baselines(study):
        with suppress(UntestableError):
            found.append((task, evidence.compare(task, method, rival, metric)))
    return found


def _analysed(
    study: Study, per_run: Tables, papers: Sequence[Analysis]
) -> tuple[dict[str, pd.DataFrame], list[Claim], Evidence]:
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
    evidence = Evidence.of(names, given, groups, sources)
    tables |= _comparison_tables(evidence, papers)
    if study.transfer:
        tables |= _transfer_tables(evidence, sources, papers)
        controls += transfer_controls(study, groups, given)
        summaries.append(tables["summary"])
        scores = tables["scores"].assign(part="transfer", metric="area")
        swept.append(scores.assign(score=scores["area"], scaled=metrics.normalised(scores, "area")))
    if study.meta:
        families = given["run_families"][given["run_families"]["seed"].isin(study.seeds)]
        families = families.drop_duplicates("family", keep="last")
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
    evidence, untested = replace(evidence, tables=given | tables), []
    claims = list(stated_claims(evidence, lambda *warning: untested.append(warning)))
    if untested:
        noted = pd.DataFrame(untested, columns=WARNING_COLUMNS)
        tables["warnings"] = pd.concat([tables["warnings"], noted], ignore_index=True)
    for paper in papers:
        claims += [
            row for row in paper.claims(study, given | tables) if row.claim not in study.claims
        ]
    if study.task_names or study.method_names:
        tables["names"] = names.table()
    return tables, claims, evidence


def _comparison_tables(evidence: Evidence, papers: Sequence[Analysis]) -> Tables:
    """`comparisons` has each method's lead over the baselines and its rivals in claims.

    `leads` has the paired differences behind each row of the transfer part.
    """
    study, rows, by_seed = evidence.names.study, [], []
    for task, method, rival, metric in sorted(_compared(study, papers)):
        with suppress(UntestableError):
            found, steps = evidence.compare(task, method, rival, metric), None
            if METRICS[metric].part == "transfer":
                both = evidence.groups[task, method], evidence.groups[task, rival]
                steps = 0 if metric == "jumpstart" else int(metrics.shared_grid(*both)[-1])
                steps = int(both[0][0].steps[-1]) if metric in ON_SOURCE else steps
                if metrics.are_paired(*both):
                    leads = zip(both[0], found.leads[-1].values, strict=False)
                    labels = task, method, rival, metric, steps
                    by_seed += [(*labels, run.row["seed"], lead) for run, lead in leads]
            numbers = *asdict(found.interval).values(), found.negligible, found.outcome
            rows.append((task, method, rival, metric, steps, *numbers))
    columns = [*_COMPARISON, "value", "low", "high", "seeds", "negligible", "outcome"]
    return {
        "comparisons": pd.DataFrame(rows, columns=columns).astype({"steps": "Int64"}),
        "leads": pd.DataFrame(by_seed, columns=[*_COMPARISON, "seed", "lead"]),
    }


def _compared(study: Study, papers: Sequence[Analysis]) -> set[tuple[str, str, str, str]]:
    """Returns the task, method, rival and metric of each row of `comparisons`."""
    wanted: set[tuple[str, str, str]] = set()
    for part, usual in (("transfer", (*COMPARED, *ON_SOURCE)), ("meta", metrics_of("meta"))):
        pairs = {*product(study.methods(part), baselines_of(study, part))}
        if part == "transfer" and study.transfer:
            pairs.update(*(paper.pairs(study) for paper in papers))
        for claim in (claim for claim in study.claims.values() if claim.part == part):
            pairs.update(product([claim.method], claim.beats))
            wanted.update(product([claim.method], claim.beats, [claim.metric]))
        wanted.update((*pair, metric) for pair in pairs for metric in usual)
    return {
        (task, method, rival, metric)
        for method, rival, metric in wanted
        for task in study.tasks_of(METRICS[metric].part, method)
        if method != rival and task in study.tasks_of(METRICS[metric].part, rival)
    }


def headlines(tables: Tables) -> dict[str, Any]:
    """The contents of `metrics.json`."""
    found: dict[str, Any] = {}
    for row in tables["summary"].to_dict("records"):
        if row["metric"] in _HEADLINES:
            task = found.setdefault(row["part"], {}).setdefault(row["task"], {})
            task.setdefault(row["method"], {})[row["metric"]] = float(f"{row['value']:.6g}")
    return found | {"claims": tables["claims"]["verdict"].value_counts().to_dict()}


def _transfer_tables(evidence: Evidence, sources: Groups, papers: Sequence[Analysis]) -> Tables:
    study, given, groups = evidence.names.study, evidence.tables, evidence.groups
    part = study.transfer
    assert part
    scratch, baseline = of_kind(part, "scratch"), min(baselines(study, ("scratch",)), default=None)
    paper_scores = [column for paper in papers for column in paper.scores(part, given)]
    # The first stage sets the threshold, so that later seeds move no comparison that has stopped.
    first_stage = {key: runs[: study.looks[0]] for key, runs in groups.items() if key[1] == scratch}
    levels = {task: metrics.threshold(runs) for (task, _), runs in first_stage.items()}
    scores = metrics.scores_table(groups, levels, baseline, paper_scores)
    if (normalised := metrics.reference_scores(part, scores)).notna().any():
        scores["normalised_score"] = normalised
    jumpstarts = {}
    for task, method in groups:
        if baseline and method != baseline and (task, baseline) in groups:
            with suppress(UntestableError):
                lead = evidence.compare(task, method, baseline, "jumpstart")
                jumpstarts[task, method] = lead.interval
    source_runs = [run.row | {"task": name} for (name, _), runs in sources.items() for run in runs]
    noted = [*_warnings(groups | sources, scratch), *fit_warnings(fit_outcomes(study, given))]
    warnings = sorted(("transfer", *warning) for warning in noted)
    return {
        "scores": scores,
        "summary": metrics.summary_table(scores, groups, sources, scratch, jumpstarts),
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
        if RANDOM_ON_SOURCE in runs[0].row and "source_return" not in runs[0].row:
            yield task, f"{method} stored no policy, so it has no source_return or forgetting."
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
