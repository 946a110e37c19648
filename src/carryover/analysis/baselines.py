"""Which of a study's methods stands for a kind of method, and which are its baselines."""

from collections.abc import Iterator

from carryover.study.metrics import DEFAULT_METRICS
from carryover.study.study import Study
from carryover.study.transfer import TransferPart


def of_kind(part: TransferPart, kind: str, among: list[str] | None = None) -> str | None:
    """The method labelled `kind`, or else the one of that kind that is nearest its defaults.

    Results play no part in the choice, so that no claim is judged on a lucky variant.
    """

    def distance(label: str) -> tuple[bool, int, str]:
        entry = part.methods[label]
        changed = len(entry.settings.model_dump(exclude_defaults=True))
        changed += sum(map(len, entry.overrides.values()))
        return label != kind, changed + (entry.target_steps is not None), label

    labels = part.methods if among is None else among
    found = (label for label in labels if part.methods[label].settings.kind == kind)
    return min(found, key=distance, default=None)


def baselines(study: Study, kinds: tuple[str, ...] = ("scratch", "warm-start")) -> list[str]:
    """Returns the labels of the methods that the others are compared with, the main one first."""
    assert study.transfer
    named = [study.baseline] if study.baseline else [of_kind(study.transfer, k) for k in kinds]
    return [label for label in named if label and label in study.methods("transfer")]


def baselines_of(study: Study, part: str) -> list[str]:
    """Returns the baselines of the part `transfer` or `meta`, and none if the study lacks it."""
    if part == "meta":
        return [study.meta.baseline] if study.meta and study.meta.baseline else []
    return baselines(study) if study.transfer else []


def against_baselines(study: Study) -> Iterator[tuple[str, str, str, str]]:
    """Yields the task, method, baseline and metric of each question of a study with no claims."""
    for part, metric in DEFAULT_METRICS.items():
        rivals = baselines_of(study, part)
        for at, rival in enumerate(rivals):
            shared = study.tasks_of(part, rival)
            for method in (one for one in study.methods(part) if one not in rivals[: at + 1]):
                tasks = (task for task in study.tasks_of(part, method) if task in shared)
                yield from ((task, method, rival, metric) for task in tasks)
