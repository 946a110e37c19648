"""What a Snakemake user types, in the checkout and with a Snakefile of their own."""

import json
import re
import shutil

RULES = {"train_source", "fit", "transfer", "meta", "aggregate", "plot", "latex", "report"}
RULES |= {"all", "run_file", "next_stage"}
OWN_RULE = """
rule count:
    input: "results/study/tables/summary.csv", "results/study/tables/runs.csv"
    output: "count.txt"
    shell: "wc -l < {input[1]} > {output}"
"""
META = """
seeds: 1
meta: {episodes: 2, train_tasks: 1, test_tasks: 1, families: [riverswim], methods: [no-bias]}
"""


def rules_in(output):
    return re.findall(r"^ *\w*rule (\w+):", output, re.MULTILINE)


def files_of(project):
    """All but Snakemake's and Python's own caches."""
    paths = (p for p in project.folder.rglob("*") if not {".snakemake", "src"} & set(p.parts))
    return {path: path.stat().st_mtime_ns for path in paths}


def test_looking_at_the_workflow_changes_no_file(project):
    shutil.rmtree(project.runs()["zero-shot"])
    (project.runs()["atl"] / "curve.csv").write_text("damaged")
    shutil.rmtree(project.folder / ".store" / project.runs()["atl"].name.rpartition("-")[2])
    before = files_of(project)
    # The store still has zero-shot, so it is no job.
    stale = ["aggregate", "all", "latex", "plot", "report", "transfer"]
    assert sorted(rules_in(project.call("snakemake", "-n"))) == stale
    listed = project.call("snakemake", "--list-rules")
    assert set(re.findall(r"^(\w+) \(.+\)$", listed, re.M)) == RULES
    remarks = re.findall(r"^ +\* (.*)", project.call("snakemake", "--lint", status=1), re.M)
    assert all("conda environment" in remark for remark in remarks)
    assert files_of(project) == before


def test_forcing_a_rule_trains_its_runs_again_to_the_same_bytes(finished, project):
    output = project.call("snakemake", "--forcerun", "transfer", "--until", "aggregate")
    assert rules_in(output) == ["transfer", "transfer", "aggregate"]
    trained = {key for key, when in finished.stored().items() if project.stored()[key] != when}
    assert trained == {project.runs()[method].name[-12:] for method in ("atl", "zero-shot")}
    assert project.tables() == finished.tables()


def test_a_users_rule_and_one_figure_build_an_untrained_study(finished, tmp_path, command):
    project = type(finished)(tmp_path / "mine")
    assert command("init", str(project.folder)).status == 0
    (project.folder / "study.yaml").write_text(META)
    with (project.folder / "Snakefile").open("a") as file:
        file.write(OWN_RULE)
    output = project.call("snakemake", "count.txt", "results/study/figures/regret-by-tasks.png")
    assert set(rules_in(output)) == {"meta", "aggregate", "plot", "count"}
    assert (project.folder / "count.txt").read_text().strip() == "2"
    written = json.loads((project.folder / "results/study/written.json").read_text())
    assert "figures/regret-by-tasks.png" in dict(written["files"])

    output = project.call("snakemake", "results/study/figures/regret-by-task.png", status=1)
    assert "Did you mean 'figures/regret-by-tasks.png'" in output
