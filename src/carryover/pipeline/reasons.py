"""Why a run will train, in a few words."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from carryover.errors import InputError
from carryover.pipeline.plan import Plan
from carryover.runs.folder import open_run
from carryover.runs.keys import Run
from carryover.runs.store import Store
from carryover.study.index import SOURCE

_PLAIN = {"source_key": "source policy", "steps": "target_steps"}


def reason(plan: Plan, run: Run) -> str:
    """Compare the run with the closest earlier one of its name in the study's results."""
    if Store.default().partial(run.key).exists():
        return "unfinished"
    method = plan.folder(run).parent
    changes = []
    for folder in method.glob(f"seed{run.spec.seed}-*"):
        with suppress(InputError):
            changes.append(_changes(run, open_run(folder).json("spec.json")))
    if closest := min(filter(None, changes), key=len, default=None):
        return f"{', '.join(closest)} changed"
    if method.exists():
        return "new seed"
    if method.parent.exists():
        return "new method"
    return "new family" if run.part == "meta" else "new task"


def _changes(run: Run, earlier: dict[str, Any]) -> list[str]:
    names = [_name(keys, run) for keys in _differences(run.identity["run"], earlier["run"], ())]
    modules = [keys[0] for keys in _differences(run.code, earlier["code"], ())]
    if modules:
        names.append(f"code of {', '.join(modules[:3])}{', ...' if modules[3:] else ''}")
    return list(dict.fromkeys(names))


def _name(keys: tuple[str, ...], run: Run) -> str:
    if keys == ("steps",) and run.method == SOURCE:
        return "source_steps"
    if "shifts" in keys:
        return " ".join(keys[keys.index("shifts") + 2 :]).removesuffix(" *") or "shift"
    if keys[-1] == "digest":
        return {"code": "the method's code"}.get(keys[-2], keys[-2])
    return _PLAIN.get(keys[-1], keys[-1])


def _differences(new: Any, old: Any, keys: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    if keys[-1:] == ("shifts",) and len(new) == len(old):
        new, old = ({str(i): shift for i, shift in enumerate(side)} for side in (new, old))
    if isinstance(new, dict) and isinstance(old, dict):
        for key in sorted(new.keys() | old.keys()):
            yield from _differences(new.get(key), old.get(key), (*keys, key))
    elif new != old:
        yield keys
