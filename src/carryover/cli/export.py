"""carryover export"""

from pathlib import Path
from typing import Annotated

import typer

from carryover.cli.terminal import RunFolder, refuse_unwritable, write_new


def export(
    run_folder: RunFolder,
    output: Annotated[Path, typer.Option(help="The .onnx file to write.")],
) -> None:
    """Write a run's policy as ONNX: from `obs` to `actions`, with its normaliser and bounds."""
    refuse_unwritable(output, ".onnx")

    from carryover.cli.stored_run import stored_interface
    from carryover.exchange.onnx_out import onnx_bytes
    from carryover.transfer.policies import read_policy

    write_new(output, onnx_bytes(read_policy(run_folder), stored_interface(run_folder)))
    print(output)
