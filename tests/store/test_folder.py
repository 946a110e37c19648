import json
import shutil

import pytest

from carryover.errors import InputError
from carryover.store.folder import (
    DamagedRunError,
    open_run,
    seal,
    write_json,
    write_study_provenance,
)
from carryover.store.progress import ProgressFile
from carryover.store.store import Store, copy_run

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
    write_json(folder / "run.json", {"format": 4})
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


def trained(folder, result=1, **provenance):
    folder.mkdir(parents=True, exist_ok=True)
    made_by = {"libraries": {"mujoco": "3.1", "torch": "2"}, "numerics_probe": "numpy:1"}
    for name, content in zip(NAMES, ({}, result, made_by | provenance), strict=True):
        write_json(folder / name, content)
    seal(folder, KEY, NAMES)
    return open_run(folder)


def test_two_machines_write_the_same_bytes_but_for_the_provenance(tmp_path):
    one = trained(tmp_path / "a", commit="abc", seconds={"training": 1})
    other = trained(tmp_path / "b", commit="def", libraries={"mujoco": "3.1", "torch": "2+cpu"})
    files = [{p.name: p.read_bytes() for p in run.folder.iterdir()} for run in (one, other)]
    assert [name for name in files[0] if files[0][name] != files[1][name]] == ["provenance.json"]


def test_a_run_without_its_provenance_takes_the_studys_and_never_another_runs(tmp_path):
    folder = tmp_path / "runs/moon/atl" / f"seed0-{KEY}"
    write_study_provenance(tmp_path, [trained(folder, claims=["first"])])
    write_study_provenance(tmp_path, [trained(folder, claims=["first", "later"])])
    (folder / "provenance.json").unlink()
    copy_run(open_run(folder), tmp_path / "copy")
    assert open_run(tmp_path / "copy").provenance["claims"] == ["first"]

    trained(folder, result=2)
    shutil.copy(tmp_path / "copy/provenance.json", folder)
    run = open_run(folder)
    assert (run.provenance, run.libraries, run.probe) == ({}, {"mujoco": "3.1"}, "numpy:1")
