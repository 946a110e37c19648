"""ODRL's SAC_tune: the source's SAC goes on learning in the target, with an empty replay buffer.

It keeps the actor, its noise, both critics and the temperature.
"""

import carryover


class SACTune(carryover.Method):
    starts_from_source = True
    works_with = ("sac",)
    saved = ()

    def start(self) -> None:
        self.load_source(noise=True, critic=True)
