"""A study's answer in plain sentences: each method's return, and each verdict."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from textwrap import wrap
from typing import Any

import pandas as pd

from carryover.analysis.baselines import baselines_of
from carryover.analysis.controls import FAILED
from carryover.analysis.files import ALL_TASKS, Tables
from carryover.analysis.names import Names
from carryover.analysis.sequential import BETTER, OPEN, TIE, WORSE, line_to_write
from carryover.analysis.verdicts import EVERY_TASK, INCONCLUSIVE, THIS_STUDY, TOO_FEW_SEEDS
from carryover.report.differences import asked_differences
from carryover.report.table import mean, rounded, with_decimals
from carryover.study.metrics import METRICS

_WIDTH, _LINES_OF_RETURNS, _LINES_OF_VERDICTS = 100, 11, 19
_MOST_METHODS, _MOST_TASKS = 9, 3
_HEADLINES = {"transfer": "final_return", "meta": "transfer_regret"}


@dataclass(frozen=True)
class Section:
    """`first` fit on a screen with the other sections, and a reader unfolds the `rest`."""

    title: str
    first: Sequence[str]
    rest: Sequence[str] = ()


def answer(names: Names, tables: Tables) -> list[Section]:
    """The sections that open the report, without any that has nothing to say."""
    asked, claims = asked_differences(names.study, tables), tables["claims"]
    returns = [*_over_all_tasks(names, tables), *_returns(names, tables["summary"], asked)]
    verdicts = _stated_claims(names, claims) if names.study.claims else _pairs(names, asked)
    sections = [
        _within("Verdicts", [*verdicts, *_papers(claims)], _LINES_OF_VERDICTS),
        _within("Means over seeds", returns, _LINES_OF_RETURNS),
        Section("Note", [*_notes(names, tables, asked)]),
    ]
    return [section for section in sections if section.first]


def as_text(sections: Sequence[Section]) -> str:
    """What `carryover run` prints."""
    lines = []
    for section in sections:
        rest = [f"The report has {len(section.rest)} more."] if section.rest else []
        lines.append(f"{section.title}:")
        lines += [line for sentence in (*section.first, *rest) for line in _lines(sentence)]
    return "".join(f"{line}\n" for line in lines)


def _lines(sentence: str) -> list[str]:
    return wrap(
        sentence, _WIDTH, initial_indent="  ", subsequent_indent="    ", break_on_hyphens=False
    )


def _within(title: str, sentences: Sequence[str], lines: int) -> Section:
    ends = accumulate(len(_lines(sentence)) for sentence in sentences)
    fitting = max(1, sum(end <= lines for end in ends))
    return Section(title, sentences[:fitting], sentences[fitting:])


def _listed(texts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(texts[:-1]), texts[-1]]))


def _some_tasks(names: Names, tasks: Sequence[str]) -> str:
    noun = "tasks" if tasks[0] in names.study.tasks("transfer") else "families"
    return (
        _listed([*map(names.task, tasks)]) if len(tasks) <= _MOST_TASKS else f"{len(tasks)} {noun}"
    )


def _over_all_tasks(names: Names, tables: Tables) -> Iterator[str]:
    if len(names.study.tasks("transfer")) <= _MOST_TASKS or "iqm" not in tables:
        return
    rows = tables["iqm"].query("metric == 'area'").sort_values("value", ascending=False)
    if len(rows) > 1:
        show = names.on([ALL_TASKS]).method
        scores = [f"{value:.2f} for {show(one)}" for one, value in rows[["method", "value"]].values]
        absent = sorted(set(names.study.methods("transfer")) - set(rows["method"]))
        caveat = " This leaves out methods that miss some tasks, and may do better: {}."
        yield (
            "Over all tasks, with 0 for a random policy and 1 for each task's best method, the "
            f"interquartile mean of the return over training is {_listed(scores[:_MOST_METHODS])}."
            + (caveat.format(", ".join(map(show, absent))) if absent else "")
        )


def _returns(names: Names, summary: pd.DataFrame, asked: pd.DataFrame) -> Iterator[str]:
    """From the best method down, and first on the tasks that have a verdict."""
    judged = set(asked["task"])
    for part, metric in _HEADLINES.items():
        means = summary[(summary["metric"] == metric) & (summary["part"] == part)]
        rows = with_decimals(means.sort_values("value", ascending=part == "meta", kind="stable"))
        methods, always = set(names.study.methods(part)), baselines_of(names.study, part)
        for task in sorted(names.study.tasks(part), key=lambda task: task not in judged):
            ranked = [row for row in rows if row["task"] == task and row["method"] in methods]
            show = names.on([task]).method
            scores = [
                f"{mean(row)} for {show(row['method'])}"
                for rank, row in enumerate(ranked)
                if rank < _MOST_METHODS or row["method"] in always
            ]
            more = f" {len(ranked) - len(scores)} more are in the tables."
            text = f"On {names.task(task)}, the {metric.replace('_', ' ')} is {_listed(scores)}."
            yield text + (more if len(scores) < len(ranked) else "")


def _stated_claims(names: Names, claims: pd.DataFrame) -> Iterator[str]:
    """A claim's last row is that of its only task, or of all."""
    for _, rows in claims[claims["paper"] == THIS_STUDY].groupby("claim", sort=False):
        *others, last = records = rows.to_dict("records")
        tasks: dict[str, list[str]] = {}
        for row in others if last["task"] == EVERY_TASK or not others else records:
            tasks.setdefault(row["verdict"], []).append(row["task"])
        each = "; ".join(f"{word} on {_some_tasks(names, on)}" for word, on in tasks.items())
        yield last["sentence"] + (f" Task by task: {each}." if each else "")


