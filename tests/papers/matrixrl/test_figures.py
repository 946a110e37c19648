"""From real runs to tables, claims and figures."""

from itertools import product

import pytest
from matplotlib.figure import Figure

from carryover.analysis.files import read_tables
from carryover.matrixrl.family_settings import Misaligned, RiverSwim
from carryover.matrixrl.settings import METHOD_KINDS, MetaRun
from carryover.matrixrl.training import train
from carryover.papers.matrixrl.analysis import claims
from carryover.papers.matrixrl.figures import figures
from carryover.report.style import Looks
from carryover.store.folder import seal, write_json
from carryover.study.index import Entry, Index
from carryover.study.study import MetaPart, Study
from carryover.workflow.jobs.tables import write_tables

TINY = {"episodes": 4, "horizon": 8, "train_tasks": 2, "test_tasks": 2, "probe_tasks": 1}


def study_and_tables(folder, families, labels, seeds):
    methods = {label: METHOD_KINDS[label.partition("@")[0]]() for label in labels}
    part = MetaPart(families=families, methods=methods)
    study, entries = Study(seeds=seeds, meta=part), []
    for family, method, seed in product(families, labels, seeds):
        run = folder / f"{family}-{method}-{seed}"
        run.mkdir()
        names = train(MetaRun(seed=seed, family=families[family], method=part.methods[method]), run)
        for name in ("spec.json", "provenance.json"):
            write_json(
                run / name,
                dict.fromkeys(("carryover", "commit", "python", "machine")) | {"libraries": {}},
            )
        seal(run, "key", [*names, "spec.json", "provenance.json"])
        entries.append(
            Entry(part="meta", task=family, method=method, seed=seed, key="key", path=run.name)
        )
    index = Index(name="s", study=study, runs=tuple(entries))
    write_tables(index, folder, folder)
    return study, read_tables(folder)


@pytest.fixture(scope="module")
def full(tmp_path_factory):
    families = {"007": RiverSwim(**TINY), "NA": RiverSwim(concentration=2, **TINY)}
    kinds = ["no-bias", "oracle", "low-bias", "high-bias"]
    return study_and_tables(tmp_path_factory.mktemp("full"), families, kinds, (0, 1))


def lines(study, found):
    """The labelled lines of each figure's first panel."""
    drawn = {}
    for figure in figures(study, found, Looks.of(study)):
        for panel in figure.panels[:1]:
            axes = Figure().add_subplot()
            panel.draw(axes)
            drawn[figure.name] = {line.get_label(): line for line in axes.lines}
    return drawn


def test_the_tables_keep_the_contract(full):
    _, found = full
    assert list(found["regret"])[:5] == [
        "family",
        "method",
        "seed",
        "tasks_seen",
        "transfer_regret",
    ]
    assert list(found["episodes"]) == ["family", "method", "seed", "episode", "regret"]
    assert (len(found["regret"]), len(found["episodes"])) == (16 * 3, 16 * 4)
    variance = found["families"].set_index("family")["variance"]
    assert variance["NA"] / variance["007"] == pytest.approx(201 / 3)


def test_a_full_study_has_evidence_for_every_claim(full):
    found = list(claims(*full))
    assert len(found) == (2 + 1) * 6 + 1  # Two families, and a row for both.
    assert not [claim for claim in found if claim.evidence.startswith("Needs")]


def test_the_figures_show_the_tables_and_the_theory(full):
    drawn, found = lines(*full), full[1]
    assert len(drawn) == 9
    final = found["regret"].query("family == '007' and method == 'low-bias' and tasks_seen == 2")
    for name in ("regret-by-episode", "regret-by-tasks"):
        assert drawn[name]["low-bias"].get_ydata()[-1] == pytest.approx(
            final["transfer_regret"].mean()
        )
    assert drawn["bias-error"]["bound of low-bias"].get_ydata()[-1] == pytest.approx(
        final["bias_bound"].mean()
    )
    assert drawn["bonus-sweep"]["the theory's scale"].get_xdata()[0] == 1
    papers = 1 / (32 * found["families"]["variance"][0])
    assert drawn["lambda-sweep"]["the paper's λ = 1/(T·Var)"].get_xdata()[0] == pytest.approx(
        papers
    )


@pytest.mark.parametrize(
    ("family", "kind", "count", "verdicts"),
    [
        (RiverSwim(**TINY | {"train_tasks": 0, "probe_tasks": 0}), "frozen", 2, 0),
        (Misaligned(misalignment=0, **TINY), "oracle", 5, 2),
    ],
)
@pytest.mark.filterwarnings("error")
def test_a_bare_study_leaves_out_what_it_cannot_show(tmp_path, family, kind, count, verdicts):
    study, found = study_and_tables(tmp_path, {"only": family}, [kind], (0,))
    assert len(lines(study, found)) == count
    assert len(list(claims(study, found))) == verdicts


def test_methods_past_twelve_continue_in_another_figure(tmp_path):
    labels = ["oracle", *(f"no-bias@{number}" for number in range(11)), "frozen"]
    drawn = lines(*study_and_tables(tmp_path, {"river": RiverSwim(**TINY)}, labels, (0,)))
    assert set(drawn["regret-by-tasks"]) == set(labels[1:])
    assert set(drawn["regret-by-tasks-set-2"]) == {"oracle", "no-bias@0"}
