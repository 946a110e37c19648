"""Study files as people write them, right and wrong."""

import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import carryover
from carryover.errors import InputError
from carryover.staleness.revisions import expand
from carryover.study.load import load_study

CLEAN = """\
seeds: 2
transfer:
  target_steps: 500000
  ppo: {learning_rate: 0.001}
  tasks:
    heavy:
      robot: Hopper-v5
      shift:
        gravity: -15
        mass: {torso: x1.5}
  methods:
    scratch:
    atl:
"""
SHIFT = "        gravity: -15\n        mass: {torso: x1.5}\n"
METHODS = "  methods:\n    scratch:\n    atl:\n"


def load(write, text):
    return load_study(write(text))[0]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n").encode(),
        "---\n# é\n" + CLEAN.replace("\n", "  \n"),
        CLEAN.replace("0.001", "1e-3"),
        CLEAN.replace("0.001", '"0.001"'),
        *(
            CLEAN.replace("500000", n)
            for n in ("500k", "5e5", "0.5M", "500_000", "500K", "500000.0")
        ),
        CLEAN.replace("seeds: 2", "seeds: [1, 0]"),
        CLEAN.replace("x1.5", "X1.50"),
        CLEAN.replace(SHIFT, "".join(reversed(SHIFT.splitlines(keepends=True)))),
        CLEAN.replace(METHODS, "  methods: [atl, scratch]\n"),
        CLEAN.replace(METHODS, "  methods:\n  - scratch\n  - atl: {beta: 0.1}\n"),
        CLEAN.replace("robot: Hopper-v5", "<<: {robot: Hopper-v5}"),
    ],
)
def test_other_spellings_give_the_clean_study(write, text):
    assert load(write, text).model_dump_json() == load(write, CLEAN).model_dump_json()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("target_steps", "target_step", r"line 3: .*unknown key 'target_step'.*'target_steps'"),
        ("learning_rate", "learnig_rate", r"line 4: .*'learnig_rate'.*'learning_rate'"),
        ("gravity", "gravty", r"line 9: transfer.tasks.heavy.shift.gravty: .*'gravity'"),
        ("atl:", "atll:", r"line 13: .*unknown method 'atll'.*'atl'"),
        ("atl:", "atl: {beta: 1.5}", r"line 13: .*beta: must be less than or equal to 1"),
        ("atl:", "atl: {sigma: 1}", r"line 13: .*atl.sigma: unknown key"),
        ("atl:", "atl: {ppo: {gama: 1}}", r"line 13: .*atl.ppo.gama: .*'gamma'"),
        ("atl:", "atl: {ppo: {rollout_steps: 1M}}", r"line 13: .*at most 65536"),
        ("atl:", "scratch:", r"line 13: duplicate key 'scratch', first on line 12"),
        ("atl:", "Scratch: {kind: atl}", "differ only in case"),
        ("atl:", "source: {kind: atl}", "source policies go by this label"),
        *(
            ("atl:", f"{x!r}: {{kind: atl}}", "label")
            for x in ("a/b", "..", "=1", "a b", "<b>", "5%")
        ),
        ("atl:", "mine: {kind: 'nowhere:Method'}", "line 13: .*cannot import 'nowhere'"),
        ("atl:", "nowhere:Method:", 'line 13: .*mine: {kind: "nowhere:Method"}'),
        ("  methods:", "methods:", "line 11: methods: .*under `transfer` or `meta`. Indent"),
        ("seeds: 2", "episodes: 2", "line 1: episodes: .*under `meta`. Indent"),
        ("atl:", "atl: {beta_rate: [0.5, 1]}", "line 13: .*write {sweep: "),
        ("atl:", "atl: {start: [random, source]}", "line 13: .*write {sweep: "),
        ("-15", "[-5, -15]", "line 9: .*write {sweep: "),
        ("500000", "[1k, 2k]", "line 3: .*write {sweep: "),
        ("x1.5", "-2", r"line 10: .*mass.torso: must be above 0, not -2"),
        ("-15", ".nan", "line 9: .*finite"),
        ("-15", "-9,81", "line 9: .*neither a number"),
        ("-15", "", "line 9: .*value is missing"),
        ("-15", "!!python/object/apply:os.getcwd []", "line 9: .*means nothing"),
        ("gravity: -15", "action_delay: 101", "line 9: .*from 0 to 100"),
        ("gravity: -15", "action_delay: -1", "line 9: .*from 0 to 100"),
        ("gravity: -15", "length: 0", "line 9: .*above 0"),
        ("{torso:", "{*:", "line 10: .*quotes"),
        ("500000", "-1", "line 3: .*greater than or equal to 0"),
        ("500000", "500,000", "line 3: .*500k"),
        ("500000", "true", "line 3: .*not a whole number"),
        ("seeds: 2", "seeds: [1, 1]", "line 1: seeds: duplicate seed 1"),
        ("seeds: 2", "seeds: 0, 1", "line 1: .*brackets"),
        ("seeds: 2", "seeds: 9000", "18000 runs, past the limit"),
        ("      shift:\n" + SHIFT, "", "needs a `shift`"),
        ("      robot: Hopper-v5\n", "", "line 6: .*unknown built-in task 'heavy'.*`robot`"),
        ("seeds: 2", "seeds:\N{NO-BREAK SPACE}2", "line 2: .*a plain space follows each colon"),
        ("  tasks:", "\ttasks:", "line 5: .*tab"),
        ("-15", "[" * 500 + "]" * 500, "nesting"),
        ("-15", "&a [*a]", "nesting"),
        ("-15", "{sweep: []}", "line 9: .*write a sweep as"),
        ("-15", "{sweep: [1, 1.0]}", "line 9: .*twice"),
        (CLEAN, "", "empty"),
        (CLEAN, "- a", "keys and values"),
        (CLEAN, "#" * 70_000, "larger than the limit"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_input_names_its_line_and_cause(write, old, new, message):
    with pytest.raises(InputError, match=f"^study.yaml: .*{message}"):
        load(write, CLEAN.replace(old, new))


def test_aliases_cannot_expand_without_bound(write):
    lines = [f"a{i + 1}: &a{i + 1} [{', '.join([f'*a{i}'] * 9)}]" for i in range(9)]
    with pytest.raises(InputError, match="aliases expand"):
        load(write, "\n".join(["a0: &a0 x", *lines]))


@pytest.mark.parametrize("label", ["007", "null", "NA", "1e3", "true", "a_b"])
def test_labels_stay_as_written(write, label):
    assert list(load(write, CLEAN.replace("heavy", label)).transfer.tasks) == [label]


def test_the_method_wins_over_the_task_and_the_task_over_the_study(write):
    part = load(
        write,
        """
        transfer:
          ppo: {gamma: 0.1, clip: 0.1, epochs: 1}
          tasks:
            fat-cheetah: {ppo: {gamma: 0.2, clip: 0.2}, shift: {gravity: -20}}
          methods:
            scratch: {ppo: {gamma: 0.3}}
        """,
    ).transfer
    task = part.tasks["fat-cheetah"]
    ppo = part.methods["scratch"].learning_on(task)["ppo"]
    assert (ppo.gamma, ppo.clip, ppo.epochs) == (0.3, 0.2, 1)
    assert (task.shift.gravity, task.shift.total_mass) == (-20, 35)


def test_sweeps_expand_into_labelled_entries(write):
    text = CLEAN.replace("x1.5", "{sweep: [x10, x2.50]}").replace(
        "atl:", "atl: {beta_rate: {sweep: [1e-1, 2]}, ppo: {hidden: {sweep: [[8, 4]]}}}"
    )
    text += "meta:\n  episodes: {sweep: [1k, 20]}\n  families: [riverswim]\n  methods: [oracle]\n"
    study = load(write, text)
    tasks, methods = study.transfer.tasks, study.transfer.methods
    assert list(tasks) == ["heavy@mass.torso=x2.5", "heavy@mass.torso=x10"]
    assert [task.shift.mass["torso"] for task in tasks.values()] == ["x2.5", "x10.0"]
    assert methods["atl@beta_rate=0.1@ppo.hidden=8x4"].settings.beta_rate == 0.1
    assert methods["atl@beta_rate=2@ppo.hidden=8x4"].ppo == {"hidden": [8, 4]}
    assert study.meta.families["riverswim@episodes=1000"].episodes == 1000
    assert len(study.swept) == 6


def test_a_huge_sweep_is_refused_before_it_is_expanded(write):
    values = json.dumps({"sweep": [n / 100 for n in range(1, 100)]})
    keys = ", ".join(f"{key}: {values}" for key in ("beta", "sigma", "beta_rate", "beta_horizon"))
    with pytest.raises(InputError, match=f"{2 * (99**4 + 1)} runs, past the limit"):
        load(write, CLEAN.replace("atl:", f"atl: {{{keys}}}"))


VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.sampled_from(["x2", "atl", "a:b", ""]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(
            st.sampled_from(["sweep", "kind", "ppo", "mass", "robot"]), inner, max_size=2
        )
    ),
    max_leaves=4,
)
PLACES = [
    "seeds",
    "venue",
    "meta",
    "transfer",
    *(f"transfer {key}" for key in ("tasks", "methods", "ppo", "evaluation", "tasks t")),
    *(
        f"transfer tasks t {k}"
        for k in ("robot", "shift", "source", "source_policy", "xml_file", "kind")
    ),
    *(f"transfer methods atl {key}" for key in ("kind", "ppo", "beta", "target_steps")),
]


