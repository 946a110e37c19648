"""carryover compare"""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from carryover.cli.terminal import AsJson, print_table, warn


def compare(
    results_a: Annotated[Path, typer.Argument(help="Results before, such as a copy of results/X.")],
    results_b: Annotated[Path, typer.Argument(help="Results after.")],
    as_json: AsJson = False,
) -> None:
    """Say what changed between two folders of results: settings, numbers and verdicts."""
    from carryover.verification.comparison import Results, compare_results

    found = compare_results(Results.open(results_a, warn), Results.open(results_b, warn))
    if as_json:
        print(json.dumps(found))
        return
    print("Runs:", ", ".join(f"{number} {what}" for what, number in found["runs"].items()))
    places = {"settings": ["setting"], "numbers": ["task", "method", "metric"]}
    for section, keys in (places | {"verdicts": ["claim", "task"]}).items():
        print(f"{section.capitalize()}:{'' if found[section] else ' no change'}")
        rows = (
            [
                *(str(row[key]) for key in keys),
                _shown(row["a"]),
                "->",
                _shown(row["b"]),
                _change(row),
            ]
            for row in found[section]
        )
        header = [
            *keys,
            "before",
            "",
            "after",
            "change [95% interval]" if section == "numbers" else "",
        ]
        print_table([header, *rows] if found[section] else [], "  ")


def _shown(value: Any) -> str:
    if value is None or isinstance(value, dict):
        return "absent" if value is None else "present"
    return f"{value:.6g}" if isinstance(value, float) else f"{value!s:.60}"


def _change(row: dict[str, Any]) -> str:
    if row.get("change") is None:
        return ""
    interval = "" if row["low"] is None else f" [{row['low']:.4g}, {row['high']:.4g}]"
    return f"{row['change']:+.4g}{interval}"
