"""The settings of each task family. The families themselves are in families.py."""

from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import Field, model_validator

from carryover.errors import InputError
from carryover.inputs.files import UserFile
from carryover.inputs.values import Count, Fraction, Real, Spec

SHARED_KEYS = ("episodes", "horizon", "train_tasks", "test_tasks", "probe_tasks")
"""Set for all families under `meta`, or for one under its label."""

MAX_CORE = 250_000
MAX_NUMBERS = 10_000_000
"""The most numbers in one array: 80 MB."""

States = Annotated[Count, Field(ge=2, le=100_000)]
Actions = Annotated[Count, Field(ge=2, le=64)]
Concentration = Annotated[Real, Field(ge=0.01)]
Layout = Annotated[Count, Field(ge=0)]


class Size(NamedTuple):
    states: int
    actions: int
    d: int
    d_next: int
    one_hot: bool = False

    @classmethod
    def tabular(cls, states: int, actions: int) -> "Size":
        return cls(states, actions, states * actions, states, one_hot=True)


class FamilySettings(Spec):
    kind: str
    episodes: Annotated[Count, Field(ge=1, le=1_000_000)] = 300
    horizon: Annotated[Count, Field(ge=1, le=1000)] = 20
    train_tasks: Annotated[Count, Field(ge=0, le=1000)] = 40
    test_tasks: Annotated[Count, Field(ge=1, le=1000)] = 20
    probe_tasks: Annotated[Count, Field(ge=0, le=1000)] = 4
    """How many of the test tasks are replayed for the sweeps that test the theory."""
    test: "AnyFamily | None" = None
    """The family of the test tasks. Of the same kind, it inherits what it does not set."""
    methods: dict[str, dict[str, Any]] = {}
    """Settings that replace a method's own on this family, by its label."""

    @property
    def size(self) -> Size | None:
        """The family's size, or None if only its file can tell."""
        return None

    @model_validator(mode="before")
    @classmethod
    def _inherit(cls, value: Any) -> Any:
        test = value.get("test") if isinstance(value, dict) else None
        if test is None or isinstance(test, FamilySettings):
            return value
        if not isinstance(test, dict):
            raise ValueError("`test` holds a family's settings, like test: {concentration: 5}")
        kind = cls.model_fields["kind"].default
        same_kind = test.get("kind", kind) == kind
        inherited = {k: v for k, v in value.items() if same_kind or k in SHARED_KEYS}
        return value | {"test": {"kind": kind} | inherited | {"test": None, "methods": {}} | test}

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if self.size:
            self.check_size(self.size)
        if self.test and self.test.test:
            raise ValueError("a test family cannot have a `test` of its own. Remove the inner one")
        if self.test and self.test.methods:
            raise ValueError("`methods` cannot be set under `test`. Set it on the family")
        for key in SHARED_KEYS:
            if self.test and getattr(self.test, key) != getattr(self, key):
                raise ValueError(f"`{key}` cannot be set under `test`. Set it on the family")
        return self

    def check_size(self, size: Size) -> None:
        """Refuse a family whose arrays would not fit in about 1 GB."""
        pairs, core = size.states * size.actions, size.d * size.d_next
        if not size.one_hot:
            core = max(size.d, size.d_next) ** 2
        tasks = self.train_tasks + self.test_tasks
        fewer = "states or actions" if size.one_hot else "features"
        limits = [
            ("its core", core, MAX_CORE, f"Use fewer {fewer}"),
            (
                "its features",
                0 if size.one_hot else pairs * size.d,
                MAX_NUMBERS,
                "Use fewer states",
            ),
            ("one episode's plan", pairs * self.horizon, MAX_NUMBERS, "Lower `horizon` or states"),
            ("its tasks' cores", core * tasks, MAX_NUMBERS, "Use fewer tasks"),
            ("one task's steps", self.episodes * self.horizon, MAX_NUMBERS, "Lower `episodes`"),
            ("its regrets", self.episodes * self.test_tasks, MAX_NUMBERS, "Lower `episodes`"),
        ]
        for what, numbers, limit, remedy in limits:
            if numbers > limit:
                raise InputError(
                    f"a family with {size.states:,} states is too large: {what} would hold "
                    f"{numbers:,} numbers, and the limit is {limit:,}. {remedy}"
                )


