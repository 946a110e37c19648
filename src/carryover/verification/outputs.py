"""Whether the LaTeX, the figures and the report beside a study's tables are those of the tables."""

import re
import tempfile
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path

from carryover.analysis.files import Tables
from carryover.analysis.names import unmarked
from carryover.store.folder import checksum
from carryover.workflow.jobs.latex import write_printed
from carryover.workflow.jobs.page import PAGE, page_text
from carryover.workflow.ownership import WRITTEN, Written
from carryover.workflow.plan import Plan

_NOT_FROM_TABLES = re.compile(
    rb'<div class="figures">.*?<!-- end of figures -->|<h2 id="provenance">.*?(?=</main>)',
    re.DOTALL,
)
"""Pixels depend on the fonts' versions, and only the runs know what made them."""


def edited_files(plan: Plan, with_tables: bool) -> Iterator[str]:
    """Yields a problem for each result file whose checksum is not that in written.json."""
    listed = dict(Written.read(plan.results).files)
    tables = {name for name in listed if re.fullmatch(r"tables/\w[^/]*", name)}
    for name in sorted({*_present(plan), *(tables if with_tables else ())} & listed.keys()):
        if (found := checksum(plan.results / name)) != listed[name]:
            fault = "was edited, or is from an earlier run" if found else "is missing"
            yield f"{name} {fault}: {WRITTEN} has another checksum for it"


def unlisted_files(plan: Plan) -> list[str]:
    return sorted(set(_present(plan)) - dict(Written.read(plan.results).files).keys())


def underived_files(plan: Plan, tables: Tables) -> Iterator[str]:
    """Yields a problem for each LaTeX or report file that differs when it is written again."""
    expected = {}
    if (plan.results / "latex").is_dir():
        with tempfile.TemporaryDirectory() as folder:
            write_printed(plan.index, unmarked(tables), Path(folder))
            expected = {f"latex/{path.name}": path.read_bytes() for path in Path(folder).iterdir()}
    if (plan.results / PAGE).is_file():
        expected[PAGE] = page_text(plan.index, unmarked(tables), [], None).encode()
    for name in sorted(expected.keys() & _present(plan)):
        texts = (plan.results / name).read_bytes(), expected[name]
        lines = zip_longest(*(_NOT_FROM_TABLES.sub(b"", text).splitlines() for text in texts))
        if differing := [found or b"" for found, wanted in lines if found != wanted]:
            line = differing[0].decode(errors="replace")
            yield (
                f"{name} does not follow from the study and its tables, at {line!r:.200}. It was "
                "edited, or written for another state of the study or by another release"
            )


def _present(plan: Plan) -> list[str]:
    paths = (path for each in ("latex/*", "figures/*", PAGE) for path in plan.results.glob(each))
    return [path.relative_to(plan.results).as_posix() for path in paths if path.is_file()]
