"""The answer of a study's `meta` part, for the top of its report."""

from collections.abc import Iterator

from carryover.analysis.files import Tables
from carryover.analysis.names import Names
from carryover.report.answer import ranked
from carryover.report.table import plain

MOST_FAMILIES = 2


def meta_answer(names: Names, tables: Tables) -> Iterator[str]:
    if not (part := names.study.meta):
        return
    regrets = tables["summary"].query("part == 'meta' and metric == 'transfer_regret'")
    kinds = regrets["method"].map({label: method.kind for label, method in part.methods.items()})
    for family in list(part.families)[:MOST_FAMILIES]:
        in_family = regrets["task"] == family
        # The oracle is given what the others must learn.
        learned = ranked(regrets[in_family & ~kinds.isin(["oracle", "no-bias"])])
        *_, best = learned or ranked(regrets[in_family])
        text = f"On {names.task(family)}, {names.method(best['method'])} has the least regret"
        if learned:
            text += " of the methods that meta-learn"
        text += f", {plain(best['value'])}"
        for plain_one in ranked(regrets[in_family & (kinds == "no-bias")])[-1:] if learned else ():
            text += f", against {plain(plain_one['value'])} with no meta-learning"
        yield f"{text}."
