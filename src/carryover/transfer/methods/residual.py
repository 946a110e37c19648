"""Residual policy learning (Silver et al. 2018): the frozen source policy plus a correction.

The correction starts at zero. While the critic catches up with the source policy, for the share
`critic_warmup` of the budget, the actor is held still.
"""

from dataclasses import replace

from carryover.arrays import Array
from carryover.transfer.method import Method
from carryover.transfer.policy import Act, Policy
from carryover.transfer.worlds import Robots


class Residual(Method):
    saved = ()

    def start(self) -> None:
        self._hold_actor()

    def act(self, robots: Robots, actions: Array) -> tuple[Array, bool]:
        return self.context.source_policy(robots.observations) + actions, True

    def after_update(self) -> dict[str, float]:
        if self.progress < self.context.options["critic_warmup"]:
            self._hold_actor()
        return {}

    def policy(self) -> Act:
        correction, source = self.agent.policy(), self.context.source_policy
        if isinstance(source, Policy):
            return replace(correction, base=source, training={})
        low, high = self.context.low, self.context.high
        return lambda seen: (source(seen) + correction.unclipped(seen)).clip(low, high)

    def _hold_actor(self) -> None:
        weight, bias = self.agent.actor[-1]
        weight[:], bias[:] = 0, 0
        self.agent.reset_noise()


METHOD = Residual
