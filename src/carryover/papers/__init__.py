"""All that is particular to one paper. The Snakefile imports this, so it must stay light."""

from carryover.papers import atl, matrixrl
from carryover.study.metrics import ON_SOURCE
from carryover.study.study import Study

PAPERS = {"atl": atl.PAPER, "matrixrl": matrixrl.PAPER}
_TRANSFER_FIGURES = (
    *("learning-curves", "learning-curves-log", "paired-area", "across-tasks"),
    *("performance-profiles", "source-curves", "differences"),
)


def figure_groups(study: Study) -> dict[str, str]:
    """The module that declares each group of figures that the study needs, in page order."""
    groups = {"transfer": "carryover.report.transfer_figures"} if study.transfer else {}
    if _is_scored_on_source(study):
        groups["sequences"] = "carryover.report.sequence_figures"
    groups |= {name: f"{p.package}.figures" for name, p in PAPERS.items() if p.is_in(study)}
    has_sweeps = study.swept or study.tunes
    return groups | ({"sweeps": "carryover.report.sweep_figures"} if has_sweeps else {})


def figure_kinds(study: Study) -> dict[str, str]:
    """The group of each built-in figure that the study can ask for."""
    kinds = dict.fromkeys(_TRANSFER_FIGURES if study.transfer else (), "transfer")
    if _is_scored_on_source(study):
        kinds |= dict.fromkeys(("sequence", *ON_SOURCE), "sequences")
    return kinds | {kind: n for n, p in PAPERS.items() if p.is_in(study) for kind in p.figures}


def _is_scored_on_source(study: Study) -> bool:
    tasks = study.transfer.tasks.values() if study.transfer else ()
    return any(task.is_scored_on_source for task in tasks)
