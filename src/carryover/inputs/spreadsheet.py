"""A CSV file as people and spreadsheets save it."""

import csv
import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from fnmatch import filter as matching
from pathlib import Path

from carryover.errors import InputError

MAX_BYTES = 100_000_000
MAX_TITLE_LINES = 50

_SPACES = r"\s'’"
_GROUPED = {
    mark: re.compile(rf"[-+−]?[1-9]\d{{0,2}}([{mark}]\d{{3}})+([{decimal}]\d*)?")
    for mark, decimal in ((".", ","), (",", "."), (_SPACES, ".,"))
}
"""A number whose thousands are separated by a mark."""
_WITH_UNIT = re.compile(r"(.+?)\s*[(\[](\D[^()\[\]]*|1/s)[)\]]\s*")
_TOTAL = re.compile(r"(grand )?(totals?|sum|mean|average|avg)\W*", re.IGNORECASE)
_MISSING = re.compile(r"#.+|n/?a|null", re.IGNORECASE)


@dataclass(frozen=True)
class CsvFile:
    path: Path
    header: list[str]
    """The columns' names, as `column_name` gives them."""
    units: list[str]
    """For each column, what the file says in brackets after its name, or in a row under it."""
    rows: list[list[str]]
    lines: list[int]
    """The line of each row in the file."""
    places: list[int]
    """The place of each row among the file's rows. It jumps where a sample has left some out."""
    delimiter: str

    def error(self, row: int, message: str) -> InputError:
        return InputError(f"{self.path}: line {self.lines[row]}: {message}")

    def only(self, rows: Sequence[int]) -> "CsvFile":
        lines, places = ([numbers[r] for r in rows] for numbers in (self.lines, self.places))
        return replace(self, rows=[self.rows[r] for r in rows], lines=lines, places=places)

    def texts(self, name: str) -> list[str]:
        if self.header.count(name) > 1:
            raise InputError(f"{self.path} has two columns named {name!r}. Keep one")
        column = self.header.index(name)
        return [row[column].strip() for row in self.rows]

    def require_unit(self, name: str, pattern: str, wanted: str) -> None:
        """Refuse a column whose unit is given, and does not match `pattern`."""
        unit = self.units[self.header.index(name)]
        if not re.fullmatch(rf"{pattern}|[-–—#]?|units?", unit, re.IGNORECASE):
            raise InputError(
                f"{self.path}: the unit of {name} is {unit!r:.40}. Convert the column to {wanted}, "
                "and correct or remove its unit"
            )

    def numbers(self, *names: str, are_counts: bool = False) -> list[list[float]]:
        """Each column as finite numbers. Together they tell which decimal mark the file uses."""
        columns = self._without_thousands([self.texts(name) for name in names], are_counts)
        return [
            [self._number(row, name, text) for row, text in enumerate(column)]
            for name, column in zip(names, columns, strict=True)
        ]

    def _number(self, row: int, name: str, text: str) -> float:
        if (number := _parsed(text)) is None or not math.isfinite(number):
            found = f"is {text!r:.40}, not a plain finite number" if text else "is empty"
            raise self.error(row, f"{name} {found}. Correct it, or remove the row")
        return number

    def _without_thousands(self, columns: list[list[str]], are_counts: bool) -> list[list[str]]:
        """Removes thousands separators, and refuses numbers such as 1,234 that could mean either.

        It is the first beside a number such as 1,234.5 or 1,234,567, and in a count, unless the
        mark may be that of a format with three decimals.
        """
        remedy = "Save the numbers with one decimal mark, and without thousands separators"
        for mark, other in (".,", ",."):
            found = _cells_with(mark, columns)
            if found and all(_GROUPED[mark].fullmatch(text) for _, text in found):
                is_whole = are_counts and (mark == self.delimiter or len(found) < len(self.rows))
                if is_whole or any(other in text or text.count(mark) > 1 for _, text in found):
                    columns = [[text.replace(mark, "") for text in cells] for cells in columns]
                elif mark == "," or self.delimiter == ";":
                    row, text = found[0]
                    raise self.error(row, f"{text!r} may have decimals or thousands. {remedy}")
        if (commas := _cells_with(",", columns)) and (points := _cells_with(".", columns)):
            row, text = min(points, commas, key=len)[0]
            raise self.error(row, f"{text!r:.40}: the numbers mix points and commas. {remedy}")
        return columns


def _cells_with(mark: str, columns: list[list[str]]) -> list[tuple[int, str]]:
    return [(row, text) for cells in columns for row, text in enumerate(cells) if mark in text]


