"""Tables as CSV files. Labels such as `NA` and `007` come back as they were written."""

import re
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

Tables = Mapping[str, pd.DataFrame]
"""Tables by the stem of their file's name."""

ALL_TASKS = "*"
"""The task of a row that is about all tasks together."""
PROVENANCE = "_provenance.json"
"""It may name a commit, so it goes to the report and not into the published tables."""
SECONDS = "_seconds.json"
"""The runs' times, which the appendix alone quotes."""
PICTURES = "_pictures.json"
"""What a group of figures hands to the page."""

_TEXT_COLUMNS = (
    *("task", "family", "test_family", "method", "baseline", "key", "source_key", "path"),
    *("part", "sweep", "label", "setting", "evidence", "warning", "text", "runner_up"),
    *("digest", "numerics_probe", "reason", "claim", "statement", "sentence", "lead_text"),
    "robot_of",
)
# A spreadsheet would run such a cell as a formula, unless an apostrophe comes first.
_FORMULA = re.compile(r"^(?='*[=@+\-\t\r])(?![+-][\d.]+(e[+-]?\d+)?$)")
_DISARMED = re.compile(r"^'(?='*[=@+\-\t\r])")


def write_table(table: pd.DataFrame, path: Path) -> None:
    _replace(table, _FORMULA, "'").to_csv(path, index=False, lineterminator="\n", encoding="utf-8")


def read_table(path: Path) -> pd.DataFrame:
    table = pd.read_csv(
        path,
        dtype=dict.fromkeys(_TEXT_COLUMNS, str),
        keep_default_na=False,
        na_values=[""],
    )
    return _replace(table, _DISARMED, "")


def _replace(table: pd.DataFrame, pattern: re.Pattern[str], text: str) -> pd.DataFrame:
    table = table.rename(columns=lambda name: pattern.sub(text, name))
    for name, column in table.items():
        if not pd.api.types.is_numeric_dtype(column):
            cells = (cell for cell in column.unique() if isinstance(cell, str))
            if changes := {cell: pattern.sub(text, cell) for cell in cells if pattern.match(cell)}:
                table[name] = column.replace(changes)
    return table


def read_tables(folder: Path) -> Tables:
    return {path.stem: read_table(path) for path in sorted(folder.glob("*.csv"))}
