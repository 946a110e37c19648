"""The part of a study that `--only` chooses, as a study of its own."""

from collections.abc import Sequence
from itertools import product
from typing import Any

from carryover.errors import InputError
from carryover.study.index import SOURCE, Entry
from carryover.study.study import Study


def subset(study: Study, every: Sequence[Entry], chosen: Sequence[Entry]) -> Study:
    """`chosen` are among `every` run of the study."""
    runs = [run for run in chosen if run.method != SOURCE]
    exist = {(run.task, run.method, run.seed) for run in every if run.method != SOURCE}
    seeds = tuple(sorted({run.seed for run in runs}))
    changes: dict[str, Any] = {"seeds": seeds}
    labels: set[tuple[object, ...]] = set()
    for name, group in (("transfer", "tasks"), ("meta", "families")):
        own = {(run.task, run.method, run.seed) for run in runs if run.part == name}
        tasks, methods = ({each[at] for each in own} for at in (0, 1))
        if absent := exist.intersection(product(tasks, methods, seeds)) - own:
            raise InputError(
                "tables need each chosen method on each chosen task and seed, and --only leaves "
                "out {}/{}/seed{}. Add it, or give one pattern to a command".format(*min(absent))
            )
        part = getattr(study, name)
        changes[name] = _only(_only(part, group, tasks), "methods", methods) if own else None
        labels |= {*product([name], ["task"], tasks), *product([name], ["method"], methods)}
    changes["swept"] = tuple(s for s in study.swept if (s.part, s.axis, s.label) in labels)
    changes["external"] = {
        label: shown
        for label, curves in study.external.items()
        if (shown := {t: c for t, c in curves.items() if ("transfer", "task", t) in labels})
    }
    if len(runs) < sum(run.method != SOURCE for run in every):
        sizes = {label: len(study.tasks_of_claim(claim)) for label, claim in study.claims.items()}
        left_out = len(study.seeds) - len(seeds)
        changes |= {"is_partial": True, "seeds_left_out": left_out, "whole_claims": sizes}
    return study.model_copy(update=changes)


def _only(part: Any, group: str, labels: set[Any]) -> Any:
    kept = {label: entry for label, entry in getattr(part, group).items() if label in labels}
    return part.model_copy(update={group: kept})
