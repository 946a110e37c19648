"""The paper's Tables I and II as they really ran, and the ablation of its readings."""

from collections.abc import Iterator

from carryover.analysis.files import Tables
from carryover.analysis.names import Names
from carryover.papers.atl.roles import main_variant
from carryover.report.printed_tables import physics_table, settings_tables
from carryover.report.table import ABSENT, Table, count_of_seeds, with_decimals, with_ends
from carryover.study.study import Study


def printed_tables(study: Study, tables: Tables) -> Iterator[Table]:
    if not (study.transfer and (main := main_variant(study.transfer))):
        return
    names, citation = Names.of(study, tables), ", as in Table {} of the Adapt-to-Learn paper"
    yield from settings_tables(names, tables["settings"], main, citation.format("II"))
    if "physics" in tables:
        yield physics_table(tables["physics"], citation.format("I"))
    if "ablation" in tables:
        yield _ablation(tables, main, names)


def _ablation(tables: Tables, main: str, names: Names) -> Table:
    frame = tables["ablation"]
    areas = tables["comparisons"].query("metric == 'area'")
    leads = {(r["task"], r["method"]): r for r in with_decimals(areas) if r["baseline"] == main}
    readings, rows = ["kind", "intrinsic", "mix", "gradient", "normaliser", "start"], []
    varied = (name for name in readings if name in frame and frame[name].nunique() > 1)
    labels = ["task", "method", *varied]
    as_text = frame.astype(dict.fromkeys(frame.columns.intersection(readings), object))
    for row in as_text.fillna(dict.fromkeys(readings, ABSENT)).to_dict("records"):
        beta = f"{'from' if row['beta_rate'] else 'fixed at'} {row['beta']:g}"
        lead = ABSENT if row["method"] == main else with_ends(leads[row["task"], row["method"]])
        rows.append([*(row[name] for name in labels), beta, lead])
    seeds = count_of_seeds(frame[["task", "method", "baseline"]].merge(areas)["seeds"])
    caption = (
        f"The area of each reading minus that of {names.method(main)} with the same seed. "
        f"Brackets hold 95% intervals, from {seeds}."
    )
    header = [*labels, "β", "area"]
    return Table("ablation", "Readings of ATL", caption, header, rows, len(labels) + 1, frame)
