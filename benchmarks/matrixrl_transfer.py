"""Transfer regret after 40 training tasks, with default settings, on seeds 0 to 4.

OMP_NUM_THREADS=1 python benchmarks/matrixrl_transfer.py > benchmarks/results/matrixrl-transfer.csv

The tasks and regrets are those of a study. Here the seeds share a batch, which is faster.
"""

from collections.abc import Iterable

import numpy as np

from carryover.analysis.intervals import t_interval
from carryover.matrixrl.agent import Trial
from carryover.matrixrl.estimators import oracle
from carryover.matrixrl.experiment import TEST_STREAM, TRAINING_STREAM
from carryover.matrixrl.families import build_family
from carryover.matrixrl.gram import Array
from carryover.matrixrl.learner import score_method, train_biases
from carryover.study.meta import METHOD_KINDS, MetaMethod
from carryover.study.meta_families import AnyFamily, Misaligned, RandomMDP, RiverSwim

SEEDS = range(5)
DOES_NO_HARM = ("no-bias", "empirical-bayes")
FAMILIES: dict[str, tuple[AnyFamily, Iterable[str]]] = {
    "riverswim-200": (RiverSwim(concentration=200), METHOD_KINDS),
    "random-10": (RandomMDP(concentration=10), METHOD_KINDS),
    "riverswim-2": (RiverSwim(concentration=2), DOES_NO_HARM),
    "misaligned": (Misaligned(), DOES_NO_HARM),
}


def regrets(spec: AnyFamily, method: MetaMethod) -> Array:
    """The mean over test tasks, (seeds, episodes)."""
    family = build_family(spec)
    world, cores = family.world, family.cores
    tasks = [task for seed in SEEDS for task in family.tasks(spec.test_tasks, seed, TEST_STREAM)]
    count = spec.train_tasks if method.learns_bias else 0
    if method.kind == "oracle":
        priors = [oracle(world, cores.mean, task.core, cores.variance, None) for task in tasks]
    else:
        sequences = [family.tasks(count, seed, TRAINING_STREAM) for seed in SEEDS]
        trainings = train_biases(world, method, sequences)
        priors = [one.priors[count] for one in trainings for _ in range(spec.test_tasks)]
    trials = [Trial(*pair, method.bonus_scale) for pair in zip(tasks, priors, strict=True)]
    found = np.array([result.regret for result in score_method(world, method, trials)])
    return np.asarray(found.reshape(len(SEEDS), spec.test_tasks, -1).mean(1))


def main() -> None:
    print("family,method,transfer_regret,low,high,second_half")
    for label, (spec, kinds) in FAMILIES.items():
        for kind in kinds:
            regret = regrets(spec, METHOD_KINDS[kind].model_validate({}))
            total, late = t_interval(regret.sum(1)), regret[:, spec.episodes // 2 :].sum(1).mean()
            numbers = (total.value, total.low, total.high, late)
            print(label, kind, *(f"{number:.2f}" for number in numbers), sep=",")


if __name__ == "__main__":
    main()
