"""Adapt-to-Learn (Joshi and Chowdhary, arXiv 2105.04699)."""

from carryover.papers.atl.roles import variants
from carryover.papers.paper import Paper

PAPER = Paper(
    __name__,
    is_in=lambda study: bool(study.transfer and variants(study.transfer)),
    figures=(
        "intrinsic-return",
        "intrinsic-mean",
        "beta",
        "crippled-robot",
        "ablation",
        "shift-sweep",
    ),
)
