"""Why a run will train, in a few words."""

from collections.abc import Iterator
from typing import Any

from carryover.staleness.keys import Run, without_blanks
from carryover.store.store import Store
from carryover.study.index import SOURCE
from carryover.workflow.plan import Plan
from carryover.workflow.reusable_runs import earlier_runs

_PLAIN = {"source_key": "source policy", "steps": "target_steps"}


def reason(plan: Plan, run: Run) -> str:
    """Compare the run with the closest earlier one of its name in the study's results."""
    if Store.default().partial(run.key).exists():
        return "unfinished"
    method, earlier = plan.folder(run).parent, list(earlier_runs(plan, run))
    if earlier and all(each.format == 1 for each in earlier):
        return "stored in format 1, with other arithmetic"
    changes = [_changes(run, each.json("spec.json")) for each in earlier if each.format > 1]
    if closest := min(filter(None, changes), key=len, default=None):
        return closest
    if method.exists():
        return "new seed"
    if method.parent.exists():
        return "new method"
    return "new family" if run.part == "meta" else "new task"


def _changes(run: Run, earlier: dict[str, Any]) -> str:
    now, then = (without_blanks(identity["run"]) for identity in (run.identity, earlier))
    names = [_name(keys, run) for keys in _differences(now, then, ())]
    old = earlier["code"]
    parts = (f"{p} from {old[p]} to {new}" for p, new in run.code.items() if old.get(p, new) != new)
    if code := ", ".join(parts):
        names = [name for name in names if name != "source policy"]
    changed = f"{', '.join(dict.fromkeys(names))} changed" if names else ""
    return "; ".join(filter(None, [changed, code and f"code changed: {code}"]))


def _name(keys: tuple[str, ...], run: Run) -> str:
    if keys == ("steps",) and run.method == SOURCE:
        return "source_steps"
    if "shifts" in keys:
        return " ".join(keys[keys.index("shifts") + 2 :]).removesuffix(" *") or "shift"
    if keys[-1] == "digest":
        return {"code": "the method's code"}.get(keys[-2], keys[-2])
    return _PLAIN.get(keys[-1], keys[-1])


def _differences(new: Any, old: Any, keys: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    if keys[-1:] == ("shifts",) and len(new or ()) == len(old or ()):
        new, old = ({str(i): shift for i, shift in enumerate(side)} for side in (new, old))
    if isinstance(new, dict) and isinstance(old, dict):
        for key in sorted(new.keys() | old.keys()):
            yield from _differences(new.get(key), old.get(key), (*keys, key))
    elif new != old:
        yield keys
