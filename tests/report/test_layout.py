from itertools import combinations
from typing import get_args

import matplotlib
import pytest

from carryover.report.figure import Panel
from carryover.report.layout import sheets, wrap
from carryover.report.style import rc_params, sizes
from carryover.study.study import Venue

LONG = [f"{'W' * 20}_method_{'with_a_long_name'}_{n:03}" for n in range(12)]


@pytest.mark.parametrize(
    ("venue", "names", "rows", "count"),
    [
        ("icml", LONG, False, 1),
        ("icml", LONG, True, 2),
        ("neurips", LONG, False, 3),
        ("jmlr", ["a", "$b$"], False, 4),
    ],
)
def test_no_text_is_cut_off_and_the_legend_covers_nothing(venue, names, rows, count):
    def draw(axes):
        for at, name in enumerate(names):
            axes.plot([0, 1e6], [at, at if rows else -12345 * at], label=name)

    y_label = "" if rows else "mean regret of an episode on a test task"
    panels = [Panel(LONG[0], "target steps", y_label, draw, rows=names * rows)] * count
    size = sizes(venue)
    with matplotlib.rc_context(rc_params(size)):
        (sheet,) = sheets(panels, size)
        sheet.canvas.draw()
        boxes = [artist.get_tightbbox() for artist in (*sheet.axes, *sheet.legends)]
    assert len(boxes) == count + 1
    page = sheet.bbox.padded(1)
    assert all(page.contains(*box.min) and page.contains(*box.max) for box in boxes)
    assert not any(first.overlaps(second) for first, second in combinations(boxes, 2))
    assert sheet.get_figwidth() == pytest.approx(size.text if count > 1 else size.column)


@pytest.mark.parametrize("lowest", [-12, -9, -6, -5, -2])
@pytest.mark.parametrize("decades", [0.5, 1.2, 2, 4, 6, 9])
def test_the_labels_of_a_log_axis_stand_apart(lowest, decades):
    def draw(axes):
        axes.plot([1.1 * 10.0**lowest, 1.1 * 10.0 ** (lowest + decades)], [0, 1000])

    panels, size = [Panel("a", "x", "y", draw, log_x=True)] * 3, sizes("icml")
    with matplotlib.rc_context(rc_params(size)):
        (figure,) = sheets(panels, size)
        figure.canvas.draw()
        axes = figure.axes[0]
        low, high = axes.get_xlim()
        shown = [text for text in axes.get_xticklabels() if low <= text.get_position()[0] <= high]
        boxes = [text.get_window_extent().padded(0.02 * figure.dpi) for text in shown]
    assert len(boxes) >= 2
    assert not any(first.overlaps(second) for first, second in combinations(boxes, 2))


def test_every_venue_has_its_own_widths():
    widths = {venue: (sizes(venue).column, sizes(venue).text) for venue in get_args(Venue)}
    assert widths["icml"] == (3.25, 6.75)
    assert widths["aaai"][0] < widths["aaai"][1]
    assert widths["neurips"] == (5.5, 5.5)


def test_wrapping_loses_no_character():
    wrapped = wrap("atl@sigma=0.5@ppo.learning_rate=1e-05", 8, 0.8)
    assert wrapped.count("\n") > 1 and "\n@ppo" in wrapped
    assert wrapped.replace("\n", "") == "atl@sigma=0.5@ppo.learning_rate=1e-05"


@pytest.mark.parametrize(
    ("ends", "texts"),
    [
        ([0, 1e6], ["0", "250k", "500k", "750k", "1M"]),
        ([-2500, 2500], ["−2000", "0", "2000"]),
        ([-0.35, 0.1], ["−0.3", "−0.2", "−0.1", "0", "0.1"]),
        ([0, 2e-5], ["0", "5e−6", "1e−5", "1.5e−5", "2e−5"]),
    ],
)
def test_ticks_are_short_and_exact(ends, texts):
    (sheet,) = sheets([Panel("", "x", "y", lambda axes: axes.plot(ends))], sizes("icml"))
    assert [text.get_text() for text in sheet.axes[0].get_yticklabels()] == texts


def test_many_panels_continue_on_sheets_that_fit_a_page():
    panels = [Panel(f"task {n}", "x", "y", lambda axes: axes.plot([0, 1])) for n in range(11)]
    with matplotlib.rc_context(rc_params(sizes("icml"))):
        made = list(sheets(panels, sizes("icml")))
    assert [len(sheet.axes) for sheet in made] == [9, 2]
    assert made[0].get_figheight() < 7.5


def test_close_ticks_keep_the_digits_that_tell_them_apart():
    panel = Panel("", "x", "y", lambda axes: axes.plot([997.0001, 997.0005]))
    (sheet,) = sheets([panel], sizes("icml"))
    texts = [text.get_text() for text in sheet.axes[0].get_yticklabels()]
    assert texts == [f"997.000{digit}" for digit in range(1, 6)]
