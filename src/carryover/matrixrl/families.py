"""The built-in task families, and their size and spread. Transition tables are (A, S, S) here."""

from collections.abc import Callable

import numpy as np

from carryover.arrays import Array
from carryover.errors import InputError
from carryover.matrixrl import family_settings as settings
from carryover.matrixrl.family_settings import AnyFamily
from carryover.matrixrl.features import Dense, Features, OneHot, same_features
from carryover.matrixrl.mdp import Cores, TaskFamily, World
from carryover.matrixrl.user_arrays import load_family

LEFT, RIGHT = 0, 1
SLIP = 0.1


def build_families(spec: settings.AnyFamily) -> tuple[TaskFamily, TaskFamily]:
    """The families of the training tasks and of the test tasks."""
    training = build_family(spec)
    test = build_family(spec.test) if spec.test else training
    if not same_features(training.world.features, test.world.features):
        raise InputError(
            "the test family has other features than the training family, so a bias cannot carry "
            "over. Give both the same states, actions, φ and ψ",
            ("test",),
        )
    return training, test


def build_family(spec: settings.AnyFamily) -> TaskFamily:
    builders: dict[str, Callable[..., TaskFamily]] = {
        "riverswim": _riverswim,
        "random": _random,
        "low-rank": _low_rank,
        "misaligned": _misaligned,
        "lock": _lock,
        "bridges": _bridges,
        "frozen-lake": _frozen_lake,
        "arrays": load_family,
    }
    return builders[spec.kind](spec)


def dirichlet_rows(mean: Array, concentration: float) -> Cores:
    """Returns cores whose rows are each drawn from Dirichlet(concentration × the mean row)."""
    support = mean > 0
    shape = concentration * mean[support]

    def draw(rng: np.random.Generator) -> Array:
        # Gamma(a) = Gamma(a + 1) U^(1/a). In logarithms, no row underflows to all zeros.
        logs = np.full(mean.shape, -np.inf)
        logs[support] = np.log(rng.gamma(shape + 1)) - rng.exponential(1 / shape)
        rows = np.exp(logs - logs.max(-1, keepdims=True))
        return np.asarray(rows / rows.sum(-1, keepdims=True))

    return Cores(mean, float((mean * (1 - mean)).sum() / (concentration + 1)), draw)


def _family(
    spec: settings.FamilySettings, features: Features, rewards: Array, cores: Cores
) -> TaskFamily:
    start = np.eye(1, rewards.shape[1])[0]
    return TaskFamily(World(features, rewards, start, spec.horizon, spec.episodes), cores)


def _river(states: int) -> Array:
    table = np.zeros((2, states, states))
    table[LEFT] = np.eye(states, k=-1)
    table[LEFT, 0, 0] = 1
    table[RIGHT] = 0.05 * np.eye(states, k=-1) + 0.6 * np.eye(states) + 0.35 * np.eye(states, k=1)
    table[RIGHT, 0, :2] = table[RIGHT, -1, -2:] = 0.4, 0.6
    return table


def _riverswim(spec: settings.RiverSwim) -> TaskFamily:
    rewards = np.zeros((2, spec.states))
    rewards[LEFT, 0], rewards[RIGHT, -1] = 0.005, 1
    cores = dirichlet_rows(_river(spec.states).reshape(-1, spec.states), spec.concentration)
    return _family(spec, OneHot(spec.states, 2), rewards, cores)


def _misaligned(spec: settings.Misaligned) -> TaskFamily:
    """A river whose two actions trade places in some states, which differ from task to task."""
    river, swap = _river(spec.states), spec.misalignment / 2
    change = river[::-1] - river

    def table(swapped: Array | float) -> Array:
        return np.reshape(river + swapped * change, (-1, spec.states))

    def draw(rng: np.random.Generator) -> Array:
        return table((rng.random((spec.states, 1)) < swap).astype(float))

    rewards = np.zeros((2, spec.states))
    rewards[:, 0], rewards[:, -1] = 0.005, 1
    variance = swap * (1 - swap) * float(np.square(change).sum())
    return _family(spec, OneHot(spec.states, 2), rewards, Cores(table(swap), variance, draw))


def _course(
    spec: settings.FamilySettings,
    onward: Array,
    chance: Array,
    draw_open: Callable[[np.random.Generator], Array],
) -> TaskFamily:
    """Returns a family of tasks that differ in which actions are open.

    An open action leads to its state in `onward`, unless it slips. Others lead to the start. Arrays
    are (A, S), and `chance` is the mean of `draw_open`. The last state is absorbing and pays 1.
    """
    actions, states = onward.shape
    unit = np.eye(states)
    closed = np.tile(unit[0], (actions, states, 1))
    closed[:, -1] = unit[-1]
    change = (1 - SLIP) * unit[onward] + SLIP * unit - closed
    change[:, -1] = 0

    def table(is_open: Array) -> Array:
        return np.reshape(closed + is_open[..., None] * change, (-1, states))

    variance = float((chance * (1 - chance) * np.square(change).sum(-1)).sum())
    cores = Cores(table(chance), variance, lambda rng: table(draw_open(rng)))
    return _family(spec, OneHot(states, actions), np.tile(unit[-1], (actions, 1)), cores)


