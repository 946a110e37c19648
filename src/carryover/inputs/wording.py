"""A user's own words: titles, names and captions, which are any text, and lists of labels."""

import unicodedata
from typing import Annotated, Any

from pydantic import BeforeValidator

MAX_NAME, MAX_TITLE, MAX_CAPTION = 80, 200, 2000


def as_line(value: Any, most: int) -> str:
    if value is None:
        raise ValueError("the value is missing. Give one, or remove the key")
    if not isinstance(value, str):
        raise ValueError(f"must be text, not {value!r:.60}. Put it in quotes")
    text = unicodedata.normalize("NFC", " ".join(value.split()))
    if not 0 < len(text) <= most or {"Cc", "Cs"} & {*map(unicodedata.category, text)}:
        raise ValueError(f"must be 1 to {most} characters, with no control characters")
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
