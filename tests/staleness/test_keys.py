"""What a run's key covers, and what it is blind to."""

import ast
from pathlib import Path

import pytest

from carryover.inputs.fingerprints import PACKAGE, read_module, user_code
from carryover.staleness.revisions import expand, part_of
from carryover.study.load import load_study
from carryover.study.run import without_blanks

STUDY = """
seeds: 1
transfer:
  source_steps: 100
  target_steps: 50
  tasks:
    a: {robot: Hopper-v5, shift: {gravity: -5}}
    b: {robot: Hopper-v5, shift: {gravity: -6}}
  methods:
    scratch:
    atl: {beta_rate: {sweep: [1]}}
"""
SOURCE, ATL = "Hopper-v5/source", {"a/atl@beta_rate=1", "b/atl@beta_rate=1"}


def keys(write, text):
    return {run.key: f"{run.task}/{run.method}" for run in expand(load_study(write(text))[0])}


@pytest.mark.parametrize(
    ("old", "new", "retrained"),
    [
        ("source_steps: 100", "source_steps: 200", {SOURCE, *ATL}),
        ("target_steps: 50", "target_steps: 60", {"a/scratch", "b/scratch", *ATL}),
        ("gravity: -6", "gravity: -7", {"b/scratch", "b/atl@beta_rate=1"}),
        ("[1]", "[1, 2]", {"a/atl@beta_rate=2", "b/atl@beta_rate=2"}),
        ("scratch:", "scratch: {ppo: {epochs: 1}}", {"a/scratch", "b/scratch"}),
        ("scratch:", "renamed: {kind: scratch}", set()),
        ("b: {", "b: {source: {damping: x2}, ", {SOURCE, "b/scratch", "b/atl@beta_rate=1"}),
    ],
)
def test_an_edit_changes_only_the_keys_that_depend_on_it(write, old, new, retrained):
    before, after = keys(write, STUDY), keys(write, STUDY.replace(old, new))
    assert len(before) == 5
    assert {name for key, name in after.items() if key not in before} == retrained


def test_a_setting_that_a_later_release_adds_changes_no_key_until_it_is_set():
    old = {"ppo": {"clip": 0}, "shifts": [{"mass": {"*": 2}}], "method": {"options": {"a": None}}}
    new = old | {"sac": None, "shifts": [{"mass": {"*": 2}, "armature": {}}]}
    assert without_blanks(new) == without_blanks(old) == old


def test_user_code_counts_by_its_syntax_and_that_of_its_own_imports(write):
    def mark(main, helper="RATE = 1"):
        write("", "lab/__init__.py")
        write(helper, "lab/helper.py")
        write(f"import numpy\nfrom . import helper\n{main}", "lab/main.py")
        return user_code("lab.main", [str(Path.cwd())])

    plain = mark("def f(x): return x + 1")
    assert plain == mark('# note\ndef f(x):\n    """Doc."""\n    return (x +\n 1)\n')
    assert plain != mark("def f(x): return x + 1.0")
    assert mark("assert x, 'a'; raise E(f'{x} b')") == mark("assert x, 'c'; raise E('d')")
    assert mark("raise E('d')") != mark("raise F('d')")
    assert mark("raise E(1)") != mark("raise E(2)")
    held = "def f():\n m = '{}'\n if x: raise E(m)\n return {}"
    assert mark(held.format("a", 1)) == mark(held.format("b", 1))
    assert mark(held.format("a", "m")) != mark(held.format("b", "m"))
    assert plain != mark("def f(x): return x + 1", helper="RATE = 2")


def test_rewording_every_error_changes_no_part():
    reworded = 0
    for path in PACKAGE.rglob("*.py"):
        if part_of(path.relative_to(PACKAGE).as_posix()):
            tree = ast.parse(source := path.read_bytes())
            raises = [node for node in ast.walk(tree) if isinstance(node, ast.Raise)]
            for node in (part for each in raises for part in ast.walk(each)):
                if isinstance(node, ast.Constant) and isinstance(node.value, str):
                    node.value, reworded = f"{node.value}, reworded", reworded + 1
            marks = {read_module(text, "").fingerprint for text in (source, ast.unparse(tree))}
            assert len(marks) == 1, path
    assert reworded > 100


def test_a_model_file_counts_by_content_with_what_it_includes(write):
    def found(name, part):
        write('<mujoco><include file="part.xml"/></mujoco>', name)
        write(part, "part.xml")
        return keys(write, STUDY.replace(" a: {", f" a: {{xml_file: {name}, "))

    assert found("one.xml", "<mujoco/>") == found("two.xml", "<mujoco/>")
    assert found("one.xml", "<mujoco/>") != found("one.xml", "<mujoco><option/></mujoco>")
