"""A user's own words: titles, names and captions, which are any text, and lists of labels."""

from typing import Annotated, Any

from pydantic import BeforeValidator

MAX_NAME, MAX_TITLE, MAX_CAPTION = 80, 200, 2000


def as_line(value: Any, most: int) -> str:
    if not isinstance(value, str):
        raise ValueError(f"must be text, not {value!r:.60}. Put it in quotes")
    text = " ".join(value.split())
    if not (0 < len(text) <= most and text.isprintable()):
        raise ValueError(f"must be 1 to {most} printable characters")
    return text


def _labels(value: Any) -> list[str]:
    labels = list(value) if isinstance(value, list | tuple) else [value]
    if not labels or not all(isinstance(label, str) for label in labels):
        raise ValueError("must be a label or a list of labels. Put one like 007 in quotes")
    if len(set(labels)) < len(labels):
        raise ValueError("this list has a label twice. Keep one")
    return labels


Labels = Annotated[tuple[str, ...], BeforeValidator(_labels)]
Name = Annotated[str, BeforeValidator(lambda value: as_line(value, MAX_NAME))]
Title = Annotated[str, BeforeValidator(lambda value: as_line(value, MAX_TITLE))]
Caption = Annotated[str, BeforeValidator(lambda value: as_line(value, MAX_CAPTION))]
