"""What BUC-MatrixRL's theory predicts, judged by fixed rules. Intervals are paired by seed."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import pandas as pd
from scipy.special import bdtrc

from carryover.analysis.claims import Evidence, UntestableError
from carryover.analysis.controls import Control, ControlResult, all_above_zero, control_rows
from carryover.analysis.intervals import ERROR_RATE, brief, t_interval
from carryover.analysis.names import Names
from carryover.analysis.runs import EARLY_EPISODES
from carryover.analysis.sequential import Comparison, Design
from carryover.analysis.significance import Lead, regret_saved
from carryover.analysis.tables import Analysis
from carryover.analysis.verdicts import (
    NOT_REPRODUCED,
    NOT_TESTED,
    REPRODUCED,
    TOO_FEW_SEEDS,
    VACUOUS_BOUND,
    Claim,
    Finding,
    judge,
)
from carryover.arrays import Array
from carryover.study.study import MetaPart, Study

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
IDENTICAL = 1e-9
"""A family's tasks are identical if its variance is at most this share of that around 0."""


@dataclass(frozen=True)
class FamilyRuns:
    """One family's rows of each table, with the label that stands for each kind of method."""

    tables: Mapping[str, pd.DataFrame]
    labels: Mapping[str, str]
    steps: int
    spread: Mapping[Any, Any]
    family: str
    evidence: Evidence

    def compare(self, lead_of: Callable[..., Lead], kinds: list[str], *series: Any) -> Comparison:
        """Judges a function of `series`, which are by seed, and come from these kinds' runs."""
        samples = (each.to_numpy(float) for each in series)
        methods = [self.labels[kind] for kind in kinds]
        return self.evidence.design.compare_paired(lead_of, *samples, methods=methods)

    def present(self, *kinds: str) -> list[str]:
        if found := [kind for kind in kinds if kind in self.labels]:
            return found
        raise UntestableError(f"Needs the method {' or '.join(kinds)}.")

    def rows(self, table: str, *kinds: str) -> pd.DataFrame:
        labels = [self.labels[kind] for kind in self.present(*kinds)]
        if table not in self.tables or (rows := self.tables[table]).empty:
            raise UntestableError("Needs probe_tasks above 0.")
        return rows[rows["method"].isin(labels)]

    def curve(self, kind: str) -> pd.DataFrame:
        """Transfer regret, with a row per seed and a column per number of tasks seen."""
        rows = self.rows("regret", kind)
        return rows.pivot(index="seed", columns="tasks_seen", values="transfer_regret")

    def learning_curve(self, kind: str) -> pd.DataFrame:
        if (curve := self.curve(kind)).shape[1] < 2:
            raise UntestableError("Needs train_tasks above 0.")
        return curve

    def final(self, kind: str) -> "pd.Series[float]":
        """Each seed's regret with the last bias."""
        return self.curve(kind).iloc[:, -1]

    def probe(self, name: str) -> pd.DataFrame:
        """The oracle's regret, with a row per seed and a column per value of the sweep."""
        rows = self.rows("probes", "oracle")
        return rows[rows["probe"] == name].pivot(index="seed", columns="point", values="regret")

    def variance_share(self, kind: str) -> float:
        """The variance around the mean that `kind` aims at, as a share of that around 0."""
        shifted = self.spread.get("variance_around_training_mean", math.nan)
        variance = self.spread["variance"] if kind == "oracle" or math.isnan(shifted) else shifted
        return float(variance / self.spread["variance_around_zero"])


def _guarantees(runs: FamilyRuns) -> Finding:
    """Tests the regret bounds, and the confidence sets of `no-bias` and `oracle`."""
    probes = runs.rows("probes", "no-bias", "oracle")
    at_one = probes[(probes["probe"] == "bonus-scale") & (probes["theory"] == 1)]
    tasks, covered = int(at_one["tasks"].sum()), int(at_one["covered"].sum())
    bounds = runs.rows("regret_bounds", "no-bias", "oracle", *ESTIMATORS)
    broken = int((bounds["regret"] > bounds["bound"]).sum())
    binds = (bounds["bound"] < bounds["ceiling"]).groupby(bounds["theorem"]).any()
    found = Finding(
        f"The confidence set always contained the true core in {covered} of {tasks} tasks "
        f"(δ = 1/{runs.steps}). "
        f"Regret reached {brief(bounds['regret'].max())} and exceeded {broken} of {len(bounds)} "
        f"bounds, of the theorems {' and '.join(binds.index)}. The smallest is "
        f"{brief(bounds['bound'].min())}, and no policy's regret exceeds "
        f"{brief(bounds['ceiling'].max())}."
    )
    misses = tasks - covered
    if broken or (misses and bdtrc(misses - 1, tasks, 1 / runs.steps) < ERROR_RATE):
        return replace(found, verdict=NOT_REPRODUCED)
    if not binds.all():
        episodes = bounds.groupby("theorem")["episodes_to_bind"].min()[~binds].max(skipna=False)
        outlook = (
            f" It stays so for about {episodes:.1g} episodes." if math.isfinite(episodes) else ""
        )
        return found.made_inconclusive(
            VACUOUS_BOUND, f"Vacuous: {' and '.join(binds.index[~binds])}.{outlook}"
        )
    return replace(found, reason=TOO_FEW_SEEDS) if misses else replace(found, verdict=REPRODUCED)


