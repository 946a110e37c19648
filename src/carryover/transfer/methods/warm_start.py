"""PPO from the source policy's weights.

The observation normaliser keeps its count, so it drifts toward the target's states rather than
jumping. The source's exploration noise has shrunk and its critic values another robot's returns:
each can be kept or reset.
"""

from carryover.transfer.method import Method


class WarmStart(Method):
    saved = ()

    def start(self) -> None:
        options = self.context.options
        self.load_source(noise=options["noise"] == "source", critic=options["critic"] == "source")


METHOD = WarmStart
