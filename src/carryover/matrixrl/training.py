"""Train one meta-learning run, and write its files."""

from pathlib import Path

import numpy as np
from safetensors.numpy import save

from carryover.matrixrl.experiment import run_experiment
from carryover.matrixrl.settings import MetaRun
from carryover.store.folder import write_csv, write_json


def train(spec: MetaRun, folder: Path) -> list[str]:
    """Write the run's files into `folder`, and return their names."""
    outcome = run_experiment(spec)
    tables = {f"{name}.csv": rows for name, rows in outcome.tables.items() if rows}
    for name, rows in tables.items():
        write_csv(folder / name, rows)
    biases = {f"after_{seen}": np.ascontiguousarray(bias) for seen, bias in outcome.biases.items()}
    biases["bias"] = biases[f"after_{max(outcome.biases)}"]
    (folder / "bias.safetensors").write_bytes(save(biases))
    write_json(folder / "result.json", outcome.tables["regret"][-1] | {"family": outcome.family})
    return [*tables, "bias.safetensors", "result.json"]
