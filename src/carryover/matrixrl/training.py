"""One run: a method meets a family's training tasks, and is measured on its test tasks.

Probes replay a few test tasks under other settings, to put the theory to the test.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
from safetensors.numpy import save

from carryover.arrays import Array
from carryover.matrixrl import bounds
from carryover.matrixrl.agent import Regrets, TaskPrior, Trial
from carryover.matrixrl.estimators import MAX_REGULARISATION, Finished, oracle, paper_regularisation
from carryover.matrixrl.families import build_families, measure
from carryover.matrixrl.learner import checkpoints, score_method, train_bias
from carryover.matrixrl.mdp import MdpTask, TaskFamily, World
from carryover.matrixrl.settings import MetaMethod, MetaRun
from carryover.store.folder import write_csv, write_json

THEORY_SCALE = 1.0
BONUS_SCALES = (3e-5, 1e-4, 3e-4, 1e-3, 3e-3, 1e-2, 0.1, THEORY_SCALE)
REGULARISATIONS = (1e-4, 1e-2, 1.0, 10.0, 100.0, 1e4, 1e6, 1e9, MAX_REGULARISATION)
VARIANCE_SHARES = (1e-6, 1e-4, 1e-3, 1e-2, 0.1, 1.0)
TRAINING_STREAM, TEST_STREAM = 1, 2
Row = dict[str, float | str]


@dataclass(frozen=True)
class Probe:
    """One point of the sweep `name`. `theory` marks the value that the paper prescribes."""

    name: str
    value: float
    trials: list[Trial]
    theory: bool = False


def probes(family: TaskFamily, method: MetaMethod, trials: Sequence[Trial]) -> Iterator[Probe]:
    """Yields the points of each sweep. `trials` are test tasks, with the trained prior."""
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
    """Yields the test tasks with their cores moved toward the mean, for each smaller variance."""
    mean = family.cores.mean
    for variance, share in {s * family.cores.variance: s for s in VARIANCE_SHARES}.items():
        narrowed = []
        for trial in trials:
            core = mean + share**0.5 * (trial.task.core - mean)
            prior = oracle(family.world, mean, core, variance, None)
            narrowed.append(Trial(replace(trial.task, core=core), prior, trial.bonus_scale))
        yield Probe("variance", variance, narrowed)


@dataclass(frozen=True)
class MetaResult:
    """A run's results: `biases` has W by the number of tasks seen, and `tables` rows by name."""

    family: dict[str, float]
    biases: dict[int, Array]
    tables: dict[str, list[Row]]


def run_experiment(spec: MetaRun) -> MetaResult:
    training, test = build_families(spec.family)
    method, points = spec.method, checkpoints(spec.family.train_tasks)
    count = spec.family.train_tasks if method.learns_bias else 0
    train_tasks = training.tasks(count, spec.seed, TRAINING_STREAM)
    history, trials = _prepare(spec, training, test, train_tasks)
    sweeps = list(probes(test, method, trials[count][: spec.family.probe_tasks]))

    # One batch for everything, since NumPy's overhead is most of a small batch's cost.
    groups = [*trials.values(), *(probe.trials for probe in sweeps)]
    flat = iter(score_method(test.world, method, [trial for group in groups for trial in group]))
    scores = {seen: list(islice(flat, len(group))) for seen, group in trials.items()}
    probed = [(probe, list(islice(flat, len(probe.trials)))) for probe in sweeps]

    curve: list[Row] = []
    for point in points:
        seen = min(point, count)
        bias = _bias_facts(
            method.kind, training, train_tasks[:seen], history, trials[seen][0].prior
        )
        curve.append({"tasks_seen": point, "transfer_regret": _mean_regret(scores[seen]), **bias})
    by_episode = np.mean([result.regret for result in scores[count]], 0).tolist()
    tables: dict[str, list[Row]] = {
        "regret": curve,
        "episodes": [{"episode": at, "regret": regret} for at, regret in enumerate(by_episode, 1)],
        "probes": [_probe_row(probe, results) for probe, results in probed],
        "bounds": [
            row
            for probe, results in probed
            if probe.name == "bonus-scale" and probe.theory
            for row in _theorems(method, test, probe.trials, results)
        ],
    }
    biases = {seen: group[0].prior.bias for seen, group in trials.items()}
    return MetaResult(measure(training, test), biases, tables)


