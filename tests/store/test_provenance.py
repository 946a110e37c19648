import subprocess

from carryover.store.provenance import study_commit


def git(*arguments):
    who = "-c", "user.name=test", "-c", "user.email=test"
    return subprocess.check_output(["git", *who, *arguments], text=True).strip()


def test_a_tree_is_clean_until_something_besides_results_changes(write):
    folder = write("", "paper/study.yaml").absolute().parent
    git("init", "--quiet"), git("add", ".")
    assert study_commit(folder) is None
    git("commit", "--quiet", "--message", "Start")
    write("", "paper/results/study/tables/runs.csv"), write("", ".store/key/run.json")
    assert study_commit(folder) == {"commit": git("rev-parse", "HEAD"), "clean": True}
    write("", "method.py")
    assert study_commit(folder)["clean"] is False
