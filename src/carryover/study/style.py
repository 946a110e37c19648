"""The key `style`, and the colour that each method has in every figure of its study."""

import re
import zlib
from collections.abc import Iterable, Mapping
from itertools import chain, count
from typing import Annotated, Any

from pydantic import BeforeValidator, StrictBool

from carryover.inputs.values import Spec
from carryover.inputs.wording import Labels

# The commonest are from Okabe and Ito's and Paul Tol's schemes for colour-blind readers.
_RESERVED = {
    **{"scratch": "#0072B2", "atl": "#D55E00", "warm-start": "#009E73", "zero-shot": "#777777"},
    **{"atl-source": "#CC79A7", "residual": "#E69F00", "kickstarting": "#56B4E9"},
    **{"calibrate": "#332288", "darc": "#882255", "jump-start": "#999933"},
    **{"domain-randomisation": "#000000", "par": "#F28E7B", "atl-printed": "#B79CED"},
    **{"rma": "#9C7A5B", "source": "#44586B", "ours": "#8E2BC2"},
    **{"no-bias": "#4477AA", "low-bias": "#EE7733", "high-bias": "#228833", "frozen": "#999999"},
    **{"oracle": "#AA3377", "empirical-bayes": "#CCBB44"},
}
_FOR_OTHERS = (
    *("#C4122F", "#6B3A0A", "#E7298A", "#14B8C8"),
    *("#1E5C14", "#5566FF", "#C2A500", "#5DB812", "#004D55"),
)
COLOURS = (*_RESERVED.values(), *_FOR_OTHERS)


def _as_hex(value: Any) -> str:
    if isinstance(value, str) and re.fullmatch(r"#[0-9a-fA-F]{6}", value):
        return value.upper()
    from matplotlib.colors import is_color_like, to_hex  # Slow to import, and seldom needed.

    if not isinstance(value, str) or not is_color_like(value) or value.lower() == "none":
        problem = "the colour is missing" if value is None else f"{value!r:.60} is not a colour"
        raise ValueError(f'{problem}. Give a name such as crimson, or "#DC143C" in quotes')
    return to_hex(value).upper()


class Style(Spec):
    """How figures and printed tables show the methods. None of it reaches a run."""

    colors: dict[str, Annotated[str, BeforeValidator(_as_hex)]] = {}
    order: Labels | None = None
    """These methods come first."""
    seed_lines: StrictBool | None = None
    """By default, a panel has a line for each seed if there are few."""
    places: dict[str, int] = {}
    """Each method's place in `COLOURS`. It is not a key of the study file."""


def colour_places(
    labels: Iterable[str], placed: Mapping[str, int], chosen: Iterable[str] = ()
) -> dict[str, int]:
    """Gives each of `labels` a place in `COLOURS` of its own, which no later label can change.

    A label alone decides which place it wants, so their order matters only if two want the same.
    A built-in label wants the same colour in every study. Other labels take the colours of
    `_FOR_OTHERS`, and then those of built-in labels that the study does not use.

    Args:
        labels: In the order of the study file.
        placed: The labels that have their places already.
        chosen: Colours that the study sets by hand, which no other method gets.
    """
    places, reserved = dict(placed), list(_RESERVED)
    taken = {*places.values(), *(COLOURS.index(one) for one in chosen if one in COLOURS)}
    others = list(range(len(reserved), len(COLOURS)))
    for label in labels:
        if label not in places:
            start = zlib.crc32(label.encode()) % len(others)
            own = [reserved.index(label)] if label in reserved else []
            spare = chain(reversed(range(len(reserved))), count(len(COLOURS)))
            wanted = chain(own, others[start:], others[:start], spare)
            places[label] = next(place for place in wanted if place not in taken)
            taken.add(places[label])
    return dict(sorted(places.items()))
