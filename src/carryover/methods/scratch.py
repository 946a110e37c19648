"""Learning from random weights, with no transfer. It also trains the source policies."""

from dataclasses import replace
from typing import Any

from pydantic import Field

import carryover


class Scratch(carryover.Method):
    class Options(carryover.Options):
        seed_offset: int = Field(0, ge=0)
        """Train as this much higher a seed would, to see how far chance alone moves a result."""

    saved = ()
    uses_source_policy = False

    def __init__(self, context: Any) -> None:
        offset = int(context.options.get("seed_offset", 0))
        super().__init__(replace(context, seed=context.seed + offset))
