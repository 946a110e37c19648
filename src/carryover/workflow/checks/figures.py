"""The checks on a study's figures that need a user's code or the built-in papers."""

from carryover.errors import InputError, unknown
from carryover.papers import figure_kinds
from carryover.study.study import SCALARS
from carryover.workflow.plan import Plan


def check_figures(plan: Plan) -> None:
    """Refuse a figure that cannot be drawn."""
    kinds = [*figure_kinds((plan.whole or plan).study), SCALARS]
    for label, figure in plan.study.figures.items():
        with plan.origins.error_context("", "figures", label):
            if figure.code and not callable(figure.code.load()):
                raise InputError(f"{figure.kind} is no function. Name one", ("kind",))
            if not figure.code and figure.kind not in kinds:
                hint = "For your own, write `scalars: [NAME]` or `kind: module:function`."
                problem = unknown("figure of this study", figure.kind, kinds)
                raise InputError(f"{problem} {hint}", ("kind",))
