"""Colours, order, the seeds' lines, and which methods share a figure."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure

from carryover.errors import InputError
from carryover.report.figure import SEED_LINES
from carryover.report.panels import curves, in_sets
from carryover.report.style import Looks
from carryover.staleness.revisions import expand
from carryover.study.load import load_study
from carryover.study.style import COLOURS


@pytest.fixture
def study(tmp_path):
    def load(labels, more=""):
        methods = "".join(f"    {label}: {{kind: scratch}}\n" for label in labels)
        text = f"seeds: 1\ntransfer:\n  tasks: [fat-cheetah]\n  methods:\n{methods}{more}"
        (tmp_path / "study.yaml").write_text(text)
        return load_study(tmp_path / "study.yaml")[0]

    return load


def colours(study):
    return {label: Looks.of(study)[label]["color"] for label in study.methods()}


def test_no_added_method_changes_or_shares_a_colour(study):
    labels = [*(f"m{number}" for number in range(20)), "scratch", "atl", "darc", "warm-start"]
    labels = list(np.random.default_rng(0).permutation(labels))
    every = colours(study(labels))
    assert len(set(every.values())) == len(labels)
    for count in range(1, len(labels), 3):
        assert colours(study(labels[:count])).items() <= every.items()


def test_a_built_in_method_put_first_changes_no_colour(study):
    ours = colours(study(["ours", "theirs"]))
    assert ours.items() <= colours(study(["residual", "scratch", "ours", "theirs"])).items()
    assert all(
        np.linalg.norm(np.subtract(to_rgb(a), to_rgb(b))) > 0.1 for a, b in combinations(COLOURS, 2)
    )


def test_a_style_sets_colours_and_reaches_no_run(study):
    plain = study(["a", "b"])
    taken = colours(plain)["b"]
    styled = study(["a", "b"], f'style: {{colors: {{a: "{taken}"}}, order: b, seed_lines: false}}')
    assert colours(styled)["a"] == taken != colours(styled)["b"]
    assert colours(study(["a"], "style: {colors: {a: red}}")) == {"a": "#FF0000"}
    assert [run.key for run in expand(styled)] == [run.key for run in expand(plain)]


@pytest.mark.parametrize(
    ("style", "message"),
    [
        ("{colors: {ours: rde}}", "style.colors.ours: 'rde' is not a colour"),
        ("\n  colors:\n    ours: #aa0000", "the colour is missing.*in quotes"),
        ("{colors: {our: red}}", "style.colors: unknown method 'our'"),
        ("{order: [our]}", "style.order: unknown method 'our'"),
        ("{colours: {ours: red}}", "unknown key 'colours'.*colors"),
        ("{seed_lines: 3}", "style.seed_lines: must be"),
        ("dark", "style: must be keys and values"),
    ],
)
def test_a_bad_style_is_refused_with_its_line(study, style, message):
    with pytest.raises(InputError, match=rf"line \d: .*{message}"):
        study(["ours"], f"style: {style}")


@pytest.mark.parametrize(
    ("methods", "seeds", "asked", "has_lines"),
    [
        (2, 10, None, True),
        (1, 20, None, False),
        (7, 5, None, False),
        (2, 3, False, False),
        (2, 40, True, True),
    ],
)
def test_seeds_have_lines_where_they_are_few_or_asked_for(methods, seeds, asked, has_lines):
    labels = [f"m{number}" for number in range(methods)]
    index = pd.MultiIndex.from_product(
        [labels, range(seeds), [0, 1]], names=["method", "seed", "x"]
    )
    runs, axes = index.to_frame(index=False).assign(y=range(len(index))), Figure().add_subplot()
    curves(runs, "x", "y", Looks({m: {"color": "k"} for m in labels}, asked), axes)
    drawn = [one for one in axes.collections if one.get_gid() == SEED_LINES]
    assert sum(len(one.get_segments()) for one in drawn) == (methods * seeds if has_lines else 0)


def test_a_method_shares_a_figure_with_the_baselines_and_its_rivals(study):
    more = "    warm-start:\nclaims: {first: {method: a, beats: [f, e]}}"
    split, sets = study([*"abcdef", "scratch"], more), []

    def declare(study, tables, looks):
        sets.append(set(tables["scores"]["method"]))
        return ()

    tables = {"scores": pd.DataFrame({"method": split.methods()})}
    list(in_sets(declare, 5, split, tables, Looks.of(split)))
    assert sets == [{*"aef", "scratch", "warm-start"}, {*"bcd", "scratch", "warm-start"}]