def _prepare(
    spec: MetaRun, training: TaskFamily, test: TaskFamily, train_tasks: Sequence[MdpTask]
) -> tuple[list[Finished], dict[int, list[Trial]]]:
    """Train, and pair the test tasks with the prior of each checkpoint."""
    method, cores = spec.method, test.cores
    tasks = test.tasks(spec.family.test_tasks, spec.seed, TEST_STREAM)
    if method.kind == "oracle":
        fixed = method.regularisation
        priors = [oracle(test.world, cores.mean, t.core, cores.variance, fixed) for t in tasks]
        return [], {
            0: [Trial(*pair, method.bonus_scale) for pair in zip(tasks, priors, strict=True)]
        }
    learned = train_bias(training.world, method, train_tasks)
    return learned.history, {
        seen: [Trial(task, prior, method.scale_after(seen)) for task in tasks]
        for seen, prior in learned.priors.items()
    }


def _mean_regret(scores: Sequence[Regrets]) -> float:
    return float(np.mean([result.regret.sum() for result in scores]))


def _bias_facts(
    kind: str,
    family: TaskFamily,
    tasks: Sequence[MdpTask],
    history: Sequence[Finished],
    prior: TaskPrior,
) -> Row:
    """Returns a row with the learned bias's distance from the family's mean, and any bound."""
    world, mean, regularisation = family.world, family.cores.mean, float(prior.regularisation)
    row: Row = {"lambda": regularisation, "bias_error": float(np.linalg.norm(prior.bias - mean))}
    if not tasks:
        return row
    history, cores = history[: len(tasks)], np.array([task.core for task in tasks])
    if kind == "low-bias":
        row["bias_bound"] = bounds.low_bias_error_bound(world, history, cores, mean)
    if kind == "high-bias":
        row["bias_bound"] = bounds.high_bias_error_bound(
            world, history, cores, mean, regularisation
        )
    nu_min, sigma_max = bounds.alignment(world, history, regularisation)
    return row | {"nu_min": nu_min, "sigma_max": float(sigma_max.max())}


def _probe_row(probe: Probe, scores: Sequence[Regrets]) -> Row:
    return {
        "probe": probe.name,
        "point": probe.value,
        "theory": int(probe.theory),
        "regret": _mean_regret(scores),
        "tasks": len(scores),
        "covered": sum(result.covered for result in scores),
    }


def _theorems(
    method: MetaMethod, family: TaskFamily, trials: Sequence[Trial], scores: Sequence[Regrets]
) -> Iterator[Row]:
    """Yields a row for each theorem that applies: its bound, and the regret at bonus scale 1."""
    world, cores, prior = family.world, family.cores, trials[0].prior
    regrets = np.array([result.regret.sum() for result in scores])
    ceilings = bounds.largest_regret(world, np.array([trial.task.core for trial in trials]))

    def row(theorem: str, tasks: slice, formula: Callable[..., float], **terms: float) -> Row:
        bound: Callable[[World], float]
        bound = partial(formula, regularisation=float(prior.regularisation), **terms)
        ceiling = float(ceilings[tasks].mean())
        return {
            "theorem": theorem,
            "regret": float(regrets[tasks].mean()),
            "bound": bound(world),
            "ceiling": ceiling,
            "episodes_to_bind": bounds.episodes_to_bind(world, bound, ceiling),
        }

    every = slice(None)
    if not method.learns_bias:
        singles = (
            row(
                "single-task", slice(at, at + 1), bounds.task_regret_bound, distance=float(distance)
            )
            for at, distance in enumerate(trial.prior.distance for trial in trials)
        )
        yield max(singles, key=lambda one: float(one["regret"]) / float(one["bound"]))
        variance = cores.variance_around(prior.bias)
        yield row("fixed-bias", every, bounds.transfer_regret_bound, variance=variance)
    # This theorem is stated for the paper's λ alone.
    if method.kind in ("low-bias", "high-bias") and method.regularisation is None:
        error = float(np.linalg.norm(prior.bias - cores.mean))
        terms = {"variance": cores.variance, "bias_error": error}
        yield row("learned-bias", every, bounds.learned_regret_bound, **terms)


def train(spec: MetaRun, folder: Path) -> list[str]:
    """Write the run's files into `folder`, and return their names."""
    outcome = run_experiment(spec)
    tables = {f"{name}.csv": rows for name, rows in outcome.tables.items() if rows}
    for name, rows in tables.items():
        write_csv(folder / name, rows)
    biases = {f"after_{seen}": np.ascontiguousarray(bias) for seen, bias in outcome.biases.items()}
    biases["bias"] = biases[f"after_{max(outcome.biases)}"]
    (folder / "bias.safetensors").write_bytes(save(biases))
    write_json(folder / "result.json", outcome.tables["regret"][-1] | {"family": outcome.family})
    return [*tables, "bias.safetensors", "result.json"]
