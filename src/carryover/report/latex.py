"""Tables and macros for a paper. They need booktabs and graphicx, and no more."""

import math
from collections.abc import Iterator
from itertools import compress, groupby, starmap

import jinja2
import pandas as pd

from carryover.analysis.files import Tables
from carryover.analysis.names import Names
from carryover.analysis.provenance import flat
from carryover.analysis.sweeps import as_text
from carryover.analysis.verdicts import THIS_STUDY
from carryover.report.latex_text import breakable, caption, escape, key_of, labels
from carryover.report.style import PageSizes
from carryover.report.table import (
    ABSENT,
    Bold,
    Table,
    count_of_seeds,
    estimate,
    mean,
    seeds_of_methods,
    with_decimals,
    with_ends,
)
from carryover.study.transfer import MethodEntry, TransferPart

_LINES_PER_FLOAT, _SHORTEST_WRAP, _LONGEST_NUMBER, _GAP = 42, 14, 40, 2
_MACROS = r"""% \result{study/task/method/metric} gives a mean with its interval,
% \resultmean{...} the mean alone, and \verdict{study/claim/task} a verdict.
% \claimsentence, \claimlead and \claimevidence take a verdict's key. \studytext{study/title} gives
% the title, and its other keys names and settings.
\providecommand{\carryoverset}[2]{\expandafter\def\csname carryover/\detokenize{#1}\endcsname{#2}}
\providecommand{\carryoverget}[1]{\ifcsname carryover/\detokenize{#1}\endcsname
  \csname carryover/\detokenize{#1}\endcsname
  \else\PackageError{carryover}{There is no \detokenize{#1}}{See macros.tex.}\fi}
\providecommand{\result}{}\DeclareRobustCommand{\result}[1]{\carryoverget{result/#1}}
\providecommand{\resultmean}{}\DeclareRobustCommand{\resultmean}[1]{\carryoverget{mean/#1}}
\providecommand{\verdict}{}\DeclareRobustCommand{\verdict}[1]{\carryoverget{verdict/#1}}
\providecommand{\claimsentence}{}\DeclareRobustCommand{\claimsentence}[1]{\carryoverget{sentence/#1}}
\providecommand{\claimlead}{}\DeclareRobustCommand{\claimlead}[1]{\carryoverget{lead/#1}}
\providecommand{\claimevidence}{}\DeclareRobustCommand{\claimevidence}[1]{\carryoverget{evidence/#1}}
\providecommand{\studytext}{}\DeclareRobustCommand{\studytext}[1]{\carryoverget{text/#1}}
"""
_NO_OVERALL_VERDICT = """\
% These results cover only a part of the study, so no claim has an overall verdict.
% Run the whole study to get them.
"""
# Widths are estimated from numbers of characters. LaTeX shrinks a table that is still too wide.
_FLOAT = jinja2.Environment(variable_start_string="<<", variable_end_string=">>").from_string(
    r"""\begin{<<kind>>}[tbp]
<<caption>>
<<labels>>
\smallskip\centering\small\setlength{\tabcolsep}{4pt}
\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{\begin{tabular}{@{}<<columns>>@{}}
\toprule
<<header | join(" & ")>> \tabularnewline
\midrule
{% for row in rows %}{% set starts_group = loop.changed(row[0]) -%}
{% if grouped and starts_group and not loop.first %}\addlinespace
{% endif %}<<row[0] if starts_group>> & <<row[1:] | join(" & ")>> \tabularnewline
{% endfor %}\bottomrule
\end{tabular}}
\end{<<kind>>}

"""
)


def macros(study: str, tables: Tables, names: Names | None = None) -> str:
    words = _texts(study, names, tables["runs"]) if names else ()
    values = {("text", study, *path): text for path, text in words}
    for name in ("summary", "comparisons"):
        for row in with_decimals(tables[name]) if name in tables else ():
            metric = row["metric"] + (f"-vs-{row['baseline']}" if "baseline" in row else "")
            path = study, row["task"], row["method"], metric
            values["result", *path] = with_ends(row) if "baseline" in row else estimate(row)
            values["mean", *path] = mean(row)
    is_partial, mark = bool(names and names.study.is_partial), ""
    if names and (left_out := names.study.seeds_left_out):
        mark = f" (on {len(names.study.seeds)} of {len(names.study.seeds) + left_out} seeds)"
    for row in tables["claims"].to_dict("records"):
        texts = {"verdict": row["verdict"] + mark, "evidence": row["evidence"]}
        if row["paper"] == THIS_STUDY:
            lead = ABSENT if pd.isna(row["lead_text"]) else row["lead_text"]
            texts |= {"sentence": row["sentence"] + mark, "lead": lead}
        for kind, text in texts.items():
            values[kind, study, row["claim"], row["task"]] = text
            # A claim's last row is that of its only task, or of all.
            if row["paper"] == THIS_STUDY and not is_partial:
                values[kind, study, row["claim"]] = text
    head = _MACROS + _NO_OVERALL_VERDICT if is_partial else _MACROS
    return head + "".join(
        f"\\carryoverset{{{key_of(*path)}}}{{{escape(text)}}}\n" for path, text in values.items()
    )


