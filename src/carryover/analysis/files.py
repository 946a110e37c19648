"""Tables as CSV files. Labels such as `NA` and `007` come back as they were written."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

Tables = Mapping[str, pd.DataFrame]
"""Tables by the stem of their file's name."""

_TEXT_COLUMNS = (
    *("task", "family", "test_family", "method", "baseline", "key", "source_key", "path"),
    *("part", "sweep", "label", "setting", "evidence", "warning", "text"),
)


def write_table(table: pd.DataFrame, path: Path) -> None:
    table.to_csv(path, index=False, lineterminator="\n", encoding="utf-8")


def read_table(path: Path) -> pd.DataFrame:
    return pd.read_csv(
        path,
        dtype=dict.fromkeys(_TEXT_COLUMNS, str),
        keep_default_na=False,
        na_values=[""],
        float_precision="round_trip",
    )


def read_tables(folder: Path) -> Tables:
    return {path.stem: read_table(path) for path in sorted(folder.glob("*.csv"))}
