"""Tables, figure floats and macros for a paper. They need booktabs and graphicx, and no more."""

import math
import re
from collections.abc import Iterator, Sequence

from carryover.analysis.files import Tables
from carryover.report.figure import Figure
from carryover.report.latex_text import breakable, ems, escape, unbreakable
from carryover.report.printed_tables import estimate
from carryover.report.style import Sizes
from carryover.report.table import Table, rounded

_LINES_PER_FLOAT = 42
_GAP = 8
"""Points between two columns."""
_POINTS_PER_INCH = 72.27
_MACROS = r"""% \result{study/task/method/metric} gives a mean with its interval,
% \resultmean{...} the mean alone, and \verdict{study/claim/task} a verdict.
\providecommand{\carryoverset}[2]{\expandafter\def\csname carryover/\detokenize{#1}\endcsname{#2}}
\providecommand{\carryoverget}[1]{\ifcsname carryover/\detokenize{#1}\endcsname
  \csname carryover/\detokenize{#1}\endcsname
  \else\PackageError{carryover}{There is no \detokenize{#1}}{See macros.tex.}\fi}
\providecommand{\result}{}\DeclareRobustCommand{\result}[1]{\carryoverget{result/#1}}
\providecommand{\resultmean}{}\DeclareRobustCommand{\resultmean}[1]{\carryoverget{mean/#1}}
\providecommand{\verdict}{}\DeclareRobustCommand{\verdict}[1]{\carryoverget{verdict/#1}}
"""


def key(*parts: str) -> str:
    """A name for a macro or a label, in which LaTeX's special characters become hyphens."""
    return re.sub(r"[^\w /.,:+=@*?()\[\]-]", "-", "/".join(parts), flags=re.ASCII)


def macros(study: str, tables: Tables) -> str:
    values = {}
    for row in tables["summary"].to_dict("records"):
        name = key(study, row["task"], row["method"], row["metric"])
        bound = "> " if row["censored"] > 0 else ""
        values[f"result/{name}"] = estimate(row)
        values[f"mean/{name}"] = bound + rounded(row["value"], row["low"], row["high"])[0]
    if "comparisons" in tables:
        for row in tables["comparisons"].to_dict("records"):
            name = key(study, row["task"], row["method"], f"{row['metric']}-vs-{row['baseline']}")
            values[f"result/{name}"] = estimate(row)
            values[f"mean/{name}"] = rounded(row["value"], row["low"], row["high"])[0]
    for row in tables["claims"].to_dict("records"):
        values[f"verdict/{key(study, row['claim'], row['task'])}"] = row["verdict"]
    lines = (f"\\carryoverset{{{name}}}{{{escape(text)}}}\n" for name, text in values.items())
    return _MACROS + "".join(lines)


def figure_floats(study: str, figure: Figure, sheets: dict[str, float], size: Sizes) -> str:
    floats = []
    for at, (stem, width) in enumerate(sheets.items()):
        kind = "figure*" if width > size.column + 0.01 else "figure"
        share = min(1, width / (size.text if kind == "figure*" else size.column))
        floats.append(
            f"\\begin{{{kind}}}[tp]\n\\centering\n"
            f"\\includegraphics[width={share:.3g}\\linewidth,height=0.85\\textheight,"
            f"keepaspectratio]{{{stem}.pdf}}\n"
            f"{_caption(figure.title, figure.caption, at)}\n"
            f"\\label{{fig:{key(study, stem)}}}\n\\end{{{kind}}}\n"
        )
    return "\n".join(floats)


def _caption(title: str, caption: str, part: int) -> str:
    text = f"{title}, continued." if part else f"{title}. {caption}"
    # A label cannot be hyphenated, so its line may need more stretch than a paragraph allows.
    return f"\\emergencystretch=6em\n\\caption{{{breakable(text)}}}"


def table_floats(study: str, table: Table, size: Sizes) -> str:
    """One float, or several for a long table. It spans both columns if it must."""
    font = size.font + 1
    columns = list(zip(table.header, *table.rows, strict=True))
    natural = [font * max(map(ems, column)) for column in columns]
    gaps = _GAP * (len(columns) - 1)
    fits_column = sum(natural) + gaps <= 0.97 * size.column * _POINTS_PER_INCH
    kind = "table" if fits_column or size.column == size.text else "table*"
    line = (size.column if fits_column else size.text) * _POINTS_PER_INCH
    least = [font * _least_width(cells, at >= table.labels) for at, cells in enumerate(columns)]
    widths = _shares(natural, least, 0.97 * line - gaps)
    wrapped = [width < full for width, full in zip(widths, natural, strict=True)]
    alignment = "".join(
        f"p{{{width / line:.3f}\\linewidth}}" if wraps else "l" if at < table.labels else "r"
        for at, (width, wraps) in enumerate(zip(widths, wrapped, strict=True))
    )

    def row_text(cells: Sequence[str]) -> str:
        texts = (
            f"\\ragged{'right' if at < table.labels else 'left'} {breakable(cell)}"
            if wrapped[at]
            else escape(cell)
            for at, cell in enumerate(cells)
        )
        return " & ".join(texts) + (" \\tabularnewline" if any(wrapped) else " \\\\")

    grouped = table.is_grouped
    floats = []
    for part, rows in enumerate(_split(table.rows, [width / font for width in widths], grouped)):
        body = []
        for at, row in enumerate(rows):
            repeats = at > 0 and row[0] == rows[at - 1][0]
            body += ["\\addlinespace"] * (grouped and at > 0 and not repeats)
            body.append(row_text(["", *row[1:]] if repeats else row))
        label = key(study, table.name, *([f"part-{part + 1}"] if part else []))
        lines = [
            f"\\begin{{{kind}}}[tp]",
            _caption(table.title, table.caption, part),
            f"\\label{{tab:{label}}}",
            f"\\smallskip\\centering\\small\\setlength{{\\tabcolsep}}{{{_GAP // 2}pt}}",
            f"\\begin{{tabular}}{{@{{}}{alignment}@{{}}}}",
            *("\\toprule", row_text(table.header), "\\midrule", *body, "\\bottomrule"),
            *("\\end{tabular}", f"\\end{{{kind}}}", ""),
        ]
        floats.append("\n".join(lines))
    return "\n".join(floats)


def _least_width(cells: Sequence[str], numeric: bool) -> float:
    """A short number stays on one line with its interval; a heading may break."""
    pieces = [piece for cell in cells for word in cell.split() for piece in unbreakable(word)]
    pieces += [cell for cell in cells[1:] if numeric and len(cell) <= 14]
    return max(map(ems, pieces), default=0.0)


def _shares(natural: list[float], least: list[float], room: float) -> list[float]:
    """Narrow the widest columns first, and none below its longest unbreakable piece."""
    cap = max(natural)
    while True:
        widths = [min(full, max(cap, low)) for full, low in zip(natural, least, strict=True)]
        if sum(widths) <= room or cap < 1:
            return widths
        cap *= 0.98


def _split(
    rows: Sequence[Sequence[str]], widths: list[float], grouped: bool
) -> Iterator[list[Sequence[str]]]:
    """Groups of rows that fit on a page. `widths` are in ems."""
    group: list[Sequence[str]] = []
    used = 0.0
    for row in rows:
        fill = max(ems(cell) / width for cell, width in zip(row, widths, strict=True) if cell)
        lines = 1 if fill <= 1.001 else math.ceil(1.15 * fill)
        if group and used + lines > _LINES_PER_FLOAT:
            yield group
            group, used = [], 0.0
        used += lines + 0.5 * bool(grouped and group and row[0] != group[-1][0])
        group.append(row)
    yield group