def _true_core(runs: FamilyRuns) -> Finding:
    sweep = runs.probe("lambda-true-core")
    first, last = (t_interval(sweep.iloc[:, at]) for at in (0, -1))
    zero = ZERO_PER_STEP * runs.steps
    lead = runs.compare(lambda last: Lead(zero - last, unit=zero), ["oracle"], sweep.iloc[:, -1])
    return Finding(
        f"At scale 1, regret is {first} at λ = {sweep.columns[0]:g} and {last} at "
        f"λ = {sweep.columns[-1]:g}. Below {brief(zero)} counts as zero. "
        f"That minus the last regret: {lead}.",
        [lead],
    )


def _saves_regret(runs: FamilyRuns, kinds: list[str], early: bool) -> Finding:
    rival, *labels = (runs.labels[runs.present(kind)[0]] for kind in ("no-bias", *kinds))
    metric = "early_regret" if early else "transfer_regret"
    leads = [runs.evidence.compare(runs.family, label, rival, metric) for label in labels]
    savings = "; ".join(f"{label} saves {x}" for label, x in zip(labels, leads, strict=True))
    share = runs.variance_share(kinds[0])
    spread = f"The cores' variance is {brief(share)} of their mean square."
    found = Finding(f"{savings} of regret. {spread}", leads, labels)
    note = f"That is above {CLOSE}, so no gain is claimed."
    if share <= CLOSE:
        return found
    unasked = [replace(lead, methods=()) for lead in leads]
    return replace(found, leads=unasked).made_inconclusive("family not close", note)


def _shrinks_to(share: float) -> Callable[[Array, Array], Lead]:
    """The lead of a claim that at most `share` of a regret is left. It cannot be a tie."""
    return lambda before, after: replace(regret_saved(share * before, after), gain=math.nan)


def _mean_core(runs: FamilyRuns, early: bool = False) -> Finding:
    return _saves_regret(runs, ["oracle"], early)


def _vanishing_variance(runs: FamilyRuns) -> Finding:
    sweep = runs.probe("variance")
    narrow, wide = sweep.iloc[:, 0], sweep.iloc[:, -1]
    if sweep.shape[1] == 1:
        evidence = f"The variance is already 0, where regret is {t_interval(narrow)}."
        return Finding(evidence, reason=NOT_TESTED)
    lead = runs.compare(_shrinks_to(VANISHED), ["oracle"], wide, narrow)
    return Finding(
        f"Regret is {t_interval(wide)} at the variance {sweep.columns[-1]:.3g} and "
        f"{t_interval(narrow)} at {sweep.columns[0]:.3g}. At most {VANISHED:.0%} may be left. "
        f"That much minus what is left: {lead}.",
        [lead],
        [runs.labels["oracle"]],
    )


def _learned_bias(runs: FamilyRuns, early: bool = False) -> Finding:
    kinds = runs.present(*ESTIMATORS)
    runs.learning_curve(kinds[0])
    rows = runs.rows("regret", *kinds).dropna(subset="bias_bound")
    share = float((rows["bias_error"] / rows["bias_bound"]).max())
    found = _saves_regret(runs, kinds, early)
    found = found.with_note(f"The error is at most {brief(share)} of its bound.")
    return replace(found, leads=(), verdict=NOT_REPRODUCED, reason="") if share > 1 else found


def _approaches_oracle(runs: FamilyRuns) -> Finding:
    kinds, leads, parts = runs.present(*ESTIMATORS), [], []
    for kind in kinds:
        gaps = runs.learning_curve(kind).sub(runs.final("oracle"), axis=0).dropna()
        first, last = gaps.iloc[:, 0], gaps.iloc[:, -1]
        lead = runs.compare(_shrinks_to(GAP_LEFT), [kind, "oracle"], first.clip(lower=0), last)
        leads.append(lead)
        first, last = first.head(lead.interval.seeds), last.head(lead.interval.seeds)
        parts.append(
            f"{runs.labels[kind]} from {t_interval(first)} to {t_interval(last)} "
            f"after {gaps.columns[-1]} tasks, which is below half by {lead}"
        )
    evidence = f"Regret above the oracle's must halve: {'; '.join(parts)}."
    return Finding(evidence, leads, [runs.labels[kind] for kind in (*kinds, "oracle")])


