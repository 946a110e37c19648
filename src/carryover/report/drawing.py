"""A figure's files: PDF, PNG, CSV and a LaTeX float, and its panels as pictures for the page."""

import io
import json
from base64 import b64encode
from collections.abc import Iterable
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from typing import Any

import matplotlib.style
import numpy as np
import pandas as pd
import seaborn
from matplotlib.figure import Figure as Canvas
from matplotlib.transforms import Bbox
from PIL import Image

from carryover.analysis.files import ALL_TASKS, PICTURES, write_table
from carryover.analysis.names import FITTED, Names
from carryover.report.figure import BAND, MARGIN, MEAN_LINE, SEED_LINES, TIE_BAND, Figure, Panel
from carryover.report.latex_text import caption, labels
from carryover.report.layout import DPI, pin_labels, sheets
from carryover.report.style import methods_in_order, rc_params, sizes, user_params
from carryover.report.table import count_of_seeds
from carryover.study.index import Index
from carryover.study.study import Venue

_NOTES = {
    TIE_BAND: "A bar wholly inside its grey band is no practical difference.",
    MARGIN: "A black tick is the lead that the claim needs.",
}


def venue_style(venue: Venue, for_user: bool = False) -> AbstractContextManager[None]:
    """Returns a context with the venue's style, which ignores the user's matplotlibrc."""
    size = sizes(venue)
    styles = [seaborn.axes_style("ticks"), rc_params(size), user_params(size) if for_user else {}]
    return matplotlib.style.context(styles, after_reset=True)


def write_figures(figures: Iterable[Figure], index: Index, names: Names, out: Path) -> None:
    (out / "figures").mkdir()
    with venue_style(index.study.venue):
        pictures = []
        for figure in (figure for figure in figures if figure.panels):
            shown_as = names.on(set(figure.data.get("task", [ALL_TASKS])))
            pictures.append(_write(_named(figure, shown_as), index, shown_as, out / "figures"))
    (out / PICTURES).write_bytes(json.dumps(pictures).encode())


def write_sheet(sheet: Canvas, figure: Figure, index: Index, out: Path) -> None:
    """Write what a user's function drew, with the name and the words of `figure`."""
    (folder := out / "figures").mkdir()
    sheet.savefig(png := folder / f"{figure.name}.png", dpi=DPI, metadata={"Software": None})
    (folder / f"{figure.name}.tex").write_bytes(_float(sheet, figure, 0, index, folder).encode())
    with Image.open(png) as image:
        whole = _cut(image, Bbox.from_bounds(0, 0, *image.size), figure.title)
    (out / PICTURES).write_bytes(json.dumps([_picture(figure, [whole], [])]).encode())


def _named(figure: Figure, names: Names) -> Figure:
    data, tasks = names.marked(figure.data), names.study.tasks()
    mixed = "with scores from a fitted simulator" if FITTED in data else ""
    seeds = _seeds(figure.data)

    def named(panel: Panel) -> Panel:
        task = panel.title if panel.title in tasks else None
        title = names.task(task) if task else f"{panel.title} {mixed}".strip()
        name = names.on([task] if task else tasks).method
        rows = [name(row) + _own_seeds(seeds, row, task) for row in panel.rows]
        return replace(panel, title=title, rows=rows)

    caption = f"{figure.caption} {names.note(figure.data)}".strip()
    return replace(figure, panels=[*map(named, figure.panels)], caption=caption, data=data)


def _seeds(data: pd.DataFrame) -> pd.DataFrame:
    """The number of `seeds` behind each `task` and `method` of a figure's data, if it says."""
    keys = ["task", "method"]
    data = data.rename(columns={"family": "task"})
    if "seed" in data:
        data = data.groupby(keys, as_index=False).agg(seeds=("seed", "nunique"))
    return data.reindex(columns=[*keys, "seeds"]).dropna(subset="seeds")


def _own_seeds(seeds: pd.DataFrame, method: str, task: str | None = None) -> str:
    """What follows a method's name in a figure whose methods differ in their numbers of seeds."""
    own = seeds[(seeds["method"] == method) & (seeds["task"] == task if task else True)]
    return f", {count_of_seeds(own['seeds'])}" if len(own) and seeds["seeds"].nunique() > 1 else ""


