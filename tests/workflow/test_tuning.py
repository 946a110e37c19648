"""The search behind MatrixRL's defaults, which is short enough to run here."""

from carryover import load_results
from carryover.matrixrl.settings import METHOD_KINDS


def test_default_scales_are_the_tuning_studys_winners(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    done = command("run", "tune-meta")
    assert done.status == 0, done.err
    best = load_results("results/tune-meta")["best"].query("task == '*'")
    assert dict(zip(best["sweep"], best["setting"], strict=True)) == {
        kind: f"bonus_scale={method().bonus_scale}" for kind, method in METHOD_KINDS.items()
    }
