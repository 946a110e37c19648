"""A run's own folder: it is stored, checked and handed on, and nothing leads out of it."""

import json

import pytest

from carryover.errors import InputError
from carryover.inputs.files import RunFolder
from carryover.store.folder import DamagedRunError, checksum, open_run, seal
from carryover.store.store import Store, copy_run, remove_run

KEY = "0123456789ab"


def sealed(folder, text="model"):
    names = {"spec.json": "{}", "result.json": "{}", "policy.safetensors": ""}
    for name, content in (names := names | {"files/deep/model.zip": text}).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content)
    seal(folder, KEY, names)
    return open_run(folder)


def test_files_travel_with_a_run_and_those_of_others_stay(tmp_path):
    store, home = Store(tmp_path / "store"), tmp_path / "seed0"
    first = store.finish(sealed(store.partial(KEY)).folder)
    assert not store.partial(KEY).exists()
    copy_run(first, home)
    (home / "files/mine.txt").write_text("mine")
    second = store.finish(sealed(store.partial(KEY), "other").folder)
    copy_run(second, home)
    assert (home / "files/deep/model.zip").read_text() == "other"
    assert len(list(store.versions(KEY))) == 2
    assert first.digest == second.digest and first.digest_with_files != second.digest_with_files
    remove_run(home)
    assert sorted(home.rglob("*")) == [home / "files", home / "files/mine.txt"]


def test_an_edited_file_damages_the_run_and_is_set_aside_with_it(tmp_path):
    run = sealed(tmp_path / "seed0")
    before = RunFolder.find("seed0", tmp_path)
    (run.folder / "files/deep/model.zip").write_text("edited")
    assert RunFolder.find("seed0", tmp_path) != before
    store, told = Store(tmp_path / "store"), []
    assert store.verified(run.folder, KEY, told.append) is None and "model.zip" in told[0]
    (aside,) = store.unused([])
    assert (aside / "files/deep/model.zip").read_text() == "edited" and not run.folder.exists()
    assert store.delete(aside) and not aside.exists()


@pytest.mark.parametrize("name", ["files/../../x", "../x", "{}/x", "files/link", "files/out/x"])
def test_a_manifest_cannot_name_a_file_outside_the_run(tmp_path, name):
    run, outside = sealed(tmp_path / "seed0"), tmp_path / "x"
    outside.write_text("private")
    (run.folder / "files/link").symlink_to(outside), (run.folder / "files/out").symlink_to(tmp_path)
    manifest = json.loads((run.folder / "run.json").read_text())
    manifest["files"][name.format(tmp_path)] = checksum(outside)
    (run.folder / "run.json").write_text(json.dumps(manifest))
    with pytest.raises(DamagedRunError):
        open_run(run.folder)
    Store(tmp_path / "store").set_aside(run.folder)
    assert outside.read_text() == "private"


def test_a_run_is_not_copied_through_a_link(tmp_path):
    run, home = sealed(tmp_path / "seed0"), tmp_path / "seed1"
    home.mkdir(), (tmp_path / "elsewhere").mkdir()
    (home / "files").symlink_to(tmp_path / "elsewhere")
    with pytest.raises(InputError, match="is a link"):
        copy_run(run, home)
    assert not any((tmp_path / "elsewhere").iterdir())