def _trade_off(families: Mapping[str, FamilyRuns]) -> Finding:
    """It is many tests at once, made a single time, on the seeds of the first stage."""
    leads, finals = [], []
    for runs in families.values():
        seeds = runs.evidence.design.looks[0]
        low, high = (runs.learning_curve(kind).iloc[:seeds, 1:] for kind in ESTIMATORS)
        leads += [Lead((high[seen] - low[seen]).to_numpy(float)) for seen in low.columns]
        rows = runs.rows("regret", "high-bias")
        finals.append(rows[rows["tasks_seen"] == low.columns[-1]])
    sides, tail = (leads, [Lead(-lead.values) for lead in leads]), ERROR_RATE / 2
    wins = [sum(lead.p_value < tail / len(leads) for lead in side) for side in sides]
    last = pd.concat(finals)
    nu_min, sigma_max = (
        f"{brief(last[name].min())} to {brief(last[name].max())}"
        for name in ("nu_min", "sigma_max")
    )
    found = Finding(
        f"Of {len(leads)} pairs of a family and a number of tasks, low-bias is clearly better in "
        f"{wins[0]} and high-bias in {wins[1]}, with Bonferroni's correction. After all tasks "
        f"ν_min is {nu_min}, and σ_max is {sigma_max}.",
        methods=[runs.labels[kind] for kind in ESTIMATORS],
    )
    if all(wins):
        return replace(found, verdict=REPRODUCED)
    if any(all(lead.p_value < tail for lead in side) for side in sides):
        return replace(found, verdict=NOT_REPRODUCED)
    return replace(found, reason=TOO_FEW_SEEDS)


_Rules = dict[str, tuple[Callable[[FamilyRuns], Finding], str]]
_BY_FAMILY: _Rules = {
    "guarantees-hold": (
        _guarantees,
        "With the theory's radius the confidence set holds the true core, and regret stays under "
        "the theorems' bounds.",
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
_EARLY: _Rules = {
    f"{name}-early": (
        partial(rule, early=True),
        f"{_BY_FAMILY[name][1][:-1]}, over the first {EARLY_EPISODES} episodes.",
    )
    for name, rule in (
        ("mean-core-beats-no-bias", _mean_core),
        ("learned-bias-helps", _learned_bias),
    )
}
_PAPER_OF = {"learned-bias-approaches-oracle": OUR_HYPOTHESIS}
_TRADE_OFF = "Which estimator is better depends on the number of tasks and on their alignment."


def representatives(part: MetaPart) -> dict[str, str]:
    """The label that stands for each kind: the kind's own name, or else its first label."""
    last_wins = sorted(part.methods.items(), key=lambda m: (m[0] != m[1].kind, m[0]), reverse=True)
    return {method.kind: label for label, method in last_wins}


def _find(rule: Callable[[Any], Finding], runs: FamilyRuns | Mapping[str, FamilyRuns]) -> Finding:
    try:
        return rule(runs)
    except UntestableError as missing:
        return Finding(str(missing), reason=NOT_TESTED)


def _families(study: Study, tables: Mapping[str, pd.DataFrame]) -> dict[str, FamilyRuns]:
    part, evidence = study.meta, Evidence(Names(study), tables, {}, {})
    assert part
    labels, spreads = representatives(part), tables["families"].set_index("family")
    families = {}
    for label, family in sorted(part.families.items()):
        of_family = {name: t[t["family"] == label] for name, t in tables.items() if "family" in t}
        steps = family.episodes * family.horizon
        spread = spreads.loc[label].to_dict()
        families[label] = FamilyRuns(of_family, labels, steps, spread, label, evidence)
    return families


def claims(study: Study, tables: Mapping[str, pd.DataFrame]) -> Iterator[Claim]:
    if study.meta is None or "matrixrl" in study.papers_left_out:
        return
    families, outcomes = _families(study, tables), tables.get("controls")
    design = Design.of(study)
    longer = [label for label in families if study.meta.families[label].episodes > EARLY_EPISODES]
    for name, (rule, statement) in (_BY_FAMILY | _EARLY).items():
        found = {
            one: _find(rule, families[one]) for one in (longer if name in _EARLY else families)
        }
        yield from judge(name, found, _PAPER_OF.get(name, MATRIXRL), statement, design, outcomes)
    found = {ALL_FAMILIES: _find(_trade_off, families)}
    yield from judge("estimators-trade-off", found, OUR_HYPOTHESIS, _TRADE_OFF, design, outcomes)


def _beats_no_bias(runs: FamilyRuns, label: str, kind: str) -> ControlResult | None:
    if "no-bias" not in runs.labels or runs.variance_share(kind) > IDENTICAL:
        return None
    with_label = replace(runs, labels={**runs.labels, kind: label})
    saved = (with_label.final("no-bias") - with_label.final(kind)).dropna().to_numpy(float)
    return all_above_zero({f"Regret of {runs.labels['no-bias']} minus its own": saved})


def controls(study: Study, tables: Mapping[str, pd.DataFrame]) -> Iterator[Control]:
    if study.meta is None:
        return
    families, needs = _families(study, tables), "no-bias, and a family of identical tasks"
    for label, method in study.meta.methods.items():
        if method.kind != "no-bias":
            found = {f: _beats_no_bias(runs, label, method.kind) for f, runs in families.items()}
            yield from control_rows(label, "beats no-bias on identical tasks", needs, found)


ANALYSIS = Analysis(claims, controls=controls)
