"""The reproducibility appendix: settings, tuning, seeds, compute, versions and how to verify."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from carryover.analysis.files import Tables
from carryover.analysis.names import Names
from carryover.analysis.provenance import flat
from carryover.analysis.sweeps import as_text, by_sweep
from carryover.report.latex import table_floats
from carryover.report.latex_text import breakable, escape, key_of
from carryover.report.style import sizes
from carryover.report.table import ABSENT, Table, plain
from carryover.report.tuning import tuning_cautions, what_was_tried
from carryover.study.index import SOURCE, Index
from carryover.study.study import Study

_MOST_LISTED = 10


def appendix(
    index: Index,
    tables: Tables,
    printed: Mapping[str, Table],
    origins: Mapping[str, Any],
    seconds: Mapping[str, Sequence[float]],
) -> str:
    study, names = index.study, Names.of(index.study, tables)
    settings = [t for n, t in printed.items() if n.startswith(("settings", "methods", "physics"))]
    settings += [_meta_settings(study, names)] if study.meta else []
    runs = pd.concat([tables[name] for name in ("runs", "tuning_runs") if name in tables])
    tuning, compute = _tuning(index, names), _compute(runs, seconds, names)
    notes = (*what_was_tried(names, tables), *tuning_cautions(names, tables))
    versions = _versions(origins["software"])

    def refer(*shown: Table) -> str:
        each = (f"\\ref{{tab:{key_of(index.name, f'appendix-{t.name}')}}}" for t in shown)
        return f"{'Tables' if len(shown) > 1 else 'Table'}~{', '.join(each)}"

    minutes = plain(sum(map(sum, seconds.values())) / 60, 2)
    command = shlex.join(["carryover", "verify", index.file or f"{index.name}.yaml"])
    paragraphs = {
        "Seeds": breakable(" ".join(_protocol(index, names))),
        "Settings": f"See {refer(*settings)}.",
        "Tuning": f"{refer(tuning)} counts the settings that were tried for each method. The "
        "defaults of built-in methods come from carryover's own searches, and tuning by hand is "
        f"not counted. {breakable(' '.join(notes))}".strip(),
        "Compute": f"The runs took {minutes} minutes of wall-clock time in all, each on one CPU "
        f"core ({refer(compute)}).",
        "Claims": breakable(" ".join(_claims(origins["claims"], tables["claims"]))),
        "Versions": f"{refer(versions)} gives the software. This command trains some runs again, "
        "and checks them, the summaries and the verdicts against the published tables:\n"
        f"\\begin{{quote}}\\raggedright\\ttfamily {escape(command)}\\end{{quote}}",
    }
    floats = (
        table_floats(index.name, replace(table, name=f"appendix-{table.name}"), sizes(study.venue))
        for table in (*settings, tuning, compute, versions)
    )
    text = "".join(f"\\paragraph{{{h}.}} {body}\n\n" for h, body in paragraphs.items() if body)
    return f"\\section{{Reproducibility}}\n\n{text}{''.join(floats).replace('}[tbp]', '}[!htbp]')}"


def _listed(seeds: Sequence[int]) -> str:
    if len(seeds) > _MOST_LISTED and seeds[-1] - seeds[0] == len(seeds) - 1:
        return f"{seeds[0]} to {seeds[-1]}"
    return ", ".join(map(str, seeds))


def _protocol(index: Index, names: Names) -> Iterator[str]:
    seeds = index.study.seeds
    yield f"Each method ran with the {'seeds' if len(seeds) > 1 else 'seed'} {_listed(seeds)}."
    if len(looks := index.study.looks) > 1:
        yield (
            "Where a comparison was inconclusive, seeds were added in stages, to "
            f"{_listed(looks[1:])}. Its interval holds over all of these stages."
        )
    yield "Methods share each seed's start states, so their differences are paired."
    if index.only:
        yield f"The results cover only the runs that match {' or '.join(index.only)}."
    for label, tasks in index.study.external.items():
        counts = " or ".join(map(str, sorted({len(curves.returns) for curves in tasks.values()})))
        yield (
            f"The curves of {names.method(label)} have {counts or 'no'} seeds of their own. They "
            "are compared unpaired, and cannot be verified."
        )


def _claims(stated: Mapping[str, str], claims: pd.DataFrame) -> Iterator[str]:
    statements = dict(zip(claims["claim"], claims["statement"], strict=True))
    for label, when in stated.items():
        yield f"The claim that {statements[label].removesuffix('.')} was {when}."
    if stated:
        yield "Runs of earlier versions of a method are not recorded."


def _table(name: str, title: str, caption: str, header: list[str], rows: Any, left: int) -> Table:
    return Table(name, title, caption, header, rows, left, pd.DataFrame())


def _meta_settings(study: Study, names: Names) -> Table:
    assert study.meta
    entries = {names.task(label): one.model_dump() for label, one in study.meta.families.items()}
    entries |= {names.method(label): one.model_dump() for label, one in study.meta.methods.items()}
    rows = [[of, name, as_text(value)] for of, one in entries.items() for name, value in flat(one)]
    header, caption = ["family or method", "setting", "value"], "As they ran."
    return _table("meta-settings", "Settings of the families and methods", caption, header, rows, 3)


def _tuning(index: Index, names: Names) -> Table:
    study = index.study
    swept = (*study.swept, *study.tuned)
    sweeps = {key[2]: made for key, made in by_sweep(swept).items() if key[1] == "method"}
    rows = []
    for base in dict.fromkeys(label.partition("@")[0] for label in study.methods()):
        made = sweeps.get(base, [base])
        ran = [run.seed for run in index.runs if run.method in made]
        tried = [("this study", len(made), tuple(sorted(set(ran))), len(ran))]
        tried += [
            (t.study, t.settings, t.seeds, t.runs)
            for t in study.tuning
            if t.method in (base, min(made))
        ]
        cells = [
            [where, _listed(seeds), str(n), str(total)]
            if total
            else [f"{where} (no results found)", *[ABSENT] * 3]
            for where, n, seeds, total in tried
        ]
        cells = [["elsewhere", *[ABSENT] * 3]] if base in study.external else cells
        rows += [[names.method(base), *row] for row in cells]
    header = ["method", "tried in", "seeds", "settings", "runs"]
    return _table("tuning", "Tuning effort", "The settings tried for each method.", header, rows, 3)


def _compute(runs: pd.DataFrame, seconds: Mapping[str, Sequence[float]], names: Names) -> Table:
    means = runs.groupby("method")[["target_steps", "simulator_steps"]].mean()
    rows = [
        [
            "source policies" if method == SOURCE else names.method(method),
            str(len(per_run)),
            *(plain(value) for value in means.loc[method].to_numpy(float)),
            plain(sum(per_run) / 60, 2),
        ]
        for method, per_run in sorted(seconds.items(), key=lambda item: item[0] != SOURCE)
    ]
    header = ["method", "runs", "steps", "simulator steps", "minutes"]
    caption = "Steps are means for one run. Minutes are wall-clock totals, with evaluation."
    return _table("compute", "Compute", caption, header, rows, 1)


def _versions(software: Mapping[str, Mapping[str, int]]) -> Table:
    rows = [
        ["carryover's commit" if name == "commit" else name, one, str(runs)]
        for name, each in software.items()
        for one, runs in each.items()
    ]
    header, caption = ["software", "version", "runs"], "How many runs each version made."
    return _table("versions", "Versions", caption, header, rows, 2)
