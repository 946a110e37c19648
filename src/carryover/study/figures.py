"""A figure that a study asks for."""

from typing import Annotated, Any

from pydantic import BeforeValidator

from carryover.inputs.files import UserCode, UserFile
from carryover.inputs.values import Spec
from carryover.inputs.wording import Caption, Labels, Name, Title

SCALARS = "scalars"
META_FIGURES = (
    *("regret-by-episode", "regret-by-tasks", "regret-by-variance", "bias-error"),
    *("oracle-by-variance", "lambda-sweep", "bonus-sweep", "regret-bounds"),
)
"""These show families, and the other built-in figures tasks."""


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


class OwnFigure(Spec):
    """`kind` is `scalars`, a built-in figure's name, or the `module:function` in `code`."""

    kind: str
    code: UserCode | None = None
    files: tuple[UserFile, ...] = ()
    scalars: Labels | None = None
    tasks: Labels | None = None
    methods: Labels | None = None
    title: Title | None = None
    caption: Caption | None = None
    y_label: Annotated[tuple[Name, ...], BeforeValidator(_as_list)] | None = None
    """One for each scalar, or one for any other figure."""


def job_name(label: str) -> str:
    """As part of the name of a Snakemake rule."""
    return "".join(letter if letter.isalnum() else "_" for letter in label.lower())