def _lock(spec: settings.Lock) -> TaskFamily:
    """A chain in which one action, the key, leads on. Each task draws the keys of some states."""
    states, keys = np.arange(spec.states), np.eye(spec.actions)
    changing = (np.arange(1, spec.changing + 1) * spec.states - 1) // (spec.changing + 1)
    chance = keys[:, states % spec.actions]
    chance[:, changing] = 1 / spec.actions

    def draw_open(rng: np.random.Generator) -> Array:
        is_open = chance.copy()
        is_open[:, changing] = keys[:, rng.integers(spec.actions, size=spec.changing)]
        return is_open

    onward = np.tile((states + 1) % spec.states, (spec.actions, 1))
    return _course(spec, onward, chance, draw_open)


def _bridges(spec: settings.Bridges) -> TaskFamily:
    """Routes from the start to the goal that each end in a bridge. In each task, one holds."""
    states, routes = np.arange(spec.size.states), np.arange(spec.routes)
    bridges = (routes + 1) * spec.length
    onward = np.tile((states + 1) % len(states), (spec.routes, 1))
    onward[:, 0], onward[:, bridges] = bridges - spec.length + 1, states[-1]

    def opened(holds: Array) -> Array:
        is_open = np.eye(spec.routes)[:, states % spec.routes]
        is_open[:, 0] = 1
        is_open[:, bridges] *= holds
        return is_open

    chance = opened(np.full(spec.routes, 1 / spec.routes))
    return _course(spec, onward, chance, lambda rng: opened(routes == rng.integers(spec.routes)))


def _sparse_rows(rng: np.random.Generator, rows: int, columns: int, branching: int) -> Array:
    kept = rng.random((rows, columns)).argsort(-1) < branching
    weights = kept * rng.exponential(size=(rows, columns))
    return np.asarray(weights / weights.sum(-1, keepdims=True))


def _random(spec: settings.RandomMDP) -> TaskFamily:
    rng = np.random.default_rng(spec.layout)
    mean = _sparse_rows(rng, spec.actions * spec.states, spec.states, spec.branching)
    rewards = rng.random((spec.actions, spec.states))
    cores = dirichlet_rows(mean, spec.concentration)
    return _family(spec, OneHot(spec.states, spec.actions), rewards, cores)


def _low_rank(spec: settings.LowRank) -> TaskFamily:
    """φ mixes d causes, the core sends a cause to d regions, and ψ spreads a region over states.

    Regions overlap, so K_ψ is not diagonal. Their rewards and the core do not depend on S.
    """
    rng = np.random.default_rng(spec.layout)
    mean = _sparse_rows(rng, spec.d, spec.d, branching=3)
    regions = np.eye(spec.d)[np.arange(spec.states) % spec.d]
    rewards = np.tile(regions @ rng.random(spec.d), (spec.actions, 1))
    phi = rng.dirichlet(np.full(spec.d, 1 / spec.d), spec.actions * spec.states)
    psi = regions + 0.1 * rng.dirichlet(np.ones(spec.d), spec.states)
    features = Dense(phi, psi / psi.sum(0))
    return _family(spec, features, rewards, dirichlet_rows(mean, spec.concentration))


def _lake(name: str, slip: float) -> Array:
    # Importing Gymnasium takes longer than a small run of another family.
    from gymnasium.envs.toy_text.frozen_lake import FrozenLakeEnv

    moves = FrozenLakeEnv(map_name=name, success_rate=1 - slip).P
    table = np.zeros((4, len(moves), len(moves)))
    for state, by_action in moves.items():
        for action, outcomes in by_action.items():
            for probability, next_state, *_ in outcomes:
                table[action, state, next_state] += probability
    return table.reshape(-1, len(moves))


def _frozen_lake(spec: settings.FrozenLake) -> TaskFamily:
    """Returns FrozenLake with a uniformly drawn slip. Each step at the goal pays 1.

    Gymnasium pays on arrival, which would make the known rewards depend on the unknown slip.
    """
    least = _lake(spec.map, spec.min_slip)
    change = _lake(spec.map, spec.max_slip) - least
    variance = float(np.square(change).sum()) / 12
    cores = Cores(least + change / 2, variance, lambda rng: least + rng.random() * change)
    states = least.shape[1]
    rewards = np.zeros((4, states))
    rewards[:, -1] = 1
    return _family(spec, OneHot(states, 4), rewards, cores)


def describe(family: AnyFamily) -> dict[str, float]:
    """Build the family, which raises `InputError` if it is not valid, and measure it."""
    return measure(*build_families(family))


def measure(training: TaskFamily, test: TaskFamily) -> dict[str, float]:
    """Returns the family's dimensions, and the variances and deviations of its test cores."""
    cores, regularity = test.cores, test.world.features.regularity
    actions, states = test.world.rewards.shape
    zero = np.zeros_like(cores.mean)
    around_mean, around_zero = cores.deviations_around(cores.mean, zero)
    numbers = {
        "states": states,
        "actions": actions,
        "d": regularity.d,
        "d_next": regularity.d_next,
        "variance": cores.variance,
        "mean_absolute_deviation": around_mean,
        "variance_around_zero": cores.variance_around(zero),
        "deviation_around_zero": around_zero,
    }
    if training is not test:
        numbers["variance_around_training_mean"] = cores.variance_around(training.cores.mean)
    return numbers
