import py_compile
from importlib import import_module
from pathlib import Path

from carryover.inputs import fingerprints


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


def test_a_full_disk_leaves_no_bytecode_that_breaks_every_command(write, little_room, monkeypatch):
    source = write(f"text = {'x' * 999!r}", "long_module.py").absolute()
    py_compile.compile(source, invalidation_mode=py_compile.PycInvalidationMode.TIMESTAMP)
    monkeypatch.setattr(fingerprints, "PACKAGE", source.parent)
    monkeypatch.syspath_prepend(source.parent)
    with little_room(300):
        fingerprints.distrust_bytecode()
    assert len(import_module("long_module").text) == 999
