"""A paper's claim, and the rules that turn an interval into a verdict."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, fields
from typing import Final, Literal

import pandas as pd

from carryover.analysis.intervals import Interval

Verdict = Literal["reproduced", "not reproduced", "inconclusive"]
REPRODUCED: Final = "reproduced"
NOT_REPRODUCED: Final = "not reproduced"
INCONCLUSIVE: Final = "inconclusive"


@dataclass(frozen=True)
class Claim:
    """One row of `claims.csv`.

    `claim` is a short fixed name, `task` a task or family, `evidence` the numbers behind the
    verdict, and `statement` one sentence that is the same for every row of that claim.
    """

    claim: str
    task: str
    verdict: Verdict
    evidence: str
    paper: str
    statement: str


def above(interval: Interval, threshold: float = 0.0) -> Verdict:
    """Judge "above `threshold`". An interval that holds it, or one seed, settles nothing."""
    if interval.low > threshold:
        return REPRODUCED
    return NOT_REPRODUCED if interval.high < threshold else INCONCLUSIVE


def below(interval: Interval, threshold: float = 0.0) -> Verdict:
    """Judge "below `threshold`"."""
    if interval.high < threshold:
        return REPRODUCED
    return NOT_REPRODUCED if interval.low > threshold else INCONCLUSIVE


def all_of(verdicts: Iterable[Verdict]) -> Verdict:
    """Judge a claim with several parts: one that fails refutes it, and none settles nothing."""
    found = set(verdicts)
    if NOT_REPRODUCED in found:
        return NOT_REPRODUCED
    return REPRODUCED if found == {REPRODUCED} else INCONCLUSIVE


def claims_table(claims: Iterable[Claim]) -> pd.DataFrame:
    return pd.DataFrame(map(asdict, claims), columns=[field.name for field in fields(Claim)])
