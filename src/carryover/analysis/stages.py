"""Seeds in stages: how many each method needs on each task, and advice on the key `seeds`."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from carryover.analysis.files import Tables
from carryover.analysis.names import unmarked
from carryover.analysis.run_tables import RUN_TABLES
from carryover.analysis.sequential import OPEN
from carryover.analysis.tables import Analysis, questions
from carryover.analysis.verdicts import TOO_FEW_SEEDS
from carryover.study.index import SOURCE
from carryover.study.study import PAPER_NAMES, Study

SeedCounts = dict[tuple[str, str], int]
"""By task (or family) and method. `Study.first_seeds` turns a count into the seeds."""


def next_seeds(study: Study, per_run: Tables, papers: Sequence[Analysis]) -> SeedCounts:
    """Returns the number of seeds that each method should have on each task.

    It replays the stages from the first, each on exactly the runs that it would have had, and stops
    at the first stage that lacks a run. So other runs in `per_run` change nothing. The study is
    finished when all of the runs that the result asks for are there.

    Args:
        study: with fixed seeds, every count is their number.
        per_run: the tables of `RUN_TABLES` for the finished runs, source runs included, as
            `read_table` gives them. Any may be absent.
        papers: the built-in papers' analyses.
    """
    counts = dict.fromkeys(_trained(study), len(study.seeds))
    runs = per_run.get("runs", pd.DataFrame(columns=["task", "method", "seed"]))
    finished = set(runs[["task", "method", "seed"]].itertuples(index=False, name=None))
    for _ in study.looks[1:]:
        wanted = {(*pair, seed) for pair, n in counts.items() for seed in study.first_seeds(n)}
        if not wanted <= finished:
            break
        before = dict(counts)
        for task, lead in questions(study, _only(unmarked(per_run), wanted), papers):
            for method in lead.methods:
                counts[task, method] = max(counts[task, method], lead.next_look or 0)
        counts = _with_earlier_tasks(study, counts)
        if counts == before:
            break
    return counts


def most_seeds(study: Study) -> SeedCounts:
    """Returns the most seeds that `next_seeds` can give each method on each task."""
    counts = dict.fromkeys(_trained(study), study.looks[-1])
    if not study.claims or study.papers_left_out != PAPER_NAMES:
        return counts
    claimed = {
        (task, method)
        for claim in study.claims.values()
        for task in study.tasks_of_claim(claim)
        for method in claim.methods
    }
    counts = {pair: most if pair in claimed else len(study.seeds) for pair, most in counts.items()}
    return _with_earlier_tasks(study, counts)


def _with_earlier_tasks(study: Study, counts: SeedCounts) -> SeedCounts:
    """A seed on a task with `after` needs that seed on each task before it."""
    raised, part = dict(counts), study.transfer
    for (task, method), count in counts.items():
        if part and task in part.tasks and method in part.methods:
            for earlier in part.up_to(task):
                raised[earlier, method] = max(raised[earlier, method], count)
    return raised


def _trained(study: Study) -> Iterator[tuple[str, str]]:
    for part in ("transfer", "meta"):
        for method in (one for one in study.methods(part) if one not in study.external):
            yield from ((task, method) for task in study.tasks_of(part, method))


def _only(per_run: Tables, wanted: set[tuple[str, str, int]]) -> Tables:
    """Returns the rows of the `wanted` runs and of their source runs."""

    def is_wanted(table: pd.DataFrame) -> "pd.Series[bool]":
        labels = table[["task" if "task" in table else "family", "method", "seed"]]
        return pd.Series(pd.MultiIndex.from_frame(labels).isin(wanted), table.index)

    sources = per_run["runs"].loc[is_wanted(per_run["runs"]), "source_key"].dropna()
    kept = {}
    for name in per_run.keys() & set(RUN_TABLES):
        rows = is_wanted(table := per_run[name])
        if "key" in table:
            rows |= (table["method"] == SOURCE) & table["key"].isin(sources)
        kept[name] = table[rows]
    return kept


def raised_seeds_warning(study: Study, earlier: Mapping[str, Any], tables: Tables) -> str | None:
    """Returns a warning if `study` adds seeds by hand to results with an inconclusive verdict.

    Args:
        study: the study that is about to run.
        earlier: the `study` of the record of the earlier results, in tables/study.json.
        tables: their `claims` and `comparisons`. Either may be absent.
    """
    seeds, stages = earlier["seeds"], earlier.get("stages")
    then = range(seeds[0], seeds[0] + stages["up_to"]) if stages else seeds
    now = study.first_seeds(study.looks[-1])
    is_advised = study.stages and not stages and len(study.seeds) <= max(len(seeds), 5)
    if is_advised or not 1 < len(then) < len(now) or not {*then} & {*now}:
        return None
    claims, leads = (tables.get(name, pd.DataFrame()) for name in ("claims", "comparisons"))
    is_open = claims.get("reason", pd.Series()).eq(TOO_FEW_SEEDS).any()
    if not earlier.get("claims"):
        is_open |= leads.get("outcome", pd.Series()).eq(OPEN).any()
    if not is_open:
        return None
    fresh = f"{{start: 5, up_to: {max(40, len(now))}, first: {max(now) + 1}}}"
    return (
        f"seeds went from {len(then)} to {len(now)} after an inconclusive verdict. This second "
        "try raises the chance of a false verdict from 5% to as much as 10%, and each further "
        "try adds more. To keep 5%, let new seeds be added in stages: "
        f"seeds: {fresh}"
    )
