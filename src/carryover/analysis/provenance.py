"""What made a study's runs, as their folders record it: software, settings, claims and time."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import pandas as pd

from carryover.analysis.runs import group_names
from carryover.analysis.sweeps import as_text
from carryover.store.folder import StoredRun
from carryover.study.index import Entry
from carryover.study.study import Study

_UNKNOWN = "not recorded"


def provenance(runs: Iterable[StoredRun]) -> dict[str, dict[str, int]]:
    """For each piece of software, how many runs each of its versions made."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for run in runs:
        record = run.provenance
        found = {name: record.get(name) for name in ("carryover", "commit")}
        found["study's commit"] = _study_commit(record.get("study"))
        found |= {name: record.get(name) for name in ("python", "machine")}
        for name, version in (found | run.libraries).items():
            counts[name][version or _UNKNOWN] += 1
    return {name: dict(versions) for name, versions in counts.items()}


def _study_commit(state: Mapping[str, Any] | None) -> str | None:
    if not state:
        return None
    return f"{state['commit']} ({'clean' if state['clean'] else 'with uncommitted changes'})"


def claims_stated(study: Study, stored: Mapping[Entry, StoredRun]) -> dict[str, str]:
    """For each of the study's claims, whether it was there before its differences could be seen.

    A seed's difference needs the runs of all of the claim's methods. So a new method's claim
    against stored baselines is stated in time.

    This proves nothing: an author can see the results, add the claim, and train the runs again.
    """
    if not study.claims:
        return {}
    known = {entry: run.provenance.get("claims", ()) for entry, run in stored.items()}
    found = {}
    for label, claim in study.claims.items():
        tasks, digest = set(study.tasks_of_claim(claim)), claim.digest
        entries = [e for e in stored if e.task in tasks and e.method in claim.methods]
        by_seed = defaultdict(list)
        for entry in entries:
            by_seed[entry.task, entry.seed].append(digest not in known[entry])
        trained = sum(method not in study.external for method in claim.methods)
        late = sum(len(old) for old in by_seed.values() if all(old) and len(old) == trained)
        new = sum(digest in known[entry] for entry in entries)
        if missing := sum(not stored[entry].provenance for entry in entries):
            found[label] = f"stated at an unknown time: {missing} runs came without provenance"
        elif late:
            share = f"{late} of its" if late < len(entries) else "its"
            found[label] = f"stated after {share} {len(entries)} runs were trained"
        elif reused := len(entries) - new:
            found[label] = f"stated before {new} of its runs were trained; {reused} existed already"
        elif entries:
            found[label] = f"stated before its {new} runs were trained"
    return found


def training_seconds(stored: Mapping[Entry, StoredRun]) -> dict[str, list[float]]:
    """By method, each run's seconds on one core. Runs that share a key were trained once."""
    found = defaultdict(list)
    for entry, run in {entry.key: (entry, run) for entry, run in stored.items()}.values():
        found[entry.method].append(sum(run.provenance.get("seconds", {}).values()))
    return found


def settings_table(runs: pd.DataFrame, stored: dict[Entry, StoredRun]) -> pd.DataFrame:
    folders, rows = {entry.path: run for entry, run in stored.items()}, []
    runs = runs[runs["part"] == "transfer"]
    for (task, method), paths in runs["path"].groupby([group_names(runs), runs["method"]]):
        run = folders[paths.iloc[0]]
        spec = run.json("spec.json")["run"]
        settings = {
            "robot": spec["target"]["name"],
            "steps": spec["steps"],
            "parameters": run.json("result.json")["parameters"],
            **{part: spec[part] for part in (spec["learner"], "method", "evaluation")},
        }
        rows += [(task, method, name, as_text(value)) for name, value in flat(settings)]
    return pd.DataFrame(rows, columns=["task", "method", "setting", "text"])


def flat(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, object]]:
    for name, value in settings.items():
        if isinstance(value, Mapping):
            yield from flat(value, f"{prefix}{name}.")
        elif value is not None:
            yield prefix + name, value
