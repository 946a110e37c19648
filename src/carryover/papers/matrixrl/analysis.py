"""What BUC-MatrixRL's theory predicts, judged by fixed rules. Intervals are paired by seed."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd
from scipy.special import bdtrc, stdtrit

from carryover.analysis.intervals import LEVEL, Interval, brief, paired_interval, t_interval
from carryover.analysis.tables import Analysis
from carryover.analysis.verdicts import (
    INCONCLUSIVE,
    NOT_REPRODUCED,
    REPRODUCED,
    Claim,
    Verdict,
    above,
    all_of,
    below,
)
from carryover.study.meta import MetaPart
from carryover.study.study import Study

MATRIXRL = "BUC-MatrixRL"
OUR_HYPOTHESIS = "carryover's own hypothesis"
CLOSE = 0.1
"""A family is close if its variance is at most this share of its variance around 0."""
ZERO_PER_STEP = 1e-5
VANISHED = 0.1
"""Regret has gone toward 0 when at most this share of it is left."""
GAP_LEFT = 0.5
ESTIMATORS = ("low-bias", "high-bias")
ALL_FAMILIES = "all families"

Judgement = tuple[Verdict, str]


class MissingRunsError(Exception):
    """The study lacks what a claim needs, which leaves the claim inconclusive."""


@dataclass(frozen=True)
class Runs:
    """One family's rows of each table, with the label that stands for each kind of method."""

    tables: Mapping[str, pd.DataFrame]
    labels: Mapping[str, str]
    steps: int
    spread: Mapping[Any, Any]

    def present(self, *kinds: str) -> list[str]:
        if found := [kind for kind in kinds if kind in self.labels]:
            return found
        raise MissingRunsError(f"Needs the method {' or '.join(kinds)}.")

    def rows(self, table: str, *kinds: str) -> pd.DataFrame:
        labels = [self.labels[kind] for kind in self.present(*kinds)]
        if table not in self.tables or (rows := self.tables[table]).empty:
            raise MissingRunsError("Needs probe_tasks above 0.")
        return rows[rows["method"].isin(labels)]

    def curve(self, kind: str) -> pd.DataFrame:
        """Transfer regret, with a row per seed and a column per number of tasks seen."""
        rows = self.rows("regret", kind)
        return rows.pivot(index="seed", columns="tasks_seen", values="transfer_regret")

    def learning_curve(self, kind: str) -> pd.DataFrame:
        if (curve := self.curve(kind)).shape[1] < 2:
            raise MissingRunsError("Needs train_tasks above 0.")
        return curve

    def final(self, kind: str) -> "pd.Series[float]":
        return self.curve(kind).iloc[:, -1]

    def probe(self, name: str) -> pd.DataFrame:
        """The oracle's regret, with a row per seed and a column per value of the sweep."""
        rows = self.rows("probes", "oracle")
        return rows[rows["probe"] == name].pivot(index="seed", columns="point", values="regret")

    def closeness(self, variance: float) -> tuple[bool, str]:
        share = variance / self.spread["variance_around_zero"]
        verdict = "close" if share <= CLOSE else f"not close (above {CLOSE}), so no gain is claimed"
        return share <= CLOSE, f"The variance is {brief(share)} of that around 0: {verdict}."


def _guarantees(runs: Runs) -> Judgement:
    """Only `no-bias` and `oracle` have a radius that the theory guarantees."""
    probes = runs.rows("probes", "no-bias", "oracle")
    at_one = probes[(probes["probe"] == "bonus-scale") & (probes["theory"] == 1)]
    tasks, covered = int(at_one["tasks"].sum()), int(at_one["covered"].sum())
    bounds = runs.rows("regret_bounds", "no-bias", "oracle", *ESTIMATORS)
    broken = int((bounds["regret"] > bounds["bound"]).sum())
    vacuous = int((bounds["bound"] >= runs.steps).sum())
    too_many_misses = (
        covered < tasks and bdtrc(tasks - covered - 1, tasks, 1 / runs.steps) < 1 - LEVEL
    )
    verdict: Verdict = REPRODUCED if covered == tasks else INCONCLUSIVE
    return NOT_REPRODUCED if broken or too_many_misses else verdict, (
        f"The set held the true core throughout {covered} of {tasks} tasks (δ = 1/{runs.steps}). "
        f"Regret reached {brief(bounds['regret'].max())} and broke {broken} of {len(bounds)} "
        f"bounds. The smallest is {brief(bounds['bound'].min())}, and {vacuous} are vacuous, since "
        f"regret cannot exceed {runs.steps}."
    )


