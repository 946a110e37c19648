"""The list of a study's runs, as the jobs that make tables and figures receive it."""

from pathlib import Path

from carryover.inputs.values import Spec
from carryover.study.study import Part, Study

SOURCE = "source"
"""The method of the runs that train source policies."""


class Entry(Spec):
    """One row of `runs.csv`. `path` starts at the study's results folder."""

    part: Part
    task: str
    method: str
    seed: int
    key: str
    path: str
    source_key: str | None = None


class Index(Spec):
    name: str
    study: Study
    runs: tuple[Entry, ...]
    only: tuple[str, ...] = ()
    """The patterns of `run --only`, to which `study` has been cut down."""
    file: str = ""
    """The study as a command names it, from the folder that holds `results/`."""


def read_index(path: Path) -> Index:
    return Index.model_validate_json(path.read_bytes())
