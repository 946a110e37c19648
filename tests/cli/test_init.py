from pathlib import Path


def test_the_starter_study_is_valid_and_never_overwritten(write, command):
    write("*.bak", "new/.gitignore")
    assert command("init", "new").status == 0
    assert command("check", "new/study.yaml").status == 0
    assert Path("new/.gitignore").read_text().startswith("*.bak\n.snakemake/\n")
    write("mine", "new/study.yaml")
    assert command("init", "new").status == 2
    assert Path("new/study.yaml").read_text() == "mine"


def test_a_full_disk_leaves_no_file_to_block_the_next_try(write, command, on_a_full_disk):
    write("*.bak", "new/.gitignore")
    on_a_full_disk("init", "--paper", "new")
    assert command("init", "--paper", "new").status == 0
