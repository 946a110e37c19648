"""The source policy on the target, as it is."""

from carryover.transfer.context import Context
from carryover.transfer.policy import Act


class ZeroShot:
    """Not a `Method`: it needs no learner, and so is spared the import of torch."""

    def __init__(self, context: Context) -> None:
        self._policy = context.source_policy

    def learn(self) -> None:
        """It takes no target step."""

    def policy(self) -> Act:
        return self._policy


METHOD = ZeroShot
