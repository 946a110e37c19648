"""Replays of a few test tasks under other settings, which put the theory to the test."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from carryover.matrixrl.agent import Trial
from carryover.matrixrl.estimators import MAX_REGULARISATION, oracle, paper_regularisation
from carryover.matrixrl.mdp import TaskFamily
from carryover.matrixrl.settings import MetaMethod

THEORY_SCALE = 1.0
BONUS_SCALES = (3e-5, 1e-4, 3e-4, 1e-3, 3e-3, 1e-2, 0.1, THEORY_SCALE)
REGULARISATIONS = (1e-4, 1e-2, 1.0, 10.0, 100.0, 1e4, 1e6, 1e9, MAX_REGULARISATION)
VARIANCE_SHARES = (1e-6, 1e-4, 1e-3, 1e-2, 0.1, 1.0)


@dataclass(frozen=True)
class Probe:
    """One point of the sweep `name`. `theory` marks the value that the paper prescribes."""

    name: str
    value: float
    trials: list[Trial]
    theory: bool = False


def probes(family: TaskFamily, method: MetaMethod, trials: Sequence[Trial]) -> Iterator[Probe]:
    """`trials` are test tasks as the method meets them after training."""
    if not trials or method.kind == "frozen":
        return
    for scale in BONUS_SCALES:
        scaled = [replace(trial, bonus_scale=scale) for trial in trials]
        yield Probe("bonus-scale", scale, scaled, scale == THEORY_SCALE)
    if method.kind == "oracle":
        yield from _regularisation_probes(family, trials)
        yield from _variance_probes(family, trials)


def _regularisation_probes(family: TaskFamily, trials: Sequence[Trial]) -> Iterator[Probe]:
    world, cores = family.world, family.cores
    papers = paper_regularisation(world, cores.variance)
    for value in sorted({*REGULARISATIONS, papers}):
        from_mean = [
            replace(trial, prior=oracle(world, cores.mean, trial.task.core, cores.variance, value))
            for trial in trials
        ]
        yield Probe("lambda-mean-core", value, from_mean, value == papers)
    tasks = [trial.task for trial in trials]
    for value in REGULARISATIONS:
        from_truth = [
            Trial(t, oracle(world, t.core, t.core, 0, value), THEORY_SCALE) for t in tasks
        ]
        yield Probe("lambda-true-core", value, from_truth)


def _variance_probes(family: TaskFamily, trials: Sequence[Trial]) -> Iterator[Probe]:
    """A core moved toward the mean is still a core, so any family can be narrowed."""
    mean = family.cores.mean
    for variance, share in {s * family.cores.variance: s for s in VARIANCE_SHARES}.items():
        narrowed = []
        for trial in trials:
            core = mean + share**0.5 * (trial.task.core - mean)
            prior = oracle(family.world, mean, core, variance, None)
            narrowed.append(Trial(replace(trial.task, core=core), prior, trial.bonus_scale))
        yield Probe("variance", variance, narrowed)
