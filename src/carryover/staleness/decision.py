"""The one decision: can a stored run stand for a wanted one?

It can if it has the wanted `Run.key`, if all that it read is as it was (reads/), and if its
physics engine and its source policy are the same.
"""

from typing import Any, NamedTuple

from carryover.differences import differences
from carryover.staleness.reads.current import CODE_KINDS, CurrentInputs
from carryover.store.folder import StoredRun
from carryover.study.index import SOURCE
from carryover.study.run import Run, without_blanks

_PLAIN = {"source_key": "source policy", "steps": "target_steps"}


class Stale(NamedTuple):
    reason: str
    is_code_alone: bool = False
    """Whether nothing but code has changed, so that `--reuse` may test if that matters."""


def why_stale(
    wanted: Run, stored: StoredRun, source: StoredRun | None, inputs: CurrentInputs
) -> Stale | None:
    """Returns why `stored` cannot be reused for `wanted`, or None if it can.

    `source` is the wanted run's source run, if that is finished.
    """
    if stored.format == 1:
        return Stale("stored in format 1, with other arithmetic")
    if stored.format == 2 and not stored.libraries:
        return Stale("stored in format 2, and its provenance.json is missing")
    changed = inputs.changed_reads(stored)
    same_source = stored.source_digest == (source and source.digest_with_files)
    is_code_alone = same_source and all(read.kind in CODE_KINDS for read in changed)
    if stored.key != wanted.key:
        then = stored.json("spec.json")
        same_settings = without_code(then["run"]) == without_code(wanted.identity["run"])
        return Stale(_key_changes(wanted, then), is_code_alone and same_settings)
    if changed:
        return Stale(inputs.describe(changed), is_code_alone)
    if not same_source:
        is_open = wanted.source and not source
        return Stale("if its source policy changes" if is_open else "source policy changed")
    return None


def without_code(spec: Any) -> Any:
    """A run's spec without the hashes of users' code, and without its source run's key."""
    if not isinstance(spec, dict):
        return spec
    if {"name", "digest"} <= spec.keys():
        return "code"
    return {
        name: value if name in ("options", "kwargs") else without_code(value)
        for name, value in without_blanks(spec).items()
        if name != "source_key"
    }


def _key_changes(run: Run, earlier: dict[str, Any]) -> str:
    then, now = (without_blanks(identity["run"]) for identity in (earlier, run.identity))
    places = ([key for key in d.keys if isinstance(key, str)] for d in differences(then, now))
    names, old = [_setting_name(keys, run) for keys in places], earlier["code"]
    parts = (f"{p} from {old[p]} to {new}" for p, new in run.code.items() if old.get(p, new) != new)
    if code := ", ".join(parts):
        names = [name for name in names if name != "source policy"]
    changed = f"{', '.join(dict.fromkeys(names))} changed" if names else ""
    return "; ".join(filter(None, [changed, code and f"code changed: {code}"])) or "code changed"


def _setting_name(keys: list[str], run: Run) -> str:
    if keys == ["steps"] and run.method == SOURCE:
        return "source_steps"
    if "shifts" in keys:
        return " ".join(keys[keys.index("shifts") + 1 :]).removesuffix(" *") or "shift"
    if keys[-1] == "digest":
        return {"code": "the method's code"}.get(keys[-2], keys[-2])
    return _PLAIN.get(keys[-1], keys[-1])
