"""The checks on a study's figures and names that need a user's code or the built-in papers."""

from collections.abc import Iterator

from carryover.errors import InputError, unknown
from carryover.papers import figure_kinds
from carryover.study.figures import SCALARS
from carryover.workflow.plan import Plan


def check_paper(plan: Plan) -> list[str]:
    """Refuse a figure that cannot be drawn, or give warnings."""
    kinds = [*figure_kinds((plan.whole or plan).study), SCALARS]
    for label, figure in plan.study.figures.items():
        with plan.origins.error_context("", "figures", label):
            if figure.code and not callable(figure.code.load()):
                raise InputError(f"{figure.kind} is no function. Name one", ("kind",))
            if not figure.code and figure.kind not in kinds:
                hint = "For your own, write `scalars: [NAME]` or `kind: module:function`."
                problem = unknown("figure of this study", figure.kind, kinds)
                raise InputError(f"{problem} {hint}", ("kind",))
    return list(_name_warnings(plan))


def _name_warnings(plan: Plan) -> Iterator[str]:
    for label, method in plan.study.transfer.methods.items() if plan.study.transfer else ():
        if "name" in method.settings.written:
            yield (
                f"{label}: its code reads the option `name`, so that is not its name in the "
                "report. To have both, give the option another key."
            )
