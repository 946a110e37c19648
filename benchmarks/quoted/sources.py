"""The committed tables and benchmark outputs, and Markdown to show them in."""

import json
import textwrap
from pathlib import Path

from carryover.analysis.files import read_table, read_tables
from carryover.study.load import load_study
from carryover.workflow.plan import builtin_studies

ROOT = Path(__file__).parents[2]
OUTPUTS = ROOT / "benchmarks/results"


def output(name):
    return json.loads((OUTPUTS / f"{name}.json").read_bytes())


def table_of(study, name):
    return read_table(ROOT / "results" / study / "tables" / f"{name}.csv")


def tables_of(study):
    return read_tables(ROOT / "results" / study / "tables")


def study_named(name):
    return load_study(builtin_studies()[name])[0]


def outcomes_of(study, metric):
    """Each comparison's outcome, by task, method and baseline."""
    rows = table_of(study, "comparisons").query(f"metric == '{metric}'")
    return rows.set_index(["task", "method", "baseline"])["outcome"].sort_index()


def summary_of(study):
    return table_of(study, "summary").set_index(["task", "method", "metric"]).sort_index()


def metric_of(study, metric):
    """Its value and interval, by task and method."""
    return summary_of(study).xs(metric, level="metric")


def means_of(study, metric):
    """A row for each task, and a column for each method."""
    return metric_of(study, metric)["value"].unstack()


def atl_over_others(study):
    """`atl`'s mean area over each method's, with a row for each task."""
    areas = means_of(study, "area")
    return areas.rdiv(areas["atl"], axis=0)


def markdown(header, rows, labels=1):
    rule = ["---"] * labels + ["--:"] * (len(header) - labels)
    head, *body = ("| " + " | ".join(map(str, row)) + " |" for row in (header, *rows))
    return "\n".join([head, f"|{'|'.join(rule)}|", *body])


def wrapped(text, first="", rest=""):
    """A paragraph of 100 columns. Its first line starts with `first`, and others with `rest`."""
    wrapper = textwrap.TextWrapper(100, first, rest, break_on_hyphens=False, break_long_words=False)
    return wrapper.fill(text)


def bullets(texts):
    return "\n".join(wrapped(text, "- ", "  ") for text in texts)
