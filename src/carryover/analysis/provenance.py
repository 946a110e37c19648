"""The software that made a study's runs."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from carryover.runs.folder import StoredRun


def provenance(runs: Iterable[StoredRun]) -> dict[str, dict[str, int]]:
    """For each piece of software, how many runs each of its versions made."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for run in runs:
        record = run.json("provenance.json")
        found = {name: record[name] for name in ("carryover", "commit", "python", "machine")}
        for name, version in (found | record["libraries"]).items():
            counts[name][version or "not recorded"] += 1
    return {name: dict(versions) for name, versions in counts.items()}