def _true_core(runs: Runs) -> Judgement:
    sweep = runs.probe("lambda-true-core")
    first, last = (t_interval(sweep.iloc[:, at]) for at in (0, -1))
    zero = ZERO_PER_STEP * runs.steps
    return below(last, zero), (
        f"At scale 1, regret is {first} at λ = {sweep.columns[0]:g} and {last} at "
        f"λ = {sweep.columns[-1]:g}. Below {brief(zero)} counts as zero."
    )


def _mean_core(runs: Runs) -> Judgement:
    saved = paired_interval(runs.final("no-bias"), runs.final("oracle"))
    close, closeness = runs.closeness(runs.spread["variance"])
    evidence = f"{runs.labels['oracle']} saves {saved} of regret. {closeness}"
    return above(saved) if close else INCONCLUSIVE, evidence


def _vanishing_variance(runs: Runs) -> Judgement:
    sweep = runs.probe("variance")
    narrow, wide = sweep.iloc[:, 0], sweep.iloc[:, -1]
    if sweep.shape[1] == 1:
        return INCONCLUSIVE, f"The variance is already 0, where regret is {t_interval(narrow)}."
    return below(paired_interval(narrow, VANISHED * wide)), (
        f"Regret is {t_interval(wide)} at the variance {sweep.columns[-1]:.3g} and "
        f"{t_interval(narrow)} at {sweep.columns[0]:.3g}. At most {VANISHED:.0%} may be left."
    )


def _learned_bias(runs: Runs) -> Judgement:
    kinds = runs.present(*ESTIMATORS)
    baseline = runs.final("no-bias")
    saved = {
        runs.labels[kind]: paired_interval(baseline, runs.learning_curve(kind).iloc[:, -1])
        for kind in kinds
    }
    rows = runs.rows("regret", *kinds).dropna(subset="bias_bound")
    share = float((rows["bias_error"] / rows["bias_bound"]).max())
    shifted = runs.spread.get("variance_around_training_mean", math.nan)
    close, closeness = runs.closeness(runs.spread["variance"] if math.isnan(shifted) else shifted)
    gains = all_of(map(above, saved.values())) if close else INCONCLUSIVE
    savings = "; ".join(f"{label} saves {interval}" for label, interval in saved.items())
    return NOT_REPRODUCED if share > 1 else gains, (
        f"The error is at most {brief(share)} of its bound. {savings}. {closeness}"
    )


def _approaches_oracle(runs: Runs) -> Judgement:
    verdicts, parts = [], []
    for kind in runs.present(*ESTIMATORS):
        gaps = runs.learning_curve(kind).sub(runs.final("oracle"), axis=0)
        first, last = gaps.iloc[:, 0], gaps.iloc[:, -1]
        verdicts.append(below(paired_interval(last, GAP_LEFT * first.clip(lower=0))))
        parts.append(
            f"{runs.labels[kind]} from {t_interval(first)} to {t_interval(last)} "
            f"after {gaps.columns[-1]} tasks"
        )
    return all_of(verdicts), f"Regret above the oracle's must halve: {'; '.join(parts)}."


def _widened(interval: Interval, comparisons: int) -> Interval:
    """Bonferroni's correction, since one of many intervals leaves 0 by chance."""
    tail, freedom = (1 - LEVEL) / 2, interval.seeds - 1
    factor = stdtrit(freedom, 1 - tail / comparisons) / stdtrit(freedom, 1 - tail)
    half = factor * (interval.high - interval.value)
    return replace(interval, low=interval.value - half, high=interval.value + half)