class RiverSwim(FamilySettings):
    """RiverSwim, with each row drawn from Dirichlet(`concentration` × the mean row)."""

    kind: Literal["riverswim"] = "riverswim"
    states: States = 6
    concentration: Concentration = 200.0

    @property
    def size(self) -> Size:
        return Size.tabular(self.states, 2)


class RandomMDP(FamilySettings):
    """Dirichlet rows around a sparse random MDP. The tasks' best policies differ."""

    kind: Literal["random"] = "random"
    states: States = 10
    actions: Actions = 3
    branching: Annotated[Count, Field(ge=1)] = 3
    concentration: Concentration = 10.0
    layout: Layout = 0
    """The seed of the mean MDP and the rewards, which all of a study's seeds share."""

    @property
    def size(self) -> Size:
        return Size.tabular(self.states, self.actions)


class LowRank(FamilySettings):
    """Simplex features and a d × d core."""

    kind: Literal["low-rank"] = "low-rank"
    states: States = 50
    actions: Actions = 3
    d: Annotated[Count, Field(ge=2)] = 6
    concentration: Concentration = 10.0
    layout: Layout = 0

    @property
    def size(self) -> Size:
        return Size(self.states, self.actions, self.d, self.d)

    @model_validator(mode="after")
    def _has_low_rank(self) -> Self:
        if self.d > self.states:
            raise ValueError(
                f"d = {self.d} with {self.states} states makes K_psi singular. "
                "Lower `d` or raise `states`"
            )
        return self


class Misaligned(FamilySettings):
    """A RiverSwim whose actions swap in each state with probability `misalignment`/2."""

    kind: Literal["misaligned"] = "misaligned"
    states: States = 6
    misalignment: Fraction = 1.0

    @property
    def size(self) -> Size:
        return Size.tabular(self.states, 2)


class Lock(FamilySettings):
    """A chain in which one action, the key, leads on. Each task draws `changing` states' keys."""

    kind: Literal["lock"] = "lock"
    states: States = 8
    actions: Actions = 4
    changing: Annotated[Count, Field(ge=0)] = 2
    """The number of states whose key differs from task to task."""

    @property
    def size(self) -> Size:
        return Size.tabular(self.states, self.actions)

    @model_validator(mode="after")
    def _has_room(self) -> Self:
        if self.changing >= self.states:
            raise ValueError("the last state has no key. Lower `changing` or raise `states`")
        return self


class Bridges(FamilySettings):
    """Chains with fixed keys, each ending in a bridge. In each task one bridge holds."""

    kind: Literal["bridges"] = "bridges"
    routes: Actions = 3
    length: Annotated[Count, Field(ge=1, le=1000)] = 4

    @property
    def size(self) -> Size:
        return Size.tabular(self.routes * self.length + 2, self.routes)


class FrozenLake(FamilySettings):
    """Gymnasium's FrozenLake, `4x4` or `8x8`, with a uniformly drawn slip probability."""

    kind: Literal["frozen-lake"] = "frozen-lake"
    map: Literal["4x4", "8x8"] = "4x4"
    min_slip: Fraction = 0.0
    max_slip: Fraction = 2 / 3

    @property
    def size(self) -> Size:
        return Size.tabular(int(self.map[0]) ** 2, 4)

    @model_validator(mode="after")
    def _is_a_range(self) -> Self:
        if self.min_slip > self.max_slip:
            raise ValueError("`min_slip` is above `max_slip`. Lower the one or raise the other")
        return self


class Arrays(FamilySettings):
    """Drawn uniformly from the K tasks of your file."""

    kind: Literal["arrays"] = "arrays"
    file: UserFile


AnyFamily = Annotated[
    RiverSwim | RandomMDP | LowRank | Misaligned | Lock | Bridges | FrozenLake | Arrays,
    Field(discriminator="kind"),
]

FAMILY_KINDS: dict[str, type[FamilySettings]] = {
    family.model_fields["kind"].default: family for family in FamilySettings.__subclasses__()
}