def _pairs(names: Names, asked: pd.DataFrame) -> Iterator[str]:
    """Each method against each baseline. Methods that fare alike on several tasks share a line."""
    alike: dict[tuple[Any, ...], list[pd.DataFrame]] = {}
    for (method, *rival), rows in asked.groupby(["method", "baseline", "metric"], sort=False):
        key = *rival, *rows["task"], *rows["outcome"], method if len(rows) == 1 else ""
        alike.setdefault(key, []).append(rows)
    for pairs in alike.values():
        yield " ".join(_outcomes(names, pd.concat(pairs)))


def _outcomes(names: Names, rows: pd.DataFrame) -> Iterator[str]:
    """A sentence for each outcome against one baseline. What is settled comes first."""
    first, show = rows.to_dict("records")[0], names.on(set(rows["task"])).method
    methods, theirs = [*map(show, rows["method"].unique())], show(first["baseline"])
    ours = f"each of {_listed(methods)}" if len(methods) > 1 else methods[0]
    beats = METRICS[first["metric"]].better
    # The second wording is for when an earlier sentence has named the two.
    wordings = {
        BETTER: (f"{ours} {beats} {theirs}", ""),
        WORSE: (f"{theirs} {beats} {ours}", "it is the other way round"),
        TIE: (f"there is {TIE} between {theirs} and {ours}", f"there is {TIE}"),
        OPEN: (f"it is {INCONCLUSIVE} whether {ours} {beats} {theirs}", f"it is {INCONCLUSIVE}"),
    }
    for at, outcome in enumerate(one for one in wordings if one in set(rows["outcome"])):
        tasks = [*rows.loc[rows["outcome"] == outcome, "task"].unique()]
        yield f"On {_some_tasks(names, tasks)}, {wordings[outcome][1 if at else 0]}."
    if len(rows) == 1:
        yield f"The lead of {ours} is {_with_interval(first)}."


def _with_interval(row: Mapping[Any, Any]) -> str:
    value, *rest = rounded(row["value"], row["low"], row["high"], row["decimals"])
    interval = f"95% interval {rest[1]} to {rest[2]}, " if rest else ""
    seeds = f"{row['seeds']} seeds" if row["seeds"] > 1 else "one seed"
    return f"{value} in {METRICS[row['metric']].lead} ({interval}{seeds})"


def _papers(claims: pd.DataFrame) -> Iterator[str]:
    overall = claims[claims["paper"] != THIS_STUDY].drop_duplicates("claim", keep="last")
    for paper, rows in overall.groupby("paper", sort=False):
        verdicts = rows["verdict"] + rows["reason"].fillna("").map(lambda why: why and f" ({why})")
        by_verdict = reversed([*rows.groupby(verdicts)["claim"]])
        each = (f"{str(verdict).capitalize()}: {', '.join(on)}." for verdict, on in by_verdict)
        yield f"Claims from {paper}. {' '.join(each)}"


def _notes(names: Names, tables: Tables, asked: pd.DataFrame) -> Iterator[str]:
    study, controls = names.study, tables.get("controls")
    if controls is not None and len(failed := controls[controls["outcome"] == FAILED]):
        methods = _listed([*map(names.method, failed["method"].unique())])
        yield f"A positive control failed for {methods}, so do not trust those comparisons yet."
    stated = tables["claims"][tables["claims"]["paper"] == THIS_STUDY]
    main = [label for part in _HEADLINES for label in baselines_of(study, part)[:1]]
    is_open = stated["reason"].eq(TOO_FEW_SEEDS) if study.claims else asked["outcome"].eq(OPEN)
    if is_open.any() and (line := line_to_write(study)):
        yield f"To add seeds where they are needed, write `{line}` in the study."
    if not (main or study.claims) and len(study.methods("transfer")) > 1:
        yield "To compare the methods, name a `baseline` or state `claims` in the study."