def _trade_off(families: Mapping[str, Runs]) -> Judgement:
    leads, finals = [], []
    for runs in families.values():
        low, high = (runs.learning_curve(kind).iloc[:, 1:] for kind in ESTIMATORS)
        leads += [paired_interval(high[seen], low[seen]) for seen in low.columns]
        rows = runs.rows("regret", "high-bias")
        finals.append(rows[rows["tasks_seen"] == low.columns[-1]])
    clear = [above(_widened(lead, len(leads))) for lead in leads]
    low_wins, high_wins = clear.count(REPRODUCED), clear.count(NOT_REPRODUCED)
    one_sided = {above(lead) for lead in leads} in ({REPRODUCED}, {NOT_REPRODUCED})
    verdict: Verdict = NOT_REPRODUCED if one_sided else INCONCLUSIVE
    last = pd.concat(finals)
    nu_min, sigma_max = (
        f"{brief(last[name].min())} to {brief(last[name].max())}"
        for name in ("nu_min", "sigma_max")
    )
    return REPRODUCED if low_wins and high_wins else verdict, (
        f"Of {len(leads)} pairs of a family and a number of tasks, low-bias is clearly better in "
        f"{low_wins} and high-bias in {high_wins}, with Bonferroni's correction. After all tasks "
        f"ν_min is {nu_min}, and σ_max is {sigma_max}."
    )


_BY_FAMILY = {
    "guarantees-hold": (
        _guarantees,
        "With the theory's radius the confidence set holds the true core, and regret stays under "
        "the three theorems' bounds.",
    ),
    "true-core-has-no-regret": (
        _true_core,
        "With the true core as its bias, the agent's regret goes to 0 as λ grows.",
    ),
    "mean-core-beats-no-bias": (
        _mean_core,
        "On a close family, the mean core as a bias has less regret than no bias.",
    ),
    "regret-vanishes-with-variance": (
        _vanishing_variance,
        "The oracle's transfer regret goes to 0 with the family's variance.",
    ),
    "learned-bias-helps": (
        _learned_bias,
        "Each learned bias stays within its error bound, and beats no bias on a close family.",
    ),
    "learned-bias-approaches-oracle": (
        _approaches_oracle,
        "A learned bias approaches the oracle's regret as training tasks accumulate.",
    ),
}
_PAPER_OF = {"learned-bias-approaches-oracle": OUR_HYPOTHESIS}
_TRADE_OFF = "Which estimator is better depends on the number of tasks and on their alignment."


def representatives(part: MetaPart) -> dict[str, str]:
    """The label that stands for each kind: the kind's own name, or else its first label."""
    last_wins = sorted(part.methods.items(), key=lambda m: (m[0] != m[1].kind, m[0]), reverse=True)
    return {method.kind: label for label, method in last_wins}


def _judge(rule: Callable[[Any], Judgement], runs: Runs | Mapping[str, Runs]) -> Judgement:
    try:
        return rule(runs)
    except MissingRunsError as missing:
        return INCONCLUSIVE, str(missing)


def claims(study: Study, tables: Mapping[str, pd.DataFrame]) -> list[Claim]:
    if study.meta is None:
        return []
    labels, spreads = representatives(study.meta), tables["families"].set_index("family")
    families = {}
    for label, family in sorted(study.meta.families.items()):
        own = {name: t[t["family"] == label] for name, t in tables.items() if "family" in t}
        steps = family.episodes * family.horizon
        families[label] = Runs(own, labels, steps, spreads.loc[label].to_dict())
    found = [
        Claim(name, label, *_judge(rule, runs), _PAPER_OF.get(name, MATRIXRL), statement)
        for name, (rule, statement) in _BY_FAMILY.items()
        for label, runs in families.items()
    ]
    judged = _judge(_trade_off, families)
    return [
        *found,
        Claim("estimators-trade-off", ALL_FAMILIES, *judged, OUR_HYPOTHESIS, _TRADE_OFF),
    ]


ANALYSIS = Analysis(claims)
