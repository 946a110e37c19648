"""What `make revisions` runs. With `--new-probe`, the ledger moves to this machine's arithmetic."""

import sys

from carryover.cli.terminal import reporting_errors
from carryover.determinism.numerics import LIBRARIES, numerics_probe, probe_differences
from carryover.errors import InputError
from carryover.saving import write_whole
from carryover.staleness.revisions import LEDGER, read_ledger
from carryover.store.folder import json_bytes
from carryover.verification.ledger import tiny_runs, updated
from carryover.workflow.processes import start_process


def main(arguments: list[str]) -> None:
    ledger = read_ledger()
    if other := probe_differences(ledger["numerics_probe"]):
        if "--new-probe" not in arguments:
            raise InputError(
                f"the ledger's digests come from other arithmetic in {', '.join(other)}. Use "
                "x86-64 Linux with AVX2 and the versions in constraints.txt. After upgrading "
                "those, run `make revisions ARGS=--new-probe`"
            )
        # Digests cannot be compared across probes, so only edited parts are raised.
        ledger["runs"] = {name: run | {"inputs": ""} for name, run in ledger["runs"].items()}
    new = updated(ledger, tiny_runs())
    new["numerics_probe"] = numerics_probe(LIBRARIES)
    for part, entry in sorted(new["parts"].items()):
        old = ledger["parts"].get(part, {})
        if old.get("revision") != entry["revision"]:
            print(f"{part}: raised to revision {entry['revision']}. Its runs will train again.")
        elif old != entry:
            print(f"{part}: edited, with the same results. It stays at revision {old['revision']}.")
    write_whole({LEDGER: json_bytes(new)})


if __name__ == "__main__":
    start_process()
    with reporting_errors():
        main(sys.argv[1:])