def _texts(name: str, names: Names, runs: pd.DataFrame) -> Iterator[tuple[tuple[str, ...], str]]:
    study = names.study
    yield ("title",), study.title or name
    yield ("seeds",), count_of_seeds(seeds_of_methods(runs)).rpartition(" ")[0]
    yield from ((("task", label), names.task(label)) for label in study.tasks())
    yield from ((("method", label), names.method(label)) for label in study.methods())
    for label, task in study.transfer.tasks.items() if study.transfer else ():
        yield ("task", label, "source_steps"), f"{task.source_steps:,}"
        yield ("task", label, "target_steps"), f"{task.target_steps:,}"
        yield ("task", label, "episodes"), str(task.evaluation.episodes)
        yield ("task", label, "final_episodes"), str(task.evaluation.with_defaults().final_episodes)
    yield from _options(study.transfer) if study.transfer else ()


def _options(part: TransferPart) -> Iterator[tuple[tuple[str, ...], str]]:
    """Options that are set by task have a key for each task, and a plain one if all agree."""
    on_tasks = {task: part.on(task).methods for task in part.tasks}
    for label, method in part.methods.items():
        entries = {task: methods[label] for task, methods in on_tasks.items() if label in methods}
        if not part.candidates_of(label) and all(one == method for one in entries.values()):
            entries = {}
        options = [_written(one) for one in entries.values() or [method]]
        for task, own in zip(entries, options, strict=False):
            yield from ((("method", label, key, task), as_text(one)) for key, one in own.items())
        for key, value in options[0].items():
            if all(other.get(key) == value for other in options):
                yield ("method", label, key), as_text(value)


def _written(method: MethodEntry) -> dict[str, object]:
    """Its options, and the task's settings that it overrides, by dotted name."""
    overridden = {"history": method.history, "learner": method.learner, **method.overrides}
    return dict(flat(overridden | method.settings.written))


def table_floats(study: str, table: Table, size: PageSizes) -> str:
    """One float, or several for a long table. It spans both columns if it must."""
    natural = [max(map(len, column)) for column in zip(table.header, *table.rows, strict=True)]
    gaps, per_inch = _GAP * (len(natural) - 1), 72 / (0.47 * (size.font + 1))
    is_wide = sum(natural) + gaps > size.column * per_inch and size.column < size.text
    room = (size.text if is_wide else size.column) * per_inch
    caps = range(_SHORTEST_WRAP, max(natural) + 1)
    # A number with its interval stays on one line.
    is_whole = [at >= table.labels and n <= _LONGEST_NUMBER for at, n in enumerate(natural)]
    fixed = gaps + sum(compress(natural, is_whole))
    natural = [0 if whole else n for n, whole in zip(natural, is_whole, strict=True)]
    fitting = (cap for cap in caps if sum(min(cap, n) for n in natural) + fixed <= room)
    cap = max(fitting, default=_SHORTEST_WRAP)
    columns = "".join(
        f"p{{{cap / room:.3f}\\linewidth}}" if width > cap else "l" if at < table.labels else "r"
        for at, width in enumerate(natural)
    )

    def typeset(at: int, cell: str) -> str:
        text = breakable(cell) if natural[at] > cap else escape(cell)
        text = f"\\textbf{{{text}}}" if isinstance(cell, Bold) else text
        side = "right" if at < table.labels else "left"
        return f"\\ragged{side} {text}" if natural[at] > cap else text

    header, *rows = ([*starmap(typeset, enumerate(row))] for row in (table.header, *table.rows))
    longest = (max(map(len, compress(row, natural)), default=0) for row in table.rows)
    lines = [math.ceil(1.2 * n / cap) if n > cap else 1 for n in longest]
    return "".join(
        _FLOAT.render(
            kind="table*" if is_wide else "table",
            caption=caption(table.title, table.caption, part),
            labels=labels("tab", study, table.name, *([f"part-{part + 1}"] if part else [])),
            columns=columns,
            header=header,
            rows=shown,
            grouped=table.is_grouped,
        )
        for part, shown in enumerate(_in_floats(rows, lines))
    )


def _in_floats(rows: list[list[str]], lines: list[int]) -> list[list[list[str]]]:
    """Splits rows of so many `lines` into floats. A task stays whole if it can."""
    floats: list[list[list[str]]] = []
    room = 0
    for _, found in groupby(zip(rows, lines, strict=True), lambda pair: pair[0][0]):
        group = list(found)
        if room < sum(height for _, height in group) <= _LINES_PER_FLOAT:
            room = 0
        for row, height in group:
            if height > room:
                floats.append([])
                room = _LINES_PER_FLOAT
            floats[-1].append(row)
            room -= height
    return floats
