import pytest

from carryover.workflow.live_curves import LiveCurves
from carryover.workflow.plan import make_plan

events = pytest.importorskip("tensorboard.backend.event_processing.event_accumulator")


def test_tensorboard_sees_a_runs_rows_while_it_trains_and_each_once(write):
    plan = make_plan(write("seeds: 1\ntransfer: {tasks: [icy-cheetah], methods: [scratch]}"))
    (run,), live = plan.runs, LiveCurves(plan, plan.runs)

    def seen(tag):
        reader = events.EventAccumulator(str(next(live.folder.glob("*/*/*")))).Reload()
        return [(one.step, one.tensor_proto.float_val[0]) for one in reader.Tensors(tag)]

    write("steps,kl\n10,0.5\n20,0.2", f".store/{run.key}.partial/progress.csv")
    live.update()
    assert seen("training/kl") == [(10, 0.5)]
    write("steps,kl,late\n10,0.5,\n20,0.25,1\n", plan.folder(run) / "progress.csv")
    write("steps,return,on_grid\n0,7,1\n", plan.folder(run) / "curve.csv")
    write("", plan.folder(run) / "run.json")
    live.close()
    assert seen("training/kl") == [(10, 0.5), (20, 0.25)]
    assert seen("evaluation/return") == [(0, 7)]
