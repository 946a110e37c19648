"""carryover deletes or overwrites only what it can show that it wrote."""

import shutil
from pathlib import Path

from carryover.store.store import Store
from carryover.workflow.jobs.run import obtain
from carryover.workflow.plan import make_plan
from carryover.workflow.prepare import prepare
from carryover.workflow.products import Products

META = """
seeds: 2
meta: {episodes: 2, train_tasks: 1, test_tasks: 1, families: [riverswim], methods: [no-bias]}
"""


def test_a_users_files_survive_runs_edits_retraining_and_pruning(project):
    atl, stored = project.runs()["atl"], next(project.folder.glob(".store/*/run.json")).parent
    strays = [
        *(project.results / name / "mine.csv" for name in ("figures", "tables", "latex", "runs")),
        project.results / "runs/moon/atl/seed0-notes/run.json",
        *(folder / "notes.txt" for folder in (atl, project.runs()["zero-shot"], stored)),
        *(project.folder / ".store" / name / ".DS_Store" for name in ("", "aside", "locks")),
    ]
    for path in strays:
        path.parent.mkdir(exist_ok=True)
        path.write_text("mine")
    backup = shutil.copytree(atl, project.results / "runs/backup/atl" / atl.name)
    figure = project.results / "figures/learning-curves.pdf"
    drawn = figure.read_bytes()
    figure.write_text("touched up")
    (project.results / "figures/beta.tex").write_text("mine")
    assert "were moved to results/quick/kept" in project.run()
    assert figure.read_bytes() == drawn
    assert (project.results / "kept/figures/learning-curves.pdf").read_text() == "touched up"

    strays.append(project.results / "figures/beta.tex")
    strays[-1].write_text("mine")
    project.edit(project.study, "    atl:\n", "")
    assert "2 trained" in project.run("--retrain", "*")
    assert "Deleted" in project.call("carryover", "prune", "--yes")
    assert [path for path in strays if path.read_text() != "mine"] == []
    assert [path.name for path in atl.iterdir()] == ["notes.txt"]
    assert (backup / "policy.safetensors").exists()
    assert not (project.results / "figures/beta.pdf").exists()


def test_a_run_that_a_study_names_as_its_source_policy_stays(project):
    source = project.runs()["source"].relative_to(project.folder)
    project.edit(project.study, "moon: {", f"moon: {{source_policy: ../{source}, ")
    project.edit(project.study, "    atl:\n", "")
    assert "1 trained" in project.run()
    project.call("carryover", "prune", "--yes")
    assert "0 trained" in project.run()


def test_a_second_study_of_one_name_is_refused_and_a_moved_one_is_not(finished, project):
    (project.folder / "b").mkdir()
    shutil.copy(project.folder / project.study, project.folder / "b")
    for command in (["run"], ["train", "--task", "moon", "--method", "atl"]):
        output = project.call("carryover", *command, "b/quick.yaml", status=2)
        assert "holds the results of params/quick.yaml" in output
        assert "Rename one of the two files" in output
    (project.folder / project.study).unlink()
    assert "0 trained" in project.call("carryover", "run", "b/quick.yaml")
    assert project.tables() == finished.tables()


def test_retraining_leaves_another_studys_copy_of_the_run(project):
    shutil.copy(project.folder / project.study, project.folder / "other.yaml")
    one = ("--task", "moon", "--method", "atl")
    project.call("carryover", "train", "other.yaml", *one)
    before = {p: p.read_bytes() for p in project.results.glob("runs/*/*/*/*")}
    assert "Training in" in project.call("carryover", "train", "other.yaml", *one, "--retrain")
    assert {p: p.read_bytes() for p in project.results.glob("runs/*/*/*/*")} == before


def test_a_damaged_product_is_built_again_and_not_published(finished, project):
    next(project.results.glob(".build/tables-*/summary.csv")).write_text("")
    assert "0 trained" in project.run()
    assert project.tables() == finished.tables()


def begin(study, *retrain):
    """What `run` does before any job starts. Gives the plan and its missing runs."""
    plan = make_plan(Path(study))
    return plan, prepare(plan, Products(plan), print, retrain).missing


def test_an_interrupted_retraining_goes_on_and_takes_no_other_studys_copy(write):
    plan, runs = begin(write(META))
    for run in runs:
        obtain(plan.job(run), Store.default(), print)
    assert begin(write(META, "other.yaml"))[1] == []
    assert begin("study.yaml", "*")[1] == runs
    obtain(plan.job(runs[0]), Store.default(), print)
    assert begin("study.yaml", "*")[1] == begin("study.yaml")[1] == runs[1:]
    assert begin("study.yaml", "riverswim")[1] == runs


def test_prune_keeps_the_checkpoint_of_a_run_that_a_study_waits_for(write, command):
    _, runs = begin(write(META))
    wanted, other = (write("", f".store/{k}.partial/checkpoint") for k in (runs[0].key, "0" * 12))
    command("prune", "--yes")
    assert (wanted.exists(), other.exists()) == (True, False)


def test_prune_deletes_the_stored_fits_that_no_results_have(write, command):
    write("used", "results/study/fits/arm/fit.json")
    used, old = (write(text, f".store/fits/{text}/fit.json") for text in ("used", "old"))
    mine = write("mine", ".store/fits/old/notes.txt")
    assert "Deleted 1 folder" in command("prune", "--yes").out
    assert (used.exists(), old.exists(), mine.exists()) == (True, False, True)
