"""The ledger of revisions, held to the code and to this machine."""

import json
import subprocess
import sys

import pytest

from carryover.determinism.numerics import probe_differences
from carryover.staleness.revisions import PARTS, read_ledger, revisions


def test_the_ledger_is_up_to_date():
    marks = revisions(filter(None, set(PARTS.values())))
    assert [part for part in marks if marks[part].startswith("edited")] == [], "run make revisions"


def test_the_tiny_runs_give_the_ledgers_digests_on_this_machine():
    ledger = read_ledger()
    if other := probe_differences(ledger["numerics_probe"]):
        pytest.skip(f"this machine's arithmetic differs from the ledger's in {', '.join(other)}")
    code = (
        "import json; from carryover.workflow.processes import start_process; start_process();"
        "import carryover.transfer.training, torch, torch._dynamo;"  # Else each fork imports them.
        "from carryover.verification.ledger import tiny_runs; print(json.dumps(tiny_runs()))"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True)
    assert json.loads(done.stdout) == ledger["runs"], "run make revisions"
    reached = {part for run in ledger["runs"].values() for part in run["parts"].split()}
    assert reached == ledger["parts"].keys()
