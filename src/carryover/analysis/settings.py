"""The settings that really ran, as each run's folder records them."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from carryover.analysis import metrics, roles
from carryover.analysis.intervals import t_interval
from carryover.analysis.runs import Groups
from carryover.analysis.sweeps import as_text
from carryover.study.transfer import TransferPart

_READINGS = ("intrinsic", "mix", "gradient", "normaliser", "start", "beta", "beta_rate")


def settings_table(groups: Groups) -> pd.DataFrame:
    rows = []
    for (task, method), (run, *_) in sorted(groups.items()):
        settings = {
            "robot": run.spec["target"]["name"],
            "steps": run.spec["steps"],
            "parameters": run.result["parameters"],
            **{part: run.spec[part] for part in ("ppo", "method", "evaluation")},
        }
        rows += [(task, method, name, as_text(value)) for name, value in _flat(settings)]
    return pd.DataFrame(rows, columns=["task", "method", "setting", "text"])


def _flat(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, object]]:
    for name, value in settings.items():
        if isinstance(value, Mapping):
            yield from _flat(value, f"{prefix}{name}.")
        elif value is not None:
            yield prefix + name, value


def ablation_table(part: TransferPart, groups: Groups) -> pd.DataFrame:
    """Each reading of ATL beside the default one, if the study has more than one."""
    reference = str(roles.of_kind(part, "atl"))
    variants = [label for label, entry in part.methods.items() if entry.settings.kind == "atl"]
    rows = []
    for (task, method), runs in groups.items():
        if len(variants) > 1 and method in variants:
            lead = t_interval(metrics.advantages(runs, groups[task, reference])[1]["area"])
            readings = (runs[0].spec["method"][name] for name in _READINGS)
            rows.append((task, method, *readings, reference, lead.value, lead.low, lead.high))
    return pd.DataFrame(
        rows, columns=["task", "method", *_READINGS, "baseline", "value", "low", "high"]
    )
