"""A whole study, resolved: defaults filled in, sweeps expanded, labels sorted."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, JsonValue

from carryover.hashing import json_digest
from carryover.inputs.files import UserCode, UserFile
from carryover.inputs.values import Count, Fraction, NonNegative, Spec
from carryover.inputs.wording import Caption, Labels, Name, Title
from carryover.matrixrl.family_settings import AnyFamily
from carryover.matrixrl.settings import AnyMethod, MetaRun
from carryover.study.external import Curves
from carryover.study.metrics import METRICS
from carryover.study.style import Style
from carryover.study.transfer import TransferPart


class MetaPart(Spec):
    """The `meta` part of a study. Every family carries all of its settings."""

    families: dict[str, AnyFamily]
    methods: dict[str, AnyMethod]

    @property
    def baseline(self) -> str | None:
        """The label of the method that learns each task alone, if there is one."""
        labels = [label for label, method in self.methods.items() if method.kind == "no-bias"]
        return "no-bias" if "no-bias" in labels else min(labels, default=None)

    def run(self, family: str, method: str) -> MetaRun:
        """Returns the run of seed 0, with the family's overrides of the method's settings."""
        found, settings = self.families[family], self.methods[method].model_dump()
        overridden = settings | found.methods.get(method, {}) | {"kind": settings["kind"]}
        plain = found.model_copy(update={"methods": {}})
        return MetaRun.model_validate({"seed": 0, "family": plain, "method": overridden})


SCALARS = "scalars"
META_FIGURES = (
    *("regret-by-episode", "regret-by-tasks", "regret-by-variance", "bias-error"),
    *("oracle-by-variance", "lambda-sweep", "bonus-sweep", "regret-bounds"),
    "regret-differences",
)
"""The built-in figures of the `meta` part. All others show the `transfer` part."""


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


class FigureRequest(Spec):
    """An entry under `figures`. `kind` is `scalars`, a built-in figure or a `module:function`."""

    kind: str
    code: UserCode | None = None
    files: tuple[UserFile, ...] = ()
    scalars: Labels | None = None
    tasks: Labels | None = None
    methods: Labels | None = None
    title: Title | None = None
    caption: Caption | None = None
    y_label: Annotated[tuple[Name, ...], BeforeValidator(_as_list)] | None = None
    """One for each scalar, or one for any other figure."""


def job_name(label: str) -> str:
    """Returns a figure's label in a form that can be part of a Snakemake rule's name."""
    return "".join(letter if letter.isalnum() else "_" for letter in label.lower())


class StatedClaim(Spec):
    """A claim that `method` leads each of `beats` in `metric` by more than `by`."""

    method: str
    beats: Labels
    metric: str
    tasks: Labels | None = None
    """By default, all that its methods run on."""
    by: NonNegative = 0.0

    @property
    def methods(self) -> tuple[str, ...]:
        return self.method, *self.beats

    @property
    def part(self) -> str:
        return METRICS[self.metric].part

    @property
    def digest(self) -> str:
        """A run records this for each claim that its study has when it trains."""
        tasks = sorted(self.tasks or ())
        return json_digest([self.method, sorted(self.beats), self.metric, tasks, self.by])


Part = Literal["transfer", "meta"]
Venue = Literal["icml", "neurips", "iclr", "aistats", "aaai", "jmlr", "tmlr"]


class Swept(Spec):
    """One task (or family) or method that a sweep made from the entry labelled `base`."""

    part: Part
    axis: Literal["task", "method"]
    label: str
    base: str
    values: dict[str, JsonValue]
    """The swept settings by dotted name, such as `{"ppo.learning_rate": 0.001}`."""


class Tuning(Spec):
    """How many settings of a method's kind another study tried, as that one's tables show."""

    method: str
    study: str
    settings: int
    seeds: tuple[int, ...]
    runs: int


NEGLIGIBLE = 0.15
PAPER_NAMES = ("atl", "matrixrl")
"""What the key `papers` may list."""


class Stages(Spec):
    """Seeds in stages: `start` of them, from the seed `first`, doubled until there are `up_to`."""

    start: Annotated[Count, Field(ge=2)] = 5
    up_to: Count
    first: Annotated[Count, Field(ge=0)] = 0


class Study(Spec):
    """Only `seeds`, `transfer` and `meta` reach a run."""

    seeds: tuple[int, ...]
    """The seeds that every method runs. With `stages`, those of the first stage."""
    stages: Stages | None = None
    negligible: Fraction = NEGLIGIBLE
    papers_left_out: tuple[str, ...] = ()
    """The built-in papers whose claims the study does not ask for."""
    venue: Venue = "icml"
    transfer: TransferPart | None = None
    meta: MetaPart | None = None
    swept: tuple[Swept, ...] = ()
    tuned: tuple[Swept, ...] = ()
    """The candidates of the methods with `tune`."""
    tuning_seeds: tuple[int, ...] = ()
    title: Title | None = None
    baseline: str | None = None
    task_names: dict[str, str] = {}
    method_names: dict[str, str] = {}
    external: dict[str, dict[str, Curves]] = {}
    """The methods that were not run here, by label and task."""
    claims: dict[str, StatedClaim] = {}
    figures: dict[str, FigureRequest] = {}
    style: Style = Style()
    tuning: tuple[Tuning, ...] = ()
    is_partial: bool = False
    """Whether `--only` or `part_of` has left out runs of a larger study."""
    seeds_left_out: int = 0

    @property
    def looks(self) -> tuple[int, ...]:
        """The numbers of seeds at which a comparison is judged, such as (5, 10, 20, 40)."""
        if not self.stages:
            return (len(self.seeds),)
        looks = [self.stages.start]
        while looks[-1] < self.stages.up_to:
            looks.append(min(2 * looks[-1], self.stages.up_to))
        return tuple(looks)

    @property
    def adds_seeds(self) -> bool:
        """Whether stages may add seeds. `--only` can rule that out."""
        return len(self.looks) > 1 and bool(self.tasks()) and not self.seeds_left_out

    @property
    def tunes(self) -> bool:
        return bool(self.transfer and self.transfer.tuned_pairs())

    def first_seeds(self, count: int) -> tuple[int, ...]:
        """Returns the seeds of a method that has `count` of them."""
        if not self.stages or count <= len(self.seeds):
            return self.seeds[:count]
        return tuple(range(self.stages.first, self.stages.first + count))

    def tasks(self, part: str | None = None) -> list[str]:
        """The labels of one part's tasks or families, or of both."""
        tasks = self.transfer.tasks if self.transfer and part != "meta" else ()
        return [*tasks, *(self.meta.families if self.meta and part != "transfer" else ())]

    def methods(self, part: str | None = None) -> list[str]:
        """The labels of one part's methods, external ones included, or of both."""
        found = [*self.transfer.methods, *self.external] if self.transfer and part != "meta" else []
        return [*found, *(self.meta.methods if self.meta and part != "transfer" else ())]

    def tasks_of(self, part: str, method: str) -> list[str]:
        if method not in self.methods(part):
            return []
        if part == "meta" or not self.transfer:
            return self.tasks(part)
        if method in self.external:
            return list(self.external[method])
        tasks, base = self.transfer.tasks.items(), method.partition("@")[0]
        return [label for label, task in tasks if base in (task.methods or [base])]

    def tasks_of_claim(self, claim: StatedClaim) -> list[str]:
        each = [set(self.tasks_of(claim.part, method)) for method in claim.methods]
        return sorted(set.intersection(*each).intersection(claim.tasks or self.tasks()))
