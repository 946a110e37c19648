"""A whole study, resolved: defaults filled in, sweeps expanded, labels sorted."""

from typing import Literal

from pydantic import JsonValue

from carryover.inputs.values import Spec
from carryover.inputs.wording import Title
from carryover.study.claims import StatedClaim
from carryover.study.external import Curves
from carryover.study.figures import OwnFigure
from carryover.study.meta import MetaPart
from carryover.study.transfer import TransferPart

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


class Study(Spec):
    """Only `seeds`, `transfer` and `meta` reach a run."""

    seeds: tuple[int, ...]
    venue: Venue = "icml"
    transfer: TransferPart | None = None
    meta: MetaPart | None = None
    swept: tuple[Swept, ...] = ()
    title: Title | None = None
    baseline: str | None = None
    task_names: dict[str, str] = {}
    method_names: dict[str, str] = {}
    external: dict[str, dict[str, Curves]] = {}
    """The methods that were not run here, by label and task."""
    claims: dict[str, StatedClaim] = {}
    figures: dict[str, OwnFigure] = {}
    tuning: tuple[Tuning, ...] = ()
    is_partial: bool = False
    """Whether `--only` or `part_of` has left out runs of a larger study."""
    seeds_left_out: int = 0
    whole_claims: dict[str, int] = {}
    """The number of tasks that each claim has in that larger study."""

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
