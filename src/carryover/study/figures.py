"""A figure that a study asks for."""

from carryover.study.files import UserCode, UserFile
from carryover.study.values import Spec
from carryover.study.wording import Caption, Labels, Name, Title

SCALARS = "scalars"
META_FIGURES = (
    *("regret-by-episode", "regret-by-tasks", "regret-by-variance", "bias-error"),
    *("oracle-by-variance", "lambda-sweep", "bonus-sweep", "regret-bounds"),
)
"""These show families, and the other built-in figures tasks."""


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
    y_label: Name | None = None


def job_name(label: str) -> str:
    """As part of the name of a Snakemake rule."""
    return "".join(letter if letter.isalnum() else "_" for letter in label.lower())
