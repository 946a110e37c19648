"""Every table of a study, from its stored runs."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import pandas as pd

from carryover.analysis import histories, meta, meta_claims, metrics, roles
from carryover.analysis.across_tasks import across_tasks
from carryover.analysis.atl_bounds import bound_claims, bounds_table
from carryover.analysis.atl_claims import atl_claims
from carryover.analysis.files import Tables
from carryover.analysis.intervals import intervals_by
from carryover.analysis.runs import Groups, read_groups
from carryover.analysis.settings import ablation_table, settings_table
from carryover.analysis.sweeps import sweep_tables
from carryover.analysis.verdicts import Claim, claims_table
from carryover.runs.folder import StoredRun
from carryover.study.index import Entry, Index
from carryover.study.transfer import TransferPart

_ALWAYS = {
    "curves": ["task", "method", "seed", "steps", "return", "key"],
    "regret": ["family", "method", "seed", "tasks_seen", "transfer_regret"],
    "episodes": ["family", "method", "seed", "episode", "regret"],
    "summary": metrics.SUMMARY_COLUMNS,
    "warnings": ["part", "task", "warning"],
}
_STACKED = ("summary", "warnings")
_HEADLINES = ("final_return", "area", "transfer_regret")


def study_tables(index: Index, stored: dict[Entry, StoredRun], physical: Tables) -> Tables:
    """`physical` holds the tables that need a simulator: `physics` and its `warnings`."""
    study = index.study
    parts: list[Tables] = [physical, {"runs": _runs_table(stored)}]
    claims: list[Claim] = []
    if study.transfer:
        groups, sources = read_groups(stored)
        parts.append(_transfer_tables(study.transfer, groups, sources))
        claims += atl_claims(study.transfer, groups, sources)
        if roles.of_kind(study.transfer, "atl"):
            parts.append({"atl_bounds": bounds_table()})
            claims += bound_claims(parts[-1]["atl_bounds"])
    if study.meta:
        meta_tables = meta.tables(index, stored)
        parts += [meta_tables, {"summary": _meta_summary(meta_tables["regret"])}]
        claims += meta_claims.claims(study, meta_tables)

    tables = {name: pd.DataFrame(columns=columns) for name, columns in _ALWAYS.items()}
    tables |= {name: table for part in parts for name, table in part.items() if len(table)}
    for name in _STACKED:
        if pieces := [part[name] for part in parts if len(part.get(name, ()))]:
            stacked = pd.concat(pieces).reindex(columns=_ALWAYS[name])
            tables[name] = stacked.sort_values(_ALWAYS[name][:4], ignore_index=True)
    tables["summary"] = tables["summary"].astype({"censored": "Int64"})
    if study.swept:
        tables |= sweep_tables(study.swept, pd.concat(_sweep_scores(tables)))
    return tables | {"claims": claims_table(claims)}


def headlines(tables: Tables) -> dict[str, Any]:
    """The contents of `metrics.json`."""
    found: dict[str, Any] = {}
    for row in tables["summary"].to_dict("records"):
        if row["metric"] in _HEADLINES:
            task = found.setdefault(row["part"], {}).setdefault(row["task"], {})
            task.setdefault(row["method"], {})[row["metric"]] = float(f"{row['value']:.6g}")
    return found | {"claims": tables["claims"]["verdict"].value_counts().to_dict()}


def _runs_table(stored: dict[Entry, StoredRun]) -> pd.DataFrame:
    rows = []
    for entry, run in stored.items():
        result = run.json("result.json") if entry.part == "transfer" else {}
        rows.append(entry.model_dump() | {name: result.get(name) for name in metrics.COSTS})
    return pd.DataFrame(rows).astype(dict.fromkeys(metrics.COSTS, "Int64"))


def _transfer_tables(part: TransferPart, groups: Groups, sources: Groups) -> Tables:
    scratch = roles.of_kind(part, "scratch")
    baselines = [label for label in (scratch, roles.of_kind(part, "warm-start")) if label]
    targets = [run for runs in groups.values() for run in runs]
    every_run = targets + [run for runs in sources.values() for run in runs]
    scores = metrics.scores_table(groups, scratch)
    variants = [label for label, entry in part.methods.items() if entry.settings.kind == "atl"]
    pairs = {
        *product(part.methods, baselines),
        *product(variants, [str(roles.of_kind(part, "atl"))]),
    }
    leads = metrics.leads_table(groups, (pair for pair in pairs if pair[0] != pair[1]))
    source_runs = [
        (name, r.entry.seed, r.entry.key) for (name, _), rs in sources.items() for r in rs
    ]
    warnings = [("transfer", *warning) for warning in _warnings(groups | sources, scratch)]
    return {
        "curves": histories.evaluations_table(every_run, on_grid=True),
        "early_curves": histories.evaluations_table(every_run, on_grid=False),
        "progress": histories.progress_table(targets),
        "scores": scores,
        "summary": metrics.summary_table(scores, groups, sources, scratch),
        "leads": leads,
        "comparisons": intervals_by(leads.astype({"lead": float}), metrics.COMPARISON, "lead"),
        "sources": pd.DataFrame(sorted(source_runs), columns=["task", "seed", "key"]),
        "settings": settings_table(groups | sources),
        "ablation": ablation_table(part, groups),
        "warnings": pd.DataFrame(warnings, columns=_ALWAYS["warnings"]),
        **(across_tasks(scores, baselines) if len(part.tasks) > 1 else {}),
    }


def _warnings(groups: Groups, scratch: str | None) -> Iterator[tuple[str, str]]:
    for (task, method), runs in groups.items():
        for run in runs:
            if count := run.result["diverged"]:
                name = f"{method} with seed {run.entry.seed}"
                yield task, f"Simulations diverged in {name}: {count}. Each ended its episode."
        if method == scratch:
            if metrics.threshold(runs) <= metrics.random_returns(runs).mean():
                doubt = "so steps_to_threshold says nothing about learning"
                yield task, f"{method} ended no better than a random policy, {doubt}."
            if metrics.transfer_ratio(runs, runs) is None:
                doubt = "so transfer_ratio is left out"
                yield task, f"The area of {method} is no better than a random policy's, {doubt}."


def _final_regrets(regret: pd.DataFrame) -> pd.DataFrame:
    final = meta.final_rows(regret).rename(columns={"family": "task"})
    return final.assign(part="meta", metric="transfer_regret")


def _meta_summary(regret: pd.DataFrame) -> pd.DataFrame:
    by = ["part", "task", "method", "metric"]
    return intervals_by(_final_regrets(regret), by, "transfer_regret")


def _sweep_scores(tables: Tables) -> Iterator[pd.DataFrame]:
    if "scores" in tables:
        scores = tables["scores"]
        scaled = metrics.normalised(scores, "area")
        yield scores.assign(part="transfer", metric="area", score=scores["area"], scaled=scaled)
    if len(tables["regret"]):
        final = _final_regrets(tables["regret"])
        means = final.groupby(["task", "method"])["transfer_regret"].transform("mean")
        worst = means.groupby(final["task"]).transform("max").replace(0, 1)
        yield final.assign(score=final["transfer_regret"], scaled=final["transfer_regret"] / worst)
