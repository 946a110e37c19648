"""The settings of each meta-learning method, and of one run."""

from typing import Annotated, ClassVar, Literal

from pydantic import BeforeValidator, Field

from carryover.inputs.values import Real, Spec
from carryover.matrixrl.family_settings import AnyFamily, Size

BonusScale = Annotated[Real, Field(ge=0, le=1000)]
Regularisation = Annotated[
    Annotated[Real, Field(ge=1e-6, le=1e12)] | None,
    BeforeValidator(lambda value: None if value == "auto" else value),
]
"""A fixed λ, or `auto` for the method's own rule."""
NO_BIAS_SCALE = 0.003
TASKS_FOR_A_SPREAD = 2


class MetaMethod(Spec):
    """A meta-learning method. Each default `bonus_scale` won in params/tuning/tune-meta.yaml."""

    learns_bias: ClassVar[bool] = True

    kind: str
    bonus_scale: BonusScale
    """The factor on the confidence radius. The theory's is 1."""
    regularisation: Regularisation = None

    def scale_after(self, tasks_seen: int) -> float:
        return self.bonus_scale

    def regularisation_after(self, tasks_seen: int) -> float | None:
        return self.regularisation


class NoBias(MetaMethod):
    learns_bias = False
    kind: Literal["no-bias"] = "no-bias"
    bonus_scale: BonusScale = NO_BIAS_SCALE


class Oracle(MetaMethod):
    learns_bias = False
    kind: Literal["oracle"] = "oracle"
    bonus_scale: BonusScale = 0.0003


class PaperEstimator(MetaMethod):
    """One of the paper's estimators. For its first tasks it uses the `early_` settings."""

    early_scale: BonusScale = NO_BIAS_SCALE
    early_regularisation: Regularisation = None

    def scale_after(self, tasks_seen: int) -> float:
        return self.early_scale if tasks_seen < TASKS_FOR_A_SPREAD else self.bonus_scale

    def regularisation_after(self, tasks_seen: int) -> float | None:
        early = self.early_regularisation if tasks_seen < TASKS_FOR_A_SPREAD else None
        return early or self.regularisation


class LowBias(PaperEstimator):
    kind: Literal["low-bias"] = "low-bias"
    bonus_scale: BonusScale = 0.0003


class HighBias(PaperEstimator):
    kind: Literal["high-bias"] = "high-bias"
    bonus_scale: BonusScale = 0.0003


class EmpiricalBayes(MetaMethod):
    kind: Literal["empirical-bayes"] = "empirical-bayes"
    bonus_scale: BonusScale = 0.0001


class Frozen(MetaMethod):
    kind: Literal["frozen"] = "frozen"
    bonus_scale: BonusScale = 0.003


AnyMethod = Annotated[
    NoBias | Oracle | LowBias | HighBias | EmpiricalBayes | Frozen, Field(discriminator="kind")
]

METHOD_KINDS: dict[str, type[MetaMethod]] = {
    method.model_fields["kind"].default: method
    for method in (NoBias, Oracle, LowBias, HighBias, EmpiricalBayes, Frozen)
}


class MetaRun(Spec):
    """All that decides one run's result, apart from code."""

    seed: int
    family: AnyFamily
    method: AnyMethod

    @property
    def seconds(self) -> float:
        """A rough run time on one core: NumPy's overhead per sequential step, plus arithmetic."""
        family = self.family
        size = family.size or Size.tabular(10, 3)
        in_order = 1 + (family.train_tasks if self.method.learns_bias else 0)
        points = 2 + family.train_tasks.bit_length() if self.method.learns_bias else 1
        batched = points * family.test_tasks + 12 * family.probe_tasks
        numbers = size.d * size.d_next + (0 if size.one_hot else 4 * size.states * size.actions)
        per_step = 25e-6 * in_order + (in_order + batched) * (0.8e-6 + 2e-9 * numbers)
        return family.episodes * family.horizon * per_step
