import json

import pytest

from carryover.errors import InputError
from carryover.store.folder import DamagedRunError, open_run, seal, write_json
from carryover.store.progress import ProgressFile
from carryover.store.store import Store

NAMES = ["spec.json", "result.json", "provenance.json"]
KEY = "0123456789ab"


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / KEY
    folder.mkdir()
    for name in NAMES:
        write_json(folder / name, {"name": name})
    seal(folder, KEY, NAMES)
    return folder


@pytest.mark.parametrize("name", [*NAMES, "run.json"])
def test_any_truncation_is_detected_and_named(folder, name):
    whole = (folder / name).read_bytes()
    assert open_run(folder).key == KEY
    for length in range(0, len(whole) - 1, 7):
        (folder / name).write_bytes(whole[:length])
        with pytest.raises(DamagedRunError, match=name):
            open_run(folder)


def test_a_newer_format_is_refused_and_left_in_place(folder):
    write_json(folder / "run.json", {"format": 3})
    with pytest.raises(InputError, match="Upgrade carryover"):
        Store(folder.parent).verified(folder, KEY, print)
    assert folder.exists()


def test_a_manifest_cannot_name_a_file_outside_its_folder(folder):
    manifest = json.loads((folder / "run.json").read_text())
    manifest["files"][f"../{KEY}/spec.json"] = manifest["files"]["spec.json"]
    write_json(folder / "run.json", manifest)
    with pytest.raises(DamagedRunError):
        open_run(folder)


def test_pruning_spares_a_run_in_training(folder):
    store = Store(folder.parent)
    (folder.parent / "notes").mkdir()
    assert (store.unused({KEY}), store.unused(())) == ([], [folder])
    with store.lock(KEY, print):
        assert not store.delete(folder)
    assert store.delete(folder)
    assert not folder.exists()


def test_progress_takes_new_columns_at_any_row(tmp_path):
    progress = ProgressFile(tmp_path / "progress.csv")
    for row in ({"steps": 10**7}, {"steps": 2, "kl": 0.5}, {"steps": 3}):
        progress.append(row)
    assert progress.path.read_text() == "steps,kl\n10000000,\n2,0.5\n3,\n"
