"""How a robot's dynamics are changed."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, PlainValidator

from carryover.inputs.arguments import Arguments
from carryover.inputs.files import ModelFile, UserCode
from carryover.inputs.values import Count, NonNegative, Spec, parse_real
from carryover.shifts.ranges import Range, is_range, or_range

MAX_DELAY = 100
_TIMES = ("x", "X", "\N{MULTIPLICATION SIGN}")

History = Annotated[Count, Field(ge=0, le=50)]
"""How many of its last observations and actions a policy sees."""

Amount = float | str
"""A new value, or text such as "x2.5" that scales the present one."""

Limits = tuple[float, float] | str
"""A joint's new limits, or text such as "x0.5" that scales both."""


def apply_amount(amount: Amount, present: float) -> float:
    return present * float(amount[1:]) if isinstance(amount, str) else amount


def _parse(value: Any, rule: str, allowed: Callable[[float], bool]) -> Amount:
    text = str(value).strip()
    scales = text.startswith(_TIMES)
    try:
        number = float(text[1:] if scales else text) + 0.0
    except ValueError:
        raise ValueError(
            f"{value!r} is neither a number, such as 1.5, nor a factor, such as x1.5"
        ) from None
    if not math.isfinite(number) or not allowed(number):
        raise ValueError(f"must be {rule}, not {text}")
    return f"x{number!r}" if scales else number


def _read_by(parse: Callable[[Any], Any]) -> PlainValidator:
    return PlainValidator(or_range(parse))


def _amount(rule: str, allowed: Callable[[float], bool]) -> PlainValidator:
    return _read_by(lambda value: _parse(value, rule, allowed))


def _plain(value: Any, rule: str, most: float) -> float:
    if isinstance(number := _parse(parse_real(value), rule, lambda n: 0 <= n <= most), str):
        raise ValueError(f"must be a number, not the factor {value}")
    return number


def _delay(value: Any) -> float:
    steps = _plain(value, f"from 0 to {MAX_DELAY} steps", MAX_DELAY)
    return int(steps) if steps.is_integer() else steps


_Any = Annotated[Any, _amount("a finite number", lambda number: True)]
_Positive = Annotated[Any, _amount("above 0", lambda number: number > 0)]
_NonNegative = Annotated[Any, _amount("0 or more, not negative", lambda number: number >= 0)]
_Noise = Annotated[Any, _read_by(lambda value: _plain(value, "0 or more", math.inf))]
FOR_ALL = BeforeValidator(
    lambda value: value if isinstance(value, dict) and not is_range(value) else {"*": value}
)


def _limits(value: Any) -> Limits:
    if str(value).strip().startswith(_TIMES):
        return str(_parse(value, "above 0", lambda number: number > 0))
    low, high = _numbers(value, 2, "a factor, such as x0.5, or [low, high] in radians")
    if low >= high:
        raise ValueError(f"write [low, high]: {low:g} is not below {high:g}")
    return low, high


def _ends(value: Any) -> tuple[float, ...]:
    ends = _numbers(value, 6, "[x1, y1, z1, x2, y2, z2] in metres")
    if math.dist(ends[:3], ends[3:]) < 1e-6:
        raise ValueError("both ends are at the same point. Move one")
    return ends


def _point(value: Any) -> tuple[float, ...]:
    return _numbers(value, 3, "[x, y, z] in metres")


def _numbers(value: Any, count: int, form: str) -> tuple[float, ...]:
    items = value if isinstance(value, list | tuple) else []
    if len(items) != count or not all(type(n) in (int, float) and abs(n) < 1e9 for n in items):
        raise ValueError(f"write {form}: {value!r:.60}")
    return tuple(number + 0.0 for number in items)


