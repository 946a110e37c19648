"""The `meta` part of a study, resolved: every family carries all of its settings."""

from carryover.study.values import Spec

SHARED_KEYS = ("episodes", "horizon", "train_tasks", "test_tasks")
"""Set for all families under `meta`, or for one under its label."""


class Family(Spec):
    kind: str


class MetaMethod(Spec):
    kind: str


FAMILY_KINDS: dict[str, type[Family]] = {}
METHOD_KINDS: dict[str, type[MetaMethod]] = {}


class MetaPart(Spec):
    families: dict[str, Family]
    methods: dict[str, MetaMethod]


class MetaRun(Spec):
    """All that decides one run's result, apart from code."""

    seed: int
    family: Family
    method: MetaMethod

    @property
    def seconds(self) -> float:
        """A rough cost on one core."""
        return 1.0
