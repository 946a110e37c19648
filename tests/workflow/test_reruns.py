"""An edit reruns what it changed, and nothing else."""

import json
import re
import shutil

import pandas as pd

import carryover

ATL = "src/carryover/methods/atl.py"


def rules_in(output):
    return re.findall(r"^\w*rule (\w+):", output, re.MULTILINE)


def test_the_results_hold_what_the_contract_names(finished):
    tables = carryover.load_results(finished.results)
    assert list(tables["runs"])[:6] == ["part", "task", "method", "seed", "key", "path"]
    assert tables["runs"][["task", "method"]].values.tolist() == [
        ["Hopper-v5", "source"],
        ["moon", "atl"],
        ["moon", "zero-shot"],
    ]
    assert tables["progress"].query("method == 'atl'")["beta"].between(0, 0.5).tolist() == [True]
    assert (finished.results / "report.html").exists()
    provenance = (finished.runs()["atl"] / "provenance.json").read_text()
    assert json.loads(provenance)["libraries"]["mujoco"]
    assert "/" not in provenance


def test_edits_that_mean_nothing_rerun_nothing(finished, project):
    project.edit(ATL, '"""Adapt-to-Learn (', '# A comment.\n"""Another docstring (')
    project.edit(project.study, "    zero-shot:\n    atl:\n", "    atl:  # first\n    zero-shot:\n")
    for path in project.folder.rglob("*.py"):
        path.touch()
    page = (project.results / "report.html").stat().st_mtime_ns
    output = project.run()
    assert "0 trained, 3 reused" in output and "the final return is" in output
    assert rules_in(project.call("snakemake")) == []
    assert (project.stored(), project.tables()) == (finished.stored(), finished.tables())
    assert (project.results / "report.html").stat().st_mtime_ns == page


def test_a_dry_run_says_what_would_train_and_why(project):
    source, atl, zero_shot = "Hopper-v5/source/seed0", "moon/atl/seed0", "moon/zero-shot/seed0"
    cases = [
        (project.study, "atl:", "atl:\n    scratch:", {"moon/scratch/seed0": "new method"}),
        (project.study, "atl:", "atl: {ppo: {learning_rate: 1}}", {atl: "learning_rate changed"}),
        (project.study, "-5", "-6", dict.fromkeys([atl, zero_shot], "gravity changed")),
        (
            project.study,
            "[0]",
            "[0, 1]",
            {name.replace("0", "1"): "new seed" for name in (source, atl, zero_shot)},
        ),
        (
            project.study,
            "  tasks:",
            "  tasks:\n    grippy-hopper:",
            {name.replace("moon", "grippy-hopper"): "new task" for name in (atl, zero_shot)},
        ),
        (
            project.study,
            "256",
            "512",
            {source: "source_steps changed"}
            | dict.fromkeys([atl, zero_shot], "source policy changed"),
        ),
    ]
    for name, old, new, expected in cases:
        project.edit(name, old, new)
        assert project.would_train() == expected
        project.edit(name, new, old)
    project.edit(ATL, "= 100.0", "= 200.0")
    assert re.fullmatch(
        r"code changed: atl from revision .* to edited .*", *project.would_train().values()
    )
    assert project.would_train("--retrain", "source").keys() == {source, atl, zero_shot}
    assert "matches no run" in project.run("--retrain", "nothing", status=2)


def test_tables_follow_the_study_through_an_edit_and_back(finished, project):
    project.edit(project.study, "    atl:", "    scratch:")
    assert "1 trained, 2 reused" in project.run()
    assert finished.stored().items() < project.stored().items()
    assert set(pd.read_csv(project.results / "tables/curves.csv").method) == set(project.runs())
    assert "atl" not in project.runs()
    assert not list(project.results.glob("*/*beta*")) + list(project.results.glob("runs/*/atl"))

    project.edit(project.study, "    scratch:", "    atl:")
    assert "0 trained" in project.run()
    assert project.tables() == finished.tables()

    assert "1 unused folder" in project.call("carryover", "prune")
    assert len(project.stored()) == 4
    project.call("carryover", "prune", "--yes")
    assert project.stored() == finished.stored()


def test_an_edit_to_one_figure_rewrites_its_files_and_the_page(finished, project):
    def written():
        paths = (
            path
            for name in ("figures", "latex", "tables")
            for path in project.results.glob(f"{name}/*")
        )
        return {f"{path.parent.name}/{path.name}": path.stat().st_mtime_ns for path in paths}

    before = written()
    project.edit("src/carryover/papers/atl/figures.py", '"Mean k per step"', '"Closeness"')
    output = project.call("snakemake", "--configfile", project.study)
    assert rules_in(output) == ["plot", "report", "all"]
    assert {name for name, when in written().items() if when != before[name]} == {
        "figures/intrinsic-mean.pdf",
        "figures/intrinsic-mean.png",
        "figures/learning-curves.pdf",  # Snakemake touches the file that it asked for.
    }
    assert (project.stored(), project.tables()) == (finished.stored(), finished.tables())


def test_a_title_remakes_only_the_latex_and_the_page(project):
    project.edit(project.study, "seeds:", "title: On the moon\nseeds:")
    project.run()
    log = (project.results / "logs/snakemake.log").read_text()
    assert set(rules_in(log)) == {"latex", "report", "all"}
    for name in ("report.html", "latex/macros.tex"):
        assert "On the moon" in (project.results / name).read_text()


def test_a_runs_job_loads_no_library_that_it_does_not_need(project):
    code = (
        "import sys, carryover.workflow.jobs.run, carryover.transfer.training; print(*sys.modules)"
    )
    loaded = project.call("python", "-c", code).split()
    assert not {"scipy.optimize", "pandas", "matplotlib", "torch"}.intersection(loaded)


def test_snakemakes_graph_and_report_show_every_stage(project):
    rules = set(re.findall(r'label = "(\w+)', project.call("snakemake", "--dag")))
    assert rules == {"train_source", "transfer", "aggregate", "plot", "latex", "report", "all"}
    assert "Adding learning-curves.png" in project.call("snakemake", "--report", "all.html")


def test_training_again_on_one_core_gives_the_same_bytes(finished, project):
    assert "3 trained" in project.run("--retrain", "*", "--cores", "1")
    assert not project.stored().items() & finished.stored().items()
    assert project.tables() == finished.tables()


def test_a_damaged_run_is_named_and_restored_or_retrained(finished, project):
    weights = project.runs()["atl"] / "policy.safetensors"
    whole = weights.read_bytes()
    weights.write_bytes(whole[:100])
    output = project.run()
    assert f"{weights.relative_to(project.folder)} is damaged" in output
    assert "0 trained" in output
    assert weights.read_bytes() == whole

    weights.write_bytes(whole[:100])
    shutil.rmtree(project.folder / ".store")
    assert project.would_train() == {"moon/atl/seed0": "damaged"}


def test_snakemake_refuses_config_with_the_remedy(project):
    assert "dvc exp run -S" in project.call("snakemake", "--config", "seeds=3", status=2)


def test_the_scheduler_wakes_once_a_minute_unless_the_user_sets_its_rate(project):
    def timespan(*arguments):
        project.run("--", "--verbose", *arguments)
        output = (project.results / "logs/snakemake.log").read_text()
        return float(re.search(r"job\(s\) over (\S+) second", output)[1])

    # Left to itself, Snakemake would take this folder for the profile.
    (project.folder / "default").mkdir()
    assert timespan() == 60
    assert timespan("--workflow-profile", "default") == 1
