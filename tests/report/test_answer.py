"""The sentences that open a report, from published tables."""

from pathlib import Path

from carryover.analysis.files import read_tables
from carryover.analysis.names import Names
from carryover.report.answer import answer
from carryover.study.load import load_study
from carryover.workflow.plan import builtin_studies

RESULTS = Path(__file__).parents[2] / "results"


def opening(name, tables):
    return " ".join(answer(Names.of(load_study(builtin_studies()[name])[0], tables), tables))


def test_a_ranking_over_all_tasks_names_the_methods_that_it_leaves_out():
    tables = read_tables(RESULTS / "atl/tables")
    ranking, left_out = opening("atl", tables).split("This leaves out")
    assert "scratch" in ranking and "scratch" not in left_out
    assert "warm-start" in left_out and "warm-start" not in ranking

    tables["summary"] = tables["summary"].query("method in ['atl', 'scratch']")
    assert "leaves out" not in opening("atl", tables)


def test_one_method_alone_is_not_ranked():
    tables = read_tables(RESULTS / "fleet/tables")
    assert set(tables["iqm"]["method"]) == {"zero-shot"}
    text = opening("fleet", tables)
    assert "Over all tasks" not in text and "has the highest mean return" in text