@settings(
    derandomize=True, max_examples=300, deadline=None, suppress_health_check=list(HealthCheck)
)
@given(st.sampled_from(PLACES), VALUES)
def test_any_value_anywhere_loads_or_is_refused_cleanly(write, place, value):
    task = {"robot": "Hopper-v5", "shift": {}}
    inner = study = {"transfer": {"tasks": {"t": task}, "methods": {"atl": {}}}}
    *parents, key = place.split()
    for parent in parents:
        inner = inner[parent]
    inner[key] = value
    try:
        assert load(write, json.dumps(study)).seeds
    except InputError as error:
        assert str(error).startswith("study.yaml: line 1: ")


def aliased(length, copies, more=""):
    return f"""
        seeds: 1
        transfer:
          source_steps: 64
          target_steps: 32
          evaluation: {{points: 1, episodes: 1}}
          tasks: [slippery-hopper]
          methods:
            m: {{kind: "lab:Mine", a: &a {"x" * length}, b: [{"*a," * copies}] {more}}}
        """


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        (aliased(30_000, 7000), "aliases expand past the limit of 1000000 characters"),
        (aliased(30_000, 20, f", c: {{sweep: {list(range(99))}}}"), "past the limit of 20,000,000"),
    ],
    ids=["aliases", "sweeps"],
)
def test_limits_apply_to_the_expanded_study(write, text, limit):
    with pytest.raises(InputError, match=limit):
        load_study(write(text))


def test_options_too_long_for_a_command_line_reach_the_method(write, command):
    write(
        "import carryover\nclass Mine(carryover.Method):\n def after_update(self):\n"
        "  return {'size': len(''.join(self.context.options['b']))}",
        "lab.py",
    )
    assert command("run", write(aliased(30_000, 5))).status == 0
    assert carryover.load_results("results/study")["progress"]["size"].dropna().tolist() == [
        150_000
    ]


@pytest.mark.parametrize(
    ("written", "warmups"),
    [
        ("", [4000, 5000, 800, 100]),
        ("warmup_steps: 5000", [5000] * 4),
        ("preset: textbook", [100] * 4),
    ],
)
def test_sacs_default_warm_up_leaves_a_short_run_its_updates(write, written, warmups):
    study = f"""
    seeds: 1
    transfer:
      learner: sac
      source_steps: 20k
      sac: {{{written}}}
      tasks: [fat-cheetah]
      methods: {{a: {{kind: sac-tune}}, b: {{kind: scratch, target_steps: 4k}},
                c: {{kind: darc, simulator_steps: 300}}}}
    """
    assert [run.spec.sac.warmup_steps for run in expand(load_study(write(study))[0])] == warmups
