"""The workflow's rule graph, as Snakemake gives it."""

import re
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from carryover import SNAKEFILE

_WITH_EVERY_RULE = """
seeds: {start: 5, up_to: 10}
transfer:
  tasks: {real: {robot: Hopper-v5, logs: [log.csv]}}
  methods: [zero-shot, scratch]
meta: {families: [riverswim], methods: [no-bias, oracle]}
"""


def rule_graph():
    options = ["--snakefile", SNAKEFILE, "--configfile", "study.yaml", "--rulegraph", "mermaid-js"]
    with TemporaryDirectory() as folder:
        Path(folder, "study.yaml").write_text(_WITH_EVERY_RULE)
        Path(folder, "log.csv").touch()
        command = [sys.executable, "-m", "snakemake", *options]
        graph = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
    # Snakemake numbers and colours the rules in no fixed order.
    names = dict(re.findall(r"(id\d+)\[(\w+)\]", graph.stdout))
    edges = re.findall(r"(id\d+) --> (id\d+)", graph.stdout)
    lines = sorted(f"    {names[before]} --> {names[after]}" for before, after in edges)
    return "\n".join(["```mermaid", "flowchart LR", *lines, "```"])
