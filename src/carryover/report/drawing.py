"""A figure's files: PDF, PNG, CSV and a LaTeX float, and its panels as pictures for the page."""

import io
import json
from base64 import b64encode
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import matplotlib.style
import numpy as np
import seaborn
from matplotlib.transforms import Bbox
from PIL import Image

from carryover.analysis.files import PICTURES, write_table
from carryover.report.figure import Figure
from carryover.report.latex_text import caption, labels
from carryover.report.layout import DPI, pin_labels, sheets
from carryover.report.style import Sizes, rc_params, sizes
from carryover.study.index import Index


def write_figures(figures: Iterable[Figure], index: Index, out: Path) -> None:
    size, folder = sizes(index.study.venue), out / "figures"
    folder.mkdir()
    # A user's matplotlibrc must not change the bytes.
    with matplotlib.style.context([seaborn.axes_style("ticks"), rc_params(size)], after_reset=True):
        pictures = [_write(f, index.name, size, folder) for f in figures if f.panels]
    (out / PICTURES).write_bytes(json.dumps(pictures).encode())


def _write(figure: Figure, study: str, size: Sizes, folder: Path) -> dict[str, Any]:
    """Give the panels and the legend's lines one by one, so that they can flow to fit a phone."""
    floats, panels, legend = [], [], {}
    for part, sheet in enumerate(sheets(figure.panels, size)):
        stem = f"{figure.name}-part-{part + 1}" if part else figure.name
        boxes = [axes.get_tightbbox(bbox_extra_artists=[]) for axes in sheet.axes]
        pin_labels(sheet)
        canvas: Any = sheet.canvas
        canvas.draw()
        image = _with_palette(Image.fromarray(np.asarray(canvas.buffer_rgba())))
        image.save(folder / f"{stem}.png", dpi=(DPI, DPI))
        panels += [
            _cut(image, box, a.get_label()) for box, a in zip(boxes, sheet.axes, strict=True)
        ]
        for shown in sheet.legends:
            for line, text in zip(shown.get_lines(), shown.get_texts(), strict=True):
                legend[text.get_label()] = _cut(image, line.get_window_extent(), text.get_label())
        undated = dict.fromkeys(("CreationDate", "Creator", "Producer"))
        sheet.savefig(folder / f"{stem}.pdf", metadata=undated)
        is_wide = sheet.get_figwidth() > size.column
        kind, room = ("figure*", size.text) if is_wide else ("figure", size.column)
        floats.append(
            f"\\begin{{{kind}}}[tp]\n\\centering\n"
            f"\\includegraphics[width={sheet.get_figwidth() / room:.3g}\\linewidth,"
            f"height=0.85\\textheight,keepaspectratio]{{{stem}.pdf}}\n"
            f"{caption(figure.title, figure.caption, part)}\n"
            f"{labels('fig', study, stem)}\n\\end{{{kind}}}\n"
        )
    (folder / f"{figure.name}.tex").write_bytes("\n".join(floats).encode())
    write_table(figure.data, folder / f"{figure.name}.csv")
    texts = {"name": figure.name, "title": figure.title, "caption": figure.caption}
    return texts | {"panels": panels, "legend": list(legend.values())}


def _with_palette(image: Image.Image) -> Image.Image:
    """A palette makes a PNG a third of the size. The PDF has the exact colours."""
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
