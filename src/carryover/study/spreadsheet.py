"""A CSV file as people and spreadsheets save it."""

import csv
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import filter as matching
from pathlib import Path

from carryover.errors import InputError

MAX_BYTES = 100_000_000
MAX_TITLE_LINES = 50

_GROUPED = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+") for mark in ".,"}


@dataclass(frozen=True)
class Sheet:
    path: Path
    header: list[str]
    """The columns' names, as `column_name` gives them."""
    rows: list[list[str]]
    lines: list[int]
    """The line of each row in the file."""
    delimiter: str

    def error(self, row: int, message: str) -> InputError:
        return InputError(f"{self.path}: line {self.lines[row]}: {message}")

    def texts(self, name: str) -> list[str]:
        if self.header.count(name) > 1:
            raise InputError(f"{self.path} has two columns named {name!r}. Keep one")
        column = self.header.index(name)
        return [row[column].strip() for row in self.rows]

    def numbers(self, *names: str) -> list[list[float]]:
        """Each column as finite numbers. Together they tell which decimal mark the file uses."""
        columns = [self.texts(name) for name in names]
        self._refuse_ambiguous(columns)
        return [
            [self._number(row, name, text) for row, text in enumerate(column)]
            for name, column in zip(names, columns, strict=True)
        ]

    def _number(self, row: int, name: str, text: str) -> float:
        try:
            number = float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
        except ValueError:
            number = math.nan
        if not math.isfinite(number):
            found = f"is {text!r:.40}, not a plain finite number" if text else "is empty"
            raise self.error(row, f"{name} {found}. Correct it, or remove the row")
        return number

    def _refuse_ambiguous(self, columns: list[list[str]]) -> None:
        """1,234 may be above a thousand or below two, and so may 1.234 between semicolons."""
        marked = {
            mark: [
                (row, text) for cells in columns for row, text in enumerate(cells) if mark in text
            ]
            for mark in (".," if any("," in "".join(cells) for cells in columns) else ".")
        }
        remedy = "Save the numbers with one decimal mark, and without thousands separators"
        for mark, found in marked.items():
            is_usual = mark == "." and self.delimiter != ";"
            if found and not is_usual and all(_GROUPED[mark].fullmatch(text) for _, text in found):
                row, text = found[0]
                raise self.error(row, f"{text!r} may have decimals or thousands. {remedy}")
        if marked["."] and marked.get(","):
            row, text = min(marked.values(), key=len)[0]
            raise self.error(row, f"{text!r:.40}: the numbers mix points and commas. {remedy}")


def column_name(text: str) -> str:
    """In lower case, with an underscore for spaces."""
    return "_".join(text.lower().split())


def read_rows(path: Path, required: Sequence[str], max_rows: int = 1_000_000) -> Sheet:
    """The rows under the first line that has the `required` columns, which may be globs."""
    if not path.is_file():
        raise InputError(f"there is no file {path}")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_BYTES // 10**6} MB. Shorten it")
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
        start, delimiter, header = _header(path, lines, required)
        sheet = Sheet(path, header, [], [], delimiter)
        body = (f"{line}\n" for line in lines[start:])
        reader = csv.reader(body, delimiter=delimiter, skipinitialspace=True)
        for cells in (cells for cells in reader if "".join(cells).strip()):
            sheet.rows.append(cells + [""] * (len(header) - len(cells)))
            sheet.lines.append(start + reader.line_num)
            if "".join(cells[len(header) :]).strip():
                raise sheet.error(
                    -1,
                    f"this row has {len(cells)} cells, and the header {len(header)}. If its "
                    "numbers have decimal commas, separate the cells with semicolons",
                )
            if len(sheet.rows) > max_rows:
                raise InputError(f"{path} is past the limit of {max_rows:,} rows. Shorten it")
    except (UnicodeDecodeError, csv.Error) as error:
        raise InputError(f"{path} cannot be read ({error}). Save it as CSV in UTF-8") from None
    if not sheet.rows:
        raise InputError(f"{path} has a header and no rows")
    return sheet


def _header(path: Path, lines: list[str], required: Sequence[str]) -> tuple[int, str, list[str]]:
    """Its line, the delimiter that splits it, and its names."""
    missing = list(required)
    for number, line in enumerate(lines[:MAX_TITLE_LINES], start=1):
        for delimiter in ",;\t":
            # NumPy's `savetxt` puts a # before the header.
            cells = csv.reader([line.lstrip("# ")], delimiter=delimiter, skipinitialspace=True)
            names = [column_name(cell) for cell in next(cells, [])]
            absent = [pattern for pattern in required if not matching(names, pattern)]
            if not absent:
                while not names[-1]:
                    names.pop()
                return number, delimiter, names
            missing = min(missing, absent, key=len)
    raise InputError(
        f"{path} has no column {' or '.join(missing)}. It needs a header with "
        f"{', '.join(required)}, separated by commas, semicolons or tabs"
    )
