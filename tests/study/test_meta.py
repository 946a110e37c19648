import pytest
from pydantic import ValidationError

from carryover.errors import InputError
from carryover.inputs.files import WITH_PATHS
from carryover.matrixrl.family_settings import FAMILY_KINDS
from carryover.matrixrl.settings import METHOD_KINDS, MetaRun
from carryover.staleness.revisions import expand
from carryover.study.load import load_study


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
        ("lock", {"states": 3, "changing": 3}, "has no key"),
        ("random", {"concentration": 0}, "concentration"),
        ("riverswim", {"test": 3}, "holds a family's settings"),
        ("riverswim", {"test": {"horizon": 3}}, "cannot be set under `test`"),
        ("riverswim", {"test": {"test": {}}}, "of its own"),
    ],
)
def test_impossible_families_are_refused(kind, settings, cause):
    with pytest.raises(ValidationError, match=cause):
        family(kind, **settings)


OWN_SETTINGS = """
seeds: 1
meta:
  families:
    lock: {test: {changing: 1}, methods: %s}
    riverswim:
  methods: {no-bias: , mine: {kind: low-bias, regularisation: 3%s}}
"""


def test_a_familys_settings_for_a_method_reach_that_pair_alone(write):
    def keys(*texts):
        return {run.name: run.key for run in expand(load_study(write(OWN_SETTINGS % texts))[0])}

    plain, everywhere = keys("{}", ""), keys("{}", ", bonus_scale: 0.1")
    pair = "lock/mine/seed0"
    assert keys("{mine: {bonus_scale: 0.1}}", "") == plain | {pair: everywhere[pair]} != plain


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ("{low-bias: {bonus_scale: 1}}", "unknown method of this study 'low-bias'"),
        ("{mine: {bonus: 1}}", "mine.bonus: .*'bonus_scale'"),
        ("{mine: {bonus_scale: -1}}", "mine.bonus_scale: must be greater"),
        ("[mine]", "lock.methods: must be"),
    ],
)
def test_a_familys_settings_for_a_method_are_checked(write, written, cause):
    with pytest.raises(InputError, match=f"line 4: .*{cause}"):
        load_study(write(OWN_SETTINGS % (written, "")))
