"""BUC-MatrixRL, which a study's `meta` part runs."""

from carryover.papers.paper import Paper
from carryover.study.study import META_FIGURES

_METHODS = ("no-bias", "low-bias", "high-bias", "frozen", "oracle", "empirical-bayes")
PAPER = Paper(
    __name__,
    is_in=lambda study: study.meta is not None,
    looks={method: place for place, method in enumerate(_METHODS)},
    figures=META_FIGURES,
)
