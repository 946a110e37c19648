"""Bringing the ledger of revisions up to date, by training tiny runs and comparing digests."""

import ast
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from carryover.hashing import json_digest
from carryover.inputs.fingerprints import PACKAGE
from carryover.staleness.revisions import PARTS, fingerprint, modules_of
from carryover.study.run import without_blanks
from carryover.verification.retraining import retrain
from carryover.workflow.plan import make_plan

TINY_STUDIES = PACKAGE.parents[1] / "tests/tiny_studies"


def tiny_runs() -> dict[str, dict[str, Any]]:
    """Each tiny run's digest, its parts, and a hash of all else that decides its result."""
    found = {}
    for path in sorted(TINY_STUDIES.glob("*.yaml")):
        plan = make_plan(path)
        with tempfile.TemporaryDirectory() as scratch:
            stored = retrain(plan.runs, TINY_STUDIES, Path(scratch))
        for run in plan.runs:
            settings = without_blanks(run.identity["run"] | {"source_key": None})
            found[f"{run.task}/{run.method}"] = {
                "digest": stored[run.path].digest,
                "inputs": json_digest([settings, stored[run.path].source_digest])[:8],
                "parts": " ".join(sorted(run.code)),
            }
    return found


def constants(part: str) -> dict[str, str]:
    """The part's named numbers. Many are limits and clips, which a tiny run never reaches."""
    found = {}
    for file in modules_of(part):
        for node in ast.parse((PACKAGE / file).read_bytes()).body:
            if isinstance(node, ast.Assign):
                with suppress(ValueError, TypeError):
                    value = ast.literal_eval(node.value)
                    if all(isinstance(n, int | float) for n in _items(value)):
                        found[ast.unparse(node.targets[0])] = repr(value)
    return found


def _items(value: Any) -> tuple[Any, ...]:
    return value if isinstance(value, tuple) else (value,)


def updated(ledger: dict[str, Any], runs: dict[str, dict[str, Any]]) -> dict[str, Any]:
    """The ledger for the present code, whose tiny runs gave `runs`."""
    now = {part: fingerprint(part) for part in filter(None, set(PARTS.values()))}
    edited = {p for p, old in ledger["parts"].items() if old["fingerprint"] != now.get(p)}
    raised: set[str] = set()
    for name, run in runs.items():
        if (old := ledger["runs"].get(name, run))["digest"] != run["digest"]:
            parts = set(run["parts"].split())
            # With the same inputs and no edited part, the cause lies outside them all.
            raised |= parts & edited or (parts if old["inputs"] == run["inputs"] else set())
    entries = {}
    for part, mark in now.items():
        numbers = constants(part)
        entry = ledger["parts"].get(part, {"revision": 0, "constants": {}})
        renumbered = any(numbers.get(name, old) != old for name, old in entry["constants"].items())
        if part in raised or renumbered or not entry["revision"]:
            entry = {"revision": entry["revision"] + 1, "since": mark[:6]}
        entries[part] = entry | {"fingerprint": mark, "constants": numbers}
    return ledger | {"parts": entries, "runs": runs}
