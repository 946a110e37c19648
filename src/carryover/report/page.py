"""`report.html`: one page that needs no other file, no script and no network."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from typing import Any

import jinja2
import pandas as pd

from carryover.analysis.files import Tables
from carryover.analysis.verdicts import INCONCLUSIVE, NOT_REPRODUCED, REPRODUCED
from carryover.report.drawing import Drawn
from carryover.report.figure import Figure
from carryover.report.table import Table
from carryover.study.index import Index

_SIGNS = {REPRODUCED: "✓", NOT_REPRODUCED: "✗", INCONCLUSIVE: "?"}


def page(
    index: Index,
    tables: Tables,
    figures: Sequence[tuple[Figure, Drawn]],
    results: Sequence[Table],
    physics: Sequence[Table],
    provenance: Mapping[str, Mapping[str, int]],
) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("carryover.report", "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters["inline"] = lambda png: f"data:image/png;base64,{b64encode(png).decode()}"
    return templates.get_template("report.html").render(
        index=index,
        papers=_papers(tables["claims"]),
        signs=_SIGNS,
        figures=figures,
        results=results,
        physics=physics,
        warnings=tables["warnings"].to_dict("records"),
        provenance=provenance,
    )


def _papers(claims: pd.DataFrame) -> dict[str, dict[str, list[Any]]]:
    """Rows of `claims.csv` by paper and statement, in the file's order."""
    papers: dict[str, dict[str, list[Any]]] = {}
    for row in claims.to_dict("records"):
        papers.setdefault(row["paper"], {}).setdefault(row["statement"], []).append(row)
    return papers
