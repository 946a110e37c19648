"""`{tune: [a, b]}`: a method's candidates, their trials, and the winners that take its place.

A tuned method is read as a sweep. Its candidates are then set apart, and it keeps its plain label.
"""

from collections.abc import Mapping

from carryover.study.study import Study, Swept
from carryover.study.transfer import MethodEntry, TransferPart

Winners = dict[str, dict[str, str]]
"""By task and tuned method, the label of a candidate."""


def with_candidates_apart(study: Study, tuned: set[str]) -> Study:
    """Turns the sweeps of the methods `tuned` into their candidates."""
    if not (tuned and (part := study.transfer)):
        return study
    candidates = {label: one for label, one in part.methods.items() if _base(label) in tuned}
    methods: dict[str, MethodEntry] = {}
    for label, method in part.methods.items():
        methods.setdefault(_base(label) if label in candidates else label, method)

    def is_candidate(one: Swept) -> bool:
        return (one.part, one.axis) == ("transfer", "method") and one.label in candidates

    changes = {
        "transfer": part.model_copy(update={"methods": methods, "candidates": candidates}),
        "swept": tuple(one for one in study.swept if not is_candidate(one)),
        "tuned": tuple(filter(is_candidate, study.swept)),
    }
    return study.model_copy(update=changes)


def with_candidates_as_methods(part: TransferPart) -> TransferPart:
    """The part as it was read: each tuned method is replaced by all of its candidates."""
    methods: dict[str, MethodEntry] = {}
    for label, method in part.methods.items():
        methods |= {each: part.candidates[each] for each in part.candidates_of(label)} or {
            label: method
        }
    return part.model_copy(update={"methods": methods, "winners": {}})


def trials(study: Study) -> Study | None:
    """The study of every candidate on the tuning seeds, or None if no method is tuned."""
    if not (study.transfer and study.transfer.tuned_pairs()):
        return None
    part = with_candidates_as_methods(study.transfer)
    methods = {label: one for label, one in part.methods.items() if label in part.candidates}
    return Study(seeds=study.tuning_seeds).model_copy(
        update={
            "transfer": part.model_copy(update={"methods": methods}),
            "swept": tuple(one for one in study.tuned if one.label in methods),
        }
    )


def with_winners(study: Study, winners: Mapping[str, Mapping[str, str]]) -> Study:
    """Puts `winners` in place if they name a candidate for each tuned method and task."""
    if not ((part := study.transfer) and part.candidates):
        return study
    chosen: Winners = {}
    for task, method in part.tuned_pairs():
        if (label := winners.get(task, {}).get(method, "")) not in part.candidates_of(method):
            chosen = {}
            break
        chosen.setdefault(task, {})[method] = label
    return study.model_copy(update={"transfer": part.model_copy(update={"winners": chosen})})


def without_undecided(study: Study) -> Study:
    """Leaves out the tuned methods while they have no winners."""
    if not (part := study.transfer) or part.winners or not part.candidates:
        return study
    methods = {label: one for label, one in part.methods.items() if not part.candidates_of(label)}
    return study.model_copy(update={"transfer": part.model_copy(update={"methods": methods})})


def possible_winners(study: Study) -> list[Winners]:
    """A few choices of winners, among which each candidate wins on each of its tasks."""
    part = study.transfer or TransferPart(tasks={}, methods={})
    most = max((len(part.candidates_of(label)) for label in part.methods), default=0)
    choices: list[Winners] = [{} for _ in range(max(most, 1))]
    for task, method in part.tuned_pairs():
        labels = part.candidates_of(method)
        for place, winners in enumerate(choices):
            winners.setdefault(task, {})[method] = labels[place % len(labels)]
    return choices


def _base(label: str) -> str:
    return label.partition("@")[0]
