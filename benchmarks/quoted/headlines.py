"""The README's findings. Each sentence asserts that the tables settle what it says."""

from sources import atl_over_others, bullets, means_of, outcomes_of, study_named, tables_of

from carryover.analysis.names import Names
from carryover.report.answer import Section, answer, as_text


def demo_answer():
    tables = tables_of("quick")
    verdicts = answer(Names.of(study_named("quick"), tables), tables)[0]
    return f"```text\n{as_text([Section(verdicts.title, verdicts.first[:2])])}  ...\n```"


def _reversed_motors():
    assert set(outcomes_of("atl", "area").loc["rewired-cheetah", "atl"]) == {"better"}
    ratios = atl_over_others("atl").loc["rewired-cheetah"]
    return (
        "**With two motors reversed, Adapt-to-Learn learns fastest.** Its mean return over "
        f"training is {ratios['scratch']:.1f} times that of training from scratch, and "
        f"{ratios['warm-start']:.1f} times that of fine-tuning. This is "
        "[our version](docs/adapt-to-learn.md) of the method."
    )


def _papers_tasks():
    outcomes = outcomes_of("atl", "area").loc[:, "atl", "warm-start"]
    tasks = ["fat-cheetah", "fat-walker", "grippy-hopper"]
    assert set(outcomes[tasks]) == {"worse"}
    ratios = 1 / atl_over_others("atl").loc[tasks, "warm-start"]
    return (
        "**On the paper's three robots, plain fine-tuning learns faster.** Its mean return over "
        f"training is {ratios.min():.1f} to {ratios.max():.1f} times that of Adapt-to-Learn, in "
        "runs of 100k steps. The paper, with longer runs, found the opposite."
    )


def _known_range():
    outcomes = outcomes_of("fleet", "final_return").loc[:, "calibrate", "rma"]
    assert (outcomes["inside"], outcomes["outside"]) == ("worse", "better")
    return (
        "**Training on a range of cheetahs works best for a new cheetah inside that range.** For "
        "a cheetah outside the range, it is better to train in a simulator fitted to that cheetah."
    )


def _matrixrl():
    outcomes = outcomes_of("tuned-families", "transfer_regret").xs("low-bias", level="method")
    outcomes = outcomes.drop("identical-rivers", level="task")  # the positive control
    won = outcomes[outcomes == "better"].index.get_level_values("task")
    regret = means_of("tuned-families", "transfer_regret").loc[won]
    saved = (1 - regret["low-bias"] / regret["no-bias"]).median()
    assert "worse" not in set(outcomes)
    return (
        f"**BUC-MatrixRL's meta-learning works.** On {len(won)} of {len(outcomes)} families of "
        "small MDPs, its `low-bias` variant has less regret than learning each task alone. On "
        f"those {len(won)} families, the median drop in regret is {saved:.0%}."
    )


def headlines():
    findings = _reversed_motors, _papers_tasks, _known_range, _matrixrl
    return bullets(finding() for finding in findings)