def _parsed(text: str) -> float | None:
    try:
        return float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        joined = re.sub(f"[{_SPACES}]", "", text)
        return _parsed(joined) if joined != text and _GROUPED[_SPACES].fullmatch(text) else None


def column_name(text: str) -> str:
    """Returns a column's title in lower case, with underscores for spaces."""
    return "_".join(text.lower().split())


def read_rows(
    path: Path,
    required: Sequence[str],
    max_rows: int = 1_000_000,
    *,
    sample: Callable[[int], Iterable[int]] = range,
    max_bytes: int = MAX_BYTES,
) -> CsvFile:
    """Reads a CSV file. Its header is the first line with the `required` columns, or globs.

    `sample(count)` gives the indices of the rows to keep. Blank lines do not count as rows.
    """
    if not path.is_file():
        raise InputError(f"there is no file {path}")
    if path.stat().st_size > max_bytes:
        raise InputError(f"{path} is larger than the limit of {max_bytes // 10**6} MB. Shorten it")
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
        start, sheet = _header(path, lines, required)
        ends = [start, *(start + end for end, _ in _filled_rows(lines[start:], sheet.delimiter))]
        width, has_units = len(sheet.header), False
        for place in sample(len(ends) - 1):
            _, cells = next(_filled_rows(lines[ends[place] : ends[place + 1]], sheet.delimiter))
            row = cells + [""] * (width - len(cells))
            if not (sheet.rows or has_units) and (has_units := _are_units(row)):
                for column, unit in enumerate(row[:width]):
                    sheet.units[column] = unit.strip(" ()[]") or sheet.units[column]
                continue
            sheet.rows.append(row)
            sheet.lines.append(ends[place + 1])
            sheet.places.append(place)
            if "".join(cells[width:]).strip():
                raise sheet.error(
                    -1,
                    f"this row has {len(cells)} cells, and the header {width}. If its "
                    "numbers have commas in them, separate the cells with semicolons",
                )
            if len(sheet.rows) > max_rows:
                raise InputError(f"{path} is past the limit of {max_rows:,} rows. Shorten it")
    except (UnicodeDecodeError, csv.Error) as error:
        raise InputError(f"{path} cannot be read ({error}). Save it as CSV in UTF-8") from None
    while sheet.rows and _ends_with_totals(sheet.rows):
        del sheet.rows[-1], sheet.lines[-1], sheet.places[-1]
    if not sheet.rows:
        raise InputError(f"{path} has a header and no rows")
    return sheet


def _filled_rows(lines: list[str], delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """The last line and the cells of each row that is not blank. A quoted cell may span lines."""
    reader = csv.reader((f"{line}\n" for line in lines), delimiter=delimiter, skipinitialspace=True)
    return ((reader.line_num, cells) for cells in reader if any(map(str.strip, cells)))


def _are_units(row: list[str]) -> bool:
    return all(_parsed(cell) is None and not _MISSING.fullmatch(cell.strip()) for cell in row)


def _ends_with_totals(rows: list[list[str]]) -> bool:
    """The last row begins with a word such as Total, which is no label of other rows."""
    column, text = next((at, cell) for at, cell in enumerate(rows[-1]) if cell.strip())
    return bool(_TOTAL.fullmatch(text)) and all(row[column] != text for row in rows[:-1])


def _header(path: Path, lines: list[str], required: Sequence[str]) -> tuple[int, CsvFile]:
    """Finds the header, and returns its line number and a sheet with no rows yet."""
    missing = list(required)
    for number, line in enumerate(lines[:MAX_TITLE_LINES], start=1):
        for delimiter in ",;\t":
            # NumPy's `savetxt` puts a # before the header.
            cells = csv.reader([line.lstrip("# ")], delimiter=delimiter, skipinitialspace=True)
            titles = [_name_and_unit(cell) for cell in next(cells, [])]
            names = [name for name, _ in titles]
            absent = [pattern for pattern in required if not matching(names, pattern)]
            if not absent:
                while not names[-1]:
                    names.pop()
                units = [unit for _, unit in titles]
                return number, CsvFile(path, names, units, [], [], [], delimiter)
            missing = min(missing, absent, key=len)
    raise InputError(
        f"{path} has no column {' or '.join(missing)}. It needs a header with "
        f"{', '.join(required)}, separated by commas, semicolons or tabs"
    )


def _name_and_unit(title: str) -> tuple[str, str]:
    found = _WITH_UNIT.fullmatch(title) if len(title) < 200 else None
    return (column_name(found[1]), found[2].strip()) if found else (column_name(title), "")
