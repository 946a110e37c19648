"""The README's findings. Each sentence asserts that the tables settle what it says."""

from sources import atl_over_others, bullets, means_of, outcomes_of, study_named, tables_of

from carryover.analysis.names import Names
from carryover.report.answer import Section, answer, as_text


def demo_answer():
    tables = tables_of("quick")
    verdicts = answer(Names.of(study_named("quick"), tables), tables)[0]
    return f"```text\n{as_text([Section(verdicts.title, verdicts.first[:2])])}  ...\n```"


def _reversed_motors():
    assert set(outcomes_of("quick", "area").loc["rewired-cheetah", "atl"]) == {"better"}
    ratios = atl_over_others("quick").loc["rewired-cheetah"]
    return (
        "**With two motors reversed, Adapt-to-Learn learns fastest.** Its mean return over "
        f"training is {ratios['scratch']:.1f} times that of training from scratch, and "
        f"{ratios['warm-start']:.1f} times that of fine-tuning. This is "
        "[our version](docs/adapt-to-learn.md) of the method."
    )


def _heavier_robot():
    assert outcomes_of("quick", "area").loc["fat-cheetah", "atl", "warm-start"] == "worse"
    ratio = 1 / atl_over_others("quick").at["fat-cheetah", "warm-start"]
    return (
        "**On a much heavier cheetah, plain fine-tuning learns faster.** Its mean return over "
        f"training is {ratio:.1f} times that of Adapt-to-Learn."
    )


def _matrixrl():
    outcomes = outcomes_of("tuned-families", "transfer_regret").xs("low-bias", level="method")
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
    return bullets(finding() for finding in (_reversed_motors, _heavier_robot, _matrixrl))
