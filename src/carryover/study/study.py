"""A whole study, resolved: defaults filled in, sweeps expanded, labels sorted."""

from typing import Literal

from pydantic import JsonValue

from carryover.study.meta import MetaPart
from carryover.study.transfer import TransferPart
from carryover.study.values import Spec

Part = Literal["transfer", "meta"]
Venue = Literal["icml", "neurips", "iclr", "aistats", "aaai", "jmlr", "tmlr"]


class Swept(Spec):
    """One task (or family) or method that a sweep made from the entry labelled `base`."""

    part: Part
    axis: Literal["task", "method"]
    label: str
    base: str
    values: dict[str, JsonValue]
    """The swept settings by dotted name, such as `{"ppo.learning_rate": 0.001}`."""


class Study(Spec):
    seeds: tuple[int, ...]
    venue: Venue = "icml"
    transfer: TransferPart | None = None
    meta: MetaPart | None = None
    swept: tuple[Swept, ...] = ()
