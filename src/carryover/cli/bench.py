"""carryover bench"""

import json
from typing import Annotated

import typer

from carryover.cli.terminal import AsJson, print_table, say


def bench(
    methods: Annotated[
        bool, typer.Option("--methods", help="Measure each transfer method instead.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Measure training beside bare physics and Stable-Baselines3, on one core."""
    if methods:
        from carryover.bench.methods import measure

        rows = measure(say)
    else:
        from carryover.bench import sac, training

        rows = training.measure(say) + sac.measure(say)
    if as_json:
        print(json.dumps(rows, indent=2))
    else:
        print_table([list(rows[0]), *([str(value) for value in row.values()] for row in rows)])
