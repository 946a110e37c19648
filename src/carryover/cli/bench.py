"""carryover bench"""

import json
from typing import Annotated

import typer

from carryover.cli.terminal import AsJson, print_table, say
from carryover.errors import InputError, unknown


def bench(
    methods: Annotated[
        bool, typer.Option("--methods", help="Measure each transfer method instead.")
    ] = False,
    robot: Annotated[list[str] | None, typer.Option(help="Measure only this robot.")] = None,
    as_json: AsJson = False,
) -> None:
    """Measure training beside bare physics and other libraries, on one core."""
    if methods:
        from carryover.bench.methods import measure

        rows = measure(say)
    else:
        from carryover.bench import peers, sac, training
        from carryover.simulation.locomotion import LOCOMOTION

        for name in set(robot or ()) - LOCOMOTION.keys():
            raise InputError(unknown("robot", name, LOCOMOTION))
        if absent := peers.MODULES.keys() - peers.installed():
            say(f"Left out: {', '.join(sorted(absent))}. The extra `peers` installs them.")
        robots = robot or list(LOCOMOTION)
        rows = training.measure(robots, say) + sac.measure(robots, say)
    if as_json:
        print(json.dumps(rows, indent=2))
    else:
        print_table([list(rows[0]), *([str(value) for value in row.values()] for row in rows)])
