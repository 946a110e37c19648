"""Write report.html, and its first sentences as text for `carryover run` to print."""

import json
import re
from pathlib import Path
from typing import Any

import jinja2

from carryover.analysis.files import PICTURES, PROVENANCE, Tables, read_tables
from carryover.analysis.names import Names, unmarked
from carryover.analysis.verdicts import THIS_STUDY
from carryover.papers import figure_kinds
from carryover.report.answer import answer, as_text
from carryover.report.printed_tables import verdict_text
from carryover.report.table import CODE, count_of_seeds, seeds_of_methods
from carryover.report.tuning import tuning_cautions, what_was_tried
from carryover.saving import write_whole
from carryover.study.index import Index, read_index
from carryover.workflow.jobs.latex import every_table
from carryover.workflow.jobs.product import ANSWER

PAGE = "report.html"


def write_page(index: Index, tables_folder: Path, out: Path, *groups: Path) -> None:
    figures = [one for group in groups for one in json.loads((group / PICTURES).read_bytes())]
    # Only the runs know what made them, so published tables come without this file.
    origins = tables_folder / PROVENANCE
    provenance = json.loads(origins.read_bytes()) if origins.exists() else None
    tables = unmarked(read_tables(tables_folder))
    page = page_text(index, tables, figures, provenance)
    text = as_text(answer(Names.of(index.study, tables), tables))
    write_whole({out / PAGE: page.encode(), out / ANSWER: text.encode()})


def page_text(index: Index, tables: Tables, figures: list[Any], provenance: Any) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("carryover.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    names, families = Names.of(index.study, tables), index.study.tasks("meta")

    def is_meta(rows: list[dict[str, Any]]) -> bool:
        """Whether a paper's claims are about meta-learning."""
        return any(row["task"] in families for row in rows)

    return templates.get_template("report.html").render(
        index=index,
        only=index.only,
        names=names,
        code=CODE,
        seeds=count_of_seeds(seeds_of_methods(tables["runs"])),
        own_paper=THIS_STUDY,
        claims=[row | {"text": verdict_text(row)} for row in tables["claims"].to_dict("records")],
        answer=answer(names, tables),
        figures=[one | {"part": _part(index, one["name"])} for one in figures],
        is_meta=is_meta,
        tables=every_table(index.study, tables),
        warnings=tables["warnings"].to_dict("records"),
        provenance=provenance,
        tried=list(what_was_tried(names, tables)),
        cautions=list(tuning_cautions(names, tables)),
    )


def _part(index: Index, name: str) -> str:
    """The part of the study that a figure is about."""
    own = index.study.figures.get(name)
    group = figure_kinds(index.study).get(
        own.kind if own else re.sub(r"-(set|part)-\d+$", "", name)
    )
    is_meta = group == "matrixrl" or name.startswith("sweep-meta-") or not index.study.transfer
    return "meta" if is_meta else "transfer"


def main(index: str, *folders: str) -> None:
    write_page(read_index(Path(index)), *map(Path, folders))
