"""PPO from random weights, with no transfer. It also trains the source policies."""

from carryover.transfer.method import Method


class Scratch(Method):
    saved = ()


METHOD = Scratch
