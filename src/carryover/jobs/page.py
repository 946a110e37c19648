"""Write report.html: `python -m carryover.jobs.page INDEX.json TABLES OUT [FIGURES_OUT ...]`."""

import json
import sys
from pathlib import Path

import jinja2

from carryover.analysis.files import PICTURES, PROVENANCE, read_tables
from carryover.analysis.names import Names, unmarked
from carryover.analysis.verdicts import OWN_PAPER
from carryover.jobs.latex import every_table
from carryover.report.printed_tables import verdict_text, verdict_word
from carryover.study.index import Index, read_index


def write_page(index: Index, tables_folder: Path, out: Path, *groups: Path) -> None:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("carryover.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    tables = unmarked(read_tables(tables_folder))
    # Only the runs know what made them, so published tables come without this file.
    origins = tables_folder / PROVENANCE
    page = templates.get_template("report.html").render(
        index=index,
        only=index.only,
        names=Names.of(index.study, tables),
        own_paper=OWN_PAPER,
        claims=[
            row | {"text": verdict_text(row), "word": verdict_word(row)}
            for row in tables["claims"].to_dict("records")
        ],
        figures=[one for group in groups for one in json.loads((group / PICTURES).read_bytes())],
        tables=every_table(index.study, tables),
        warnings=tables["warnings"].to_dict("records"),
        provenance=json.loads(origins.read_bytes()) if origins.exists() else None,
    )
    (out / "report.html").write_bytes(page.encode())


if __name__ == "__main__":
    write_page(read_index(Path(sys.argv[1])), *map(Path, sys.argv[2:]))
