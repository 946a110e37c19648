"""A task's two domains: the source robot, and the target that differs from it."""

from carryover.inputs.values import Spec
from carryover.shifts.settings import Robot, Shift


class Domains(Spec):
    robot: Robot
    source: Shift = Shift()
    target: Robot | None = None
    """What stands in the place of `robot` on the target's side."""
    shift: Shift = Shift()

    @property
    def source_robot(self) -> Robot:
        return self.robot.shifted(self.source)

    @property
    def target_robot(self) -> Robot:
        return (self.target or self.robot).shifted(self.source).shifted(self.shift)

    @property
    def is_control(self) -> bool:
        """Whether the task says `shift: {}`, and so may have the same physics on both sides."""
        return self.shift.is_empty and (not self.target or "shift" in self.model_fields_set)
