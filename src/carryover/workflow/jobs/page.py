"""Write report.html."""

import json
from pathlib import Path
from typing import Any

import jinja2

from carryover.analysis.files import PICTURES, PROVENANCE, Tables, read_tables
from carryover.analysis.names import Names, unmarked
from carryover.analysis.verdicts import OWN_PAPER
from carryover.report.printed_tables import verdict_text, verdict_word
from carryover.saving import write_whole
from carryover.study.index import Index, read_index
from carryover.workflow.jobs.latex import every_table

PAGE = "report.html"


def write_page(index: Index, tables_folder: Path, out: Path, *groups: Path) -> None:
    figures = [one for group in groups for one in json.loads((group / PICTURES).read_bytes())]
    # Only the runs know what made them, so published tables come without this file.
    origins = tables_folder / PROVENANCE
    provenance = json.loads(origins.read_bytes()) if origins.exists() else None
    page = page_text(index, unmarked(read_tables(tables_folder)), figures, provenance)
    write_whole({out / PAGE: page.encode()})


def page_text(index: Index, tables: Tables, figures: list[Any], provenance: Any) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("carryover.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    return templates.get_template("report.html").render(
        index=index,
        only=index.only,
        names=Names.of(index.study, tables),
        own_paper=OWN_PAPER,
        claims=[
            row | {"text": verdict_text(row), "word": verdict_word(row)}
            for row in tables["claims"].to_dict("records")
        ],
        figures=figures,
        tables=every_table(index.study, tables),
        warnings=tables["warnings"].to_dict("records"),
        provenance=provenance,
    )


def main(index: str, *folders: str) -> None:
    write_page(read_index(Path(index)), *map(Path, folders))