class Shift(Spec):
    """Changes to a robot's dynamics, with the same fields as a `shift` in a study file.

    For example, `Shift(gravity=-5, mass={"torso": "x2"})`. A value has one of these forms:

    - A number, such as `-5`, is the new value in SI units.
    - A factor, such as `"x2"`, scales the current value.
    - A range, such as `{"uniform": ["x0.5", "x2"]}`, draws a value for each episode.
    - A dict, such as `{"torso": "x2"}`, gives values to parts by name or glob.

    `action_delay` is in control steps. `observation_noise` is a standard deviation. The changes
    are applied in a fixed order. docs/tasks.md describes the fields in that order.
    """

    length: Annotated[dict[str, _Positive], FOR_ALL] = {}
    radius: Annotated[dict[str, _Positive], FOR_ALL] = {}
    geom_fromto: dict[str, Annotated[Any, _read_by(_ends)]] = {}
    body_pos: dict[str, Annotated[Any, _read_by(_point)]] = {}
    gravity: _Any | None = None
    density: Annotated[dict[str, _Positive], FOR_ALL] = {}
    mass: Annotated[dict[str, _Positive], FOR_ALL] = {}
    total_mass: _Positive | None = None
    damping: Annotated[dict[str, _NonNegative], FOR_ALL] = {}
    armature: Annotated[dict[str, _NonNegative], FOR_ALL] = {}
    stiffness: Annotated[dict[str, _NonNegative], FOR_ALL] = {}
    friction_loss: Annotated[dict[str, _NonNegative], FOR_ALL] = {}
    joint_range: Annotated[dict[str, Annotated[Any, _read_by(_limits)]], FOR_ALL] = {}
    gear: Annotated[dict[str, _Any], FOR_ALL] = {}
    kp: Annotated[dict[str, _Positive], FOR_ALL] = {}
    kd: Annotated[dict[str, _NonNegative], FOR_ALL] = {}
    geom_friction: Annotated[dict[str, _NonNegative], FOR_ALL] = {}
    contact_friction: Annotated[dict[str, _NonNegative], FOR_ALL] = {}
    action_delay: Annotated[Any, _read_by(_delay)] | None = None
    observation_noise: _Noise | None = None

    @property
    def is_empty(self) -> bool:
        """Whether it changes nothing."""
        return all(value in (None, {}) for _, value in self)

    @property
    def ranges(self) -> dict[tuple[str, str], Range]:
        """A dict of the shift's ranges. It is empty if there is no range.

        A key is a pair such as `("mass", "torso")`, or `("gravity", "")` for a field with no parts.
        """
        return {
            (field, pattern): value
            for field, given in self
            for pattern, value in sorted(
                given.items() if isinstance(given, dict) else [("", given)]
            )
            if isinstance(value, Range)
        }

    def with_values(self, values: Mapping[tuple[str, str], Any]) -> "Shift":
        """Returns a copy with these values, which are keyed as in `ranges`."""
        changed: dict[str, Any] = {}
        for (field, pattern), value in values.items():
            others = changed.get(field, getattr(self, field))
            changed[field] = others | {pattern: value} if pattern else value
        return self.model_copy(update=changed)

    def at(self, quantiles: Iterator[float]) -> "Shift":
        """Returns the shift with one value from each range, given a number in [0, 1] for each."""
        return self.with_values({key: one.at(next(quantiles)) for key, one in self.ranges.items()})

    @property
    def typical(self) -> "Shift":
        """The shift with each range at its middle, or at its first choice."""
        return self.at(0.0 if one.choice else 0.5 for one in self.ranges.values())


class Fitted(Spec):
    """The result of a fit: parameter changes, delays and noise. It applies after the shifts."""

    changes: dict[str, float]
    """Entries of a `Physics` vector, by name."""
    action_delay: NonNegative
    noise: tuple[NonNegative, ...]
    velocity_delay: NonNegative = 0.0
    """Like `action_delay` it counts control periods, and parts of one."""


class Robot(Spec):
    """A Gymnasium environment, and the shifts that it has been given, in order."""

    name: str
    xml_file: ModelFile | None = None
    registered_by: UserCode | None = None
    kwargs: Arguments = {}
    shifts: tuple[Shift, ...] = ()
    fitted: Fitted | None = None
    history: History | None = None

    def with_shifts(self, shifts: Iterable[Shift]) -> "Robot":
        return self.model_copy(update={"shifts": tuple(shifts)})

    def with_history(self, history: int | None) -> "Robot":
        return self.model_copy(update={"history": history or None})

    @property
    def has_ranges(self) -> bool:
        return any(shift.ranges for shift in self.shifts)

    def at(self, quantiles: Iterable[float]) -> "Robot":
        each = iter(quantiles)
        return self.with_shifts(shift.at(each) for shift in self.shifts)

    @property
    def typical(self) -> "Robot":
        """The robot with each range at its middle. It stands in where one model is needed."""
        return self.with_shifts(shift.typical for shift in self.shifts)

    def shifted(self, shift: Shift) -> "Robot":
        return self.with_shifts(self.shifts if shift.is_empty else (*self.shifts, shift))

    @property
    def action_delay(self) -> float:
        return self.fitted.action_delay if self.fitted else self._latest("action_delay")

    @property
    def observation_noise(self) -> float:
        return self._latest("observation_noise")

    def _latest(self, field: str) -> float:
        """Returns the last shift's value for `field`, or the greatest value of its range."""
        values = (getattr(shift, field) for shift in reversed(self.shifts))
        found = next((value for value in values if value is not None), 0.0)
        return float(max(found.ends) if isinstance(found, Range) else found)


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
