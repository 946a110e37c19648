"""Adapt-to-Learn's two bounds, set against exact values on small MDPs with rewards in [0, 1]."""

import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import bdtr, bdtrc

from carryover.analysis.intervals import brief
from carryover.analysis.verdicts import (
    INCONCLUSIVE,
    NOT_REPRODUCED,
    REPRODUCED,
    VACUOUS_BOUND,
    Claim,
    Verdict,
)
from carryover.arrays import Array
from carryover.papers.atl.roles import TITLE

_VALUE_BOUND = "A policy's values under two models differ by at most γε/(1−γ)² (Lemma VI.3), "
STATEMENTS = {
    "value-bound": _VALUE_BOUND + "where ε is the largest L1 distance between their rows.",
    "value-bound-sup-norm": _VALUE_BOUND + "where ε is the sup norm that the proof writes.",
    "sample-bound": "With the number of trajectories in Eq. 17, the policy that looks best is "
    "worse than the best by ε at most δ of the time (Theorem VI.1).",
}
_RANDOM_MODELS = 40


@dataclass(frozen=True)
class Case:
    """One test of a bound. `size` counts states or policies, and `ceiling` is the trivial bound."""

    bound: str
    gamma: float
    size: int
    epsilon: float
    measured: float
    limit: float
    ceiling: float
    models: int = 1


def values(transitions: Array, rewards: Array, gamma: float) -> Array:
    """Solve V = r + γPV for a fixed policy's P [..., states, states] and r [..., states]."""
    system = np.eye(rewards.shape[-1]) - gamma * transitions
    return np.asarray(np.linalg.solve(system, rewards[..., None])[..., 0], dtype=float)


def _model_pairs(states: int, blend: float, random: np.random.Generator) -> list[Array]:
    """Random pairs of nearby models, and two that push the bound: P, P̂ and r of each."""
    ideal, other = random.dirichlet(np.full(states, 0.3), size=(2, _RANDOM_MODELS, states))
    rewards = random.random((_RANDOM_MODELS, states))
    # First, one good state that leaks into a bad one. Second, many small leaks, which add up in
    # the L1 norm and not in the sup norm.
    good = (np.arange(states) < states // 2).astype(float)
    last, uniform = np.eye(states)[[-1] * states], np.full((states, states), 1 / states)
    ideal = np.concatenate([ideal, [np.eye(states), uniform]])
    other = np.concatenate([other, [last, uniform * good / good.mean()]])
    return [ideal, (1 - blend) * ideal + blend * other, np.concatenate([rewards, [good, good]])]


def value_cases() -> Iterator[Case]:
    """For each size, discount, distance and norm, the pair of models that is nearest the bound."""
    random = np.random.default_rng(0)
    for states, gamma, blend in product((2, 8, 32), (0.5, 0.9, 0.99), (0.001, 0.02)):
        ideal, learned, rewards = _model_pairs(states, blend, random)
        gaps = np.abs(values(ideal, rewards, gamma) - values(learned, rewards, gamma)).max(axis=-1)
        for bound, norm in (("value-bound", 1), ("value-bound-sup-norm", np.inf)):
            epsilon = np.linalg.norm(ideal - learned, norm, axis=-1).max(axis=-1)
            limits = gamma * epsilon / (1 - gamma) ** 2
            at = np.argmax(gaps / limits)
            ceiling = 1 / (1 - gamma)
            yield Case(bound, gamma, states, epsilon[at], gaps[at], limits[at], ceiling, len(gaps))


def trajectories_needed(epsilon: float, delta: float, gamma: float, policies: int) -> int:
    """Eq. 17."""
    return math.ceil(2 / (epsilon * (1 - gamma)) ** 2 * math.log(2 * policies / delta))


def failure_chance(trajectories: int, epsilon: float, gamma: float, policies: int) -> float:
    """The exact chance that a policy worse by `epsilon` looks at least as good as the best one.

    A policy's first step decides whether it follows the source for ever, with an intrinsic reward
    of 1 a step, or never. Its chance is near one half, which gives returns the most variance.
    """
    gap = epsilon * (1 - gamma) / gamma
    successes = np.arange(trajectories + 1)
    best = np.diff(bdtr(successes, trajectories, 0.5 + gap / 2), prepend=0.0)
    rival_ties_or_wins = bdtrc(successes - 1, trajectories, 0.5 - gap / 2)
    return float(best @ (1 - (1 - rival_ties_or_wins) ** (policies - 1)))


def sample_cases() -> Iterator[Case]:
    for gamma, policies, epsilon, delta in product((0.5, 0.9), (2, 64), (0.5, 0.9), (0.05, 0.3)):
        needed = trajectories_needed(epsilon, delta, gamma, policies)
        chance, with_one = (failure_chance(n, epsilon, gamma, policies) for n in (needed, 1))
        yield Case("sample-bound", gamma, policies, epsilon, chance, delta, with_one)


def bounds_table() -> pd.DataFrame:
    table = pd.DataFrame(map(asdict, (*value_cases(), *sample_cases())))
    return table.round(9).sort_values(["bound", "gamma", "size", "epsilon"], ignore_index=True)


def judge_bound(cases: pd.DataFrame) -> Verdict:
    """One counterexample refutes a bound. Cases that could not have broken it show nothing."""
    if (cases["measured"] > cases["limit"]).any():
        return NOT_REPRODUCED
    return REPRODUCED if (cases["ceiling"] > cases["limit"]).any() else INCONCLUSIVE


def bound_claims(table: pd.DataFrame) -> Iterator[Claim]:
    for bound, statement in STATEMENTS.items():
        cases = table[table["bound"] == bound]
        worst = cases.iloc[int(np.argmax(cases["measured"] / cases["limit"]))]
        unit = "policies" if bound == "sample-bound" else "states"
        evidence = (
            f"Worst of {cases['models'].sum()} exact cases: {brief(worst['measured'])} against a "
            f"bound of {brief(worst['limit'])}, with {worst['size']} {unit}, "
            f"γ = {worst['gamma']} and ε = {brief(worst['epsilon'])}."
        )
        verdict = judge_bound(cases)
        reason = VACUOUS_BOUND if verdict == INCONCLUSIVE else ""
        yield Claim(bound, "small MDPs", verdict, evidence, TITLE, statement, reason)
