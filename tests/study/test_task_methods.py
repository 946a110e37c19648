"""A method's hyperparameters for one task, written under that task's `methods`."""

import pytest

from carryover.errors import InputError
from carryover.report.latex import _options
from carryover.staleness.revisions import expand
from carryover.study.load import load_study
from carryover.workflow.checks.study import check_study
from carryover.workflow.plan import make_plan

STUDY = """\
seeds: 1
transfer:
  ppo: {epochs: 3}
  tasks:
    fat-cheetah:
    rewired-cheetah:
      methods:
        scratch:
        warm-start: %s
  methods:
    scratch:
    warm-start: %s
"""
RATE = "{ppo: {learning_rate: 0.02}}"


def runs_of(write, on_task, on_method):
    study = load_study(write(STUDY % (on_task, on_method)))[0]
    return {(run.task, run.method): run for run in expand(study)}


def test_a_tasks_value_changes_that_methods_run_on_that_task_alone(write):
    plain = "{ppo: {learning_rate: 0.01, initial_log_std: -2}}"
    before, after = runs_of(write, "", plain), runs_of(write, RATE, plain)
    pair = "rewired-cheetah", "warm-start"
    assert [each for each in before if before[each].key != after[each].key] == [pair]
    ppo = after[pair].spec.ppo
    assert (ppo.learning_rate, ppo.initial_log_std, ppo.epochs) == (0.02, -2, 3)


def test_the_run_is_the_same_wherever_the_value_is_written(write):
    pair = "rewired-cheetah", "warm-start"
    assert runs_of(write, RATE, "")[pair].key == runs_of(write, "", RATE)[pair].key


def test_a_tasks_value_reaches_each_value_of_a_sweep(write):
    runs = runs_of(write, RATE, "{ppo: {epochs: {sweep: [1, 2]}}}")
    found = [
        run.spec.ppo for (task, name), run in runs.items() if "@" in name and "rewired" in task
    ]
    assert [(ppo.learning_rate, ppo.epochs) for ppo in found] == [(0.02, 1), (0.02, 2)]


def test_a_paper_can_quote_the_value_only_with_its_task(write):
    study = load_study(write(STUDY % (RATE, "{ppo: {learning_rate: 0.01}}")))[0]
    key = "method", "warm-start", "ppo.learning_rate"
    quoted = {keys[3:]: text for keys, text in _options(study.transfer) if keys[:3] == key}
    assert quoted == {("fat-cheetah",): "0.01", ("rewired-cheetah",): "0.02"}


@pytest.mark.parametrize(
    ("on_task", "on_method", "cause"),
    [
        ("{ppo: {learning_rat: 1}}", "", "line 9.*warm-start.ppo.learning_rat.*learning_rate"),
        ("{ppo: {learning_rate: -1}}", "", "line 9.*warm-start.ppo.learning_rate"),
        ("{learning_rate: 1}", "", "line 9.*only a method's hyperparameters"),
        ("0.01", "", "line 9.*only a method's hyperparameters"),
        (RATE, "{ppo: {learning_rate: {tune: [0.1, 0.2]}}}", "line 9.*`sweep` or `tune`"),
        ("{ppo: {hidden: [8]}}", "", "starts from the source policy's weights"),
    ],
)
def test_a_wrong_value_is_refused_before_training(write, on_task, on_method, cause):
    with pytest.raises(InputError, match=cause):
        check_study(make_plan(write(STUDY % (on_task, on_method))))
