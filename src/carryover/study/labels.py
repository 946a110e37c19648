"""Lists of labelled entries, such as a study's tasks or claims."""

import re
from typing import Any

from carryover.errors import InputError
from carryover.inputs.values import MAX_LABEL, is_label
from carryover.study.document import Section


def check_entry(label: str, body: Any) -> None:
    if not is_label(label):
        raise InputError(
            f"the label {label!r} cannot name a folder or a table cell. Use up to "
            f"{MAX_LABEL} letters, digits and - _ . +, starting with a letter or digit",
            (label,),
        )
    if not isinstance(body, Section | None):
        raise InputError(f"must be keys and values, or nothing, not {body!r:.60}", (label,))


def labelled(written: Any, line: int) -> Section:
    """A mapping of labels, from one or from a list of names and one-entry mappings."""
    if isinstance(written, Section):
        return written.only(written)
    if not isinstance(written, list):
        raise InputError(f"must be a list in brackets or one label to a line, not {written!r:.60}")
    found = Section()
    for item in written:
        if not isinstance(item, str | Section):
            raise InputError(f"{item!r:.60} is not a name")
        for label, body in ({item: None} if isinstance(item, str) else item).items():
            if label in found:
                raise InputError(f"duplicate entry {label!r}. Keep one")
            found[label], found.lines[label] = body, getattr(item, "lines", {}).get(label, line)
    return found


def natural_order(label: str) -> tuple[list[str | float], str]:
    """Sort `x=2` before `x=10`."""
    pieces = re.split(r"(?<=[=x])(-?\d+(?:\.\d+)?(?:e[-+]\d+)?)", label)
    return [float(piece) if odd % 2 else piece for odd, piece in enumerate(pieces)], label
