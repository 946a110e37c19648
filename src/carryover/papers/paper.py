"""How a paper is declared."""

from collections.abc import Callable
from dataclasses import dataclass

from carryover.study.study import Study


@dataclass(frozen=True)
class Paper:
    """A package that declares this as `PAPER`, with a module for each job that it adds to.

    `analysis.ANALYSIS` adds tables and verdicts, `figures.figures` draws a group of figures, and
    `printed_tables.printed_tables` adds to the page and the LaTeX. Each job imports its own alone.
    `figures` names its figures, so that a study's choice among them is checked before training.
    """

    package: str
    is_in: Callable[[Study], bool]
    figures: tuple[str, ...]
