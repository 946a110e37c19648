"""A claim that one method beats others, as a study or a built-in paper states it."""

from carryover.hashing import json_digest
from carryover.inputs.values import NonNegative, Spec
from carryover.inputs.wording import Labels
from carryover.study.metrics import METRICS


class StatedClaim(Spec):
    """`method` leads each of `beats` in `metric` by more than `by`."""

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
