"""BUC-MatrixRL, which a study's `meta` part runs."""

from carryover.papers.paper import Paper
from carryover.study.study import META_FIGURES

PAPER = Paper(
    __name__,
    is_in=lambda study: study.meta is not None,
    figures=META_FIGURES,
)
