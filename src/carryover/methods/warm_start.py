"""Learning from the source policy's weights.

The observation normaliser keeps its count, so it drifts toward the target's states rather than
jumping. The source's exploration noise has shrunk and its critic values another robot's returns:
each can be kept or reset. A policy from another program is copied or distilled, and has neither.
"""

from __future__ import annotations

from typing import Literal

import carryover


class WarmStart(carryover.Method):
    class Options(carryover.Options):
        noise: Literal["source", "reset"] = "reset"
        critic: Literal["source", "reset"] = "reset"

    options: Options
    starts_from_source = True
    saved = ()

    def start(self) -> None:
        noise, critic = self.options.noise, self.options.critic
        self.load_source(noise=noise == "source", critic=critic == "source")
