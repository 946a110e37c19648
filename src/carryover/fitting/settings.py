"""A fit's settings, from its own file or from a task's `fit`."""

from typing import Annotated, Literal

from pydantic import Field, field_validator

from carryover.inputs.files import FitFolder, LogFile
from carryover.inputs.hardware import Hardware, Names
from carryover.inputs.values import Real

Group = Literal["time", "qpos", "qvel", "action", "episode"]


class FitSettings(Hardware):
    """A fit's settings. `fixed`, `free`, `bounds` and `tie` take globs over parameter names."""

    period: Annotated[Real, Field(ge=1e-4, le=1)] | None = None
    columns: dict[Group, Names] = {}
    test: tuple[LogFile, ...] = ()
    fixed: Names = ()
    free: Names = ()
    bounds: dict[str, tuple[Real, Real]] = {}
    tie: Names = ()
    prior: tuple[FitFolder, ...] = ()
    """The fits of earlier robots of the same family."""

    @field_validator("test", "prior", mode="before")
    @classmethod
    def _one_or_more(cls, value: object) -> object:
        return [value] if isinstance(value, str) else value

    @field_validator("bounds")
    @classmethod
    def _in_order(cls, bounds: dict[str, tuple[float, float]]) -> dict[str, tuple[float, float]]:
        for name, (low, high) in bounds.items():
            if low > high:
                raise ValueError(f"write {name}: [low, high]: {low:g} is above {high:g}")
        return bounds
