import pytest
from pydantic import ValidationError

from carryover.study.files import WITH_PATHS
from carryover.study.meta import FAMILY_KINDS, METHOD_KINDS, MetaRun


def family(kind, folder=".", **settings):
    return FAMILY_KINDS[kind].model_validate({"kind": kind, **settings}, context={"folder": folder})


def test_a_test_family_inherits_what_it_does_not_set():
    same = family("riverswim", states=4, episodes=7, test={"concentration": 5}).test
    assert (same.kind, same.states, same.episodes, same.concentration) == ("riverswim", 4, 7, 5)
    other = family("riverswim", concentration=3, episodes=7, test={"kind": "misaligned"}).test
    assert (other.kind, other.episodes) == ("misaligned", 7)


@pytest.mark.parametrize("kind", METHOD_KINDS)
def test_a_run_survives_json(tmp_path, kind):
    (tmp_path / "mine.npz").write_bytes(b"")
    arrays = family("arrays", tmp_path, file="mine.npz", test={"kind": "random", "layout": 3})
    run = MetaRun(seed=1, family=arrays, method=METHOD_KINDS[kind](regularisation=2))
    assert MetaRun.model_validate_json(run.model_dump_json(context=WITH_PATHS)) == run
    assert str(tmp_path) not in run.model_dump_json()


@pytest.mark.parametrize(
    ("kind", "settings", "cause"),
    [
        ("riverswim", {"states": 5000}, "too large: its core"),
        ("low-rank", {"states": 100_000, "d": 100}, "too large: its features"),
        ("low-rank", {"states": 100_000, "horizon": 100}, "too large: one episode's plan"),
        ("riverswim", {"states": 300, "train_tasks": 1000}, "too large: its tasks' cores"),
        ("riverswim", {"episodes": "1M"}, "too large"),
        ("low-rank", {"states": 4, "d": 5}, "singular"),
        ("frozen-lake", {"min_slip": 0.9}, "above `max_slip`"),
        ("random", {"concentration": 0}, "concentration"),
        ("riverswim", {"test": 3}, "holds a family's settings"),
        ("riverswim", {"test": {"horizon": 3}}, "cannot be set under `test`"),
        ("riverswim", {"test": {"test": {}}}, "of its own"),
    ],
)
def test_impossible_families_are_refused(kind, settings, cause):
    with pytest.raises(ValidationError, match=cause):
        family(kind, **settings)