def _explained(figure: Figure, made: list[Canvas]) -> Figure:
    """Ends the caption with what the lines and bands are, and how many seeds are behind them."""
    panels = [{mark.get_gid() for mark in axes.get_children()} for s in made for axes in s.axes]
    notes = [note for mark, note in _NOTES.items() if any(mark in marks for marks in panels)]
    panels = [marks for marks in panels if MEAN_LINE in marks]
    seeds = _seeds(figure.data)["seeds"]
    if panels and seeds.max() > 1:
        notes.append(f"Thick lines are means over {count_of_seeds(seeds)}.")
    elif len(seeds):
        notes.append(f"Each estimate is from {count_of_seeds(seeds)}.")
    meanings = {SEED_LINES: ("Thin lines", "single seeds"), BAND: ("Bands", "95% t intervals")}
    for mark, (name, meaning) in meanings.items():
        if drawn := sum(mark in marks for marks in panels):
            notes.append(f"{name}{', where drawn,' if drawn < len(panels) else ''} are {meaning}.")
    return replace(figure, caption=" ".join([figure.caption, *notes]))


def _write(figure: Figure, index: Index, names: Names, folder: Path) -> dict[str, Any]:
    """Writes a figure's files, and returns its panels and legend as pictures for the page."""
    floats, panels, legend = [], [], {}
    seeds, methods = _seeds(figure.data), figure.methods or methods_in_order(names.study)
    shown_as = {label: names.method(label) + _own_seeds(seeds, label) for label in methods}
    made = list(sheets(figure.panels, sizes(index.study.venue), shown_as, figure.columns))
    figure = _explained(figure, made)
    for part, sheet in enumerate(made):
        boxes = [axes.get_tightbbox(bbox_extra_artists=[]) for axes in sheet.axes]
        pin_labels(sheet)
        canvas: Any = sheet.canvas
        canvas.draw()
        image = _with_palette(Image.fromarray(np.asarray(canvas.buffer_rgba())))
        image.save(folder / f"{_stem(figure, part)}.png", dpi=(DPI, DPI))
        panels += [
            _cut(image, box, a.get_label()) for box, a in zip(boxes, sheet.axes, strict=True)
        ]
        for shown in sheet.legends:
            for line, text in zip(shown.get_lines(), shown.get_texts(), strict=True):
                legend[text.get_label()] = _cut(image, line.get_window_extent(), text.get_label())
        floats.append(_float(sheet, figure, part, index, folder))
    (folder / f"{figure.name}.tex").write_bytes("\n".join(floats).encode())
    write_table(figure.data, folder / f"{figure.name}.csv")
    return _picture(figure, panels, list(legend.values()))


def _stem(figure: Figure, part: int) -> str:
    return f"{figure.name}-part-{part + 1}" if part else figure.name


def _float(sheet: Canvas, figure: Figure, part: int, index: Index, folder: Path) -> str:
    """Saves the PDF, and returns the LaTeX float that shows it."""
    stem, size = _stem(figure, part), sizes(index.study.venue)
    undated = dict.fromkeys(("CreationDate", "Creator", "Producer"))
    sheet.savefig(folder / f"{stem}.pdf", metadata=undated)
    is_wide = sheet.get_figwidth() > size.column
    kind, room = ("figure*", size.text) if is_wide else ("figure", size.column)
    return (
        f"\\begin{{{kind}}}[tbp]\n\\centering\n"
        f"\\includegraphics[width={min(1, sheet.get_figwidth() / room):.3g}\\linewidth,"
        f"height=0.85\\textheight,keepaspectratio]{{{stem}.pdf}}\n"
        f"{caption(figure.title, figure.caption, part)}\n"
        f"{labels('fig', index.name, stem)}\n\\end{{{kind}}}\n"
    )


def _picture(figure: Figure, panels: list[Any], legend: list[Any]) -> dict[str, Any]:
    texts = {"name": figure.name, "title": figure.title, "caption": figure.caption}
    return texts | {"panels": panels, "legend": legend}


def _with_palette(image: Image.Image) -> Image.Image:
    """Returns the image in 256 colours, which makes its PNG a third of the size."""
    sample = image.resize((image.width // 5, image.height // 5), Image.Resampling.NEAREST)
    colours = sample.convert("RGB").quantize(256)
    image = image.convert("RGB").quantize(palette=colours, dither=Image.Dither.NONE)
    # Pillow looks colours up with six bits, which can turn the background light grey.
    palette, background = image.getpalette() or [], 3 * np.asarray(image)[0, 0].item()
    palette[background : background + 3] = [255] * 3
    image.putpalette(palette)
    return image


def _cut(image: Image.Image, pixels: Bbox | None, label: object) -> dict[str, Any]:
    assert pixels
    left, low, right, high = np.round(pixels.padded(0.03 * DPI).extents).clip(0, image.size * 2)
    piece, png = image.crop((left, image.height - high, right, image.height - low)), io.BytesIO()
    piece.save(png, "png")
    return {"label": label, "inches": piece.width / DPI, "png": b64encode(png.getvalue()).decode()}
