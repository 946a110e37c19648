"""Learning from random weights, with no transfer. It also trains the source policies."""

import carryover


class Scratch(carryover.Method):
    saved = ()
    uses_source_policy = False
