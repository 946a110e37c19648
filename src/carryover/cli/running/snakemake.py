"""Starting Snakemake on a prepared study, and stopping it."""

import os
import shlex
import signal
import subprocess
import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from contextlib import suppress
from typing import IO

from carryover.cli.running.failures import report_failure
from carryover.cli.running.progress import Clock, Stages, follow
from carryover.cli.terminal import say
from carryover.errors import InputError
from carryover.workflow.checks.scalars import ScalarCheck
from carryover.workflow.live_curves import LiveCurves
from carryover.workflow.plan import PREPARED, SNAKEFILE, WORKFLOW
from carryover.workflow.prepare import Pending, with_later_stages, write_jobs
from carryover.workflow.processes import stop_jobs
from carryover.workflow.snakemake_command import rate_limit


def call_snakemake(
    studies: Sequence[Pending],
    locks: Sequence[IO[bytes]],
    arguments: Sequence[str],
    tensorboard: bool,
    cores: int | None,
    runs_alone: bool = False,
) -> None:
    """Run the jobs of all `studies`, or their missing runs alone. The log lies with the first."""
    plan, _, missing, _ = studies[0]
    (logs := plan.results / "logs").mkdir(parents=True, exist_ok=True)
    first_with_key: dict[str, str] = {}
    for study in studies:
        write_jobs(study, first_with_key)
    targets = [str(plan.manifest(run)) for run in missing] if runs_alone else []
    command = [sys.executable, "-P", "-m", "carryover.workflow.snakemake_command", *targets]
    (scalars := ScalarCheck(plan)).update()
    if scalars.first_runs and not runs_alone:
        command += ["--prioritize", *scalars.first_runs]
    command += [*rate_limit(arguments), "--snakefile", str(SNAKEFILE), *with_own_profile(arguments)]
    variables = os.environ | {PREPARED: "/".join(study.plan.name for study in studies)}
    if live := LiveCurves(plan, missing) if tensorboard else None:
        say(f"For live curves: {shlex.join(['tensorboard', '--logdir', str(live.folder)])}")
    clock = Clock(studies, cores)
    with (logs / "snakemake.log").open("wb") as log:
        # Snakemake shares the locks, so that they hold even if this process alone is killed.
        shared = [lock.fileno() for lock in locks]
        process = subprocess.Popen(command, env=variables, stderr=log, pass_fds=shared)
        try:
            follow(process, clock, Stages(studies, clock, live), live, scalars)
        except InputError:
            _stop(process)
            raise
        except KeyboardInterrupt:
            _stop(process)
            say("Interrupted. The same command resumes.")
            sys.exit(130)
        finally:
            if live:
                live.close()
    if process.returncode:
        studies = [with_later_stages(study) for study in studies]
        failed = next((study for study in studies if not study.products.are_built), studies[0])
        report_failure(failed, process.returncode, logs)


def with_own_profile(arguments: Sequence[str]) -> list[str]:
    """Name carryover's profiles by their paths: Snakemake looks in the current folder first."""
    parser = ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--workflow-profile", nargs="?", default="default", const="default")
    known, others = parser.parse_known_args(arguments)
    own = {path.name: str(path) for path in (WORKFLOW / "profiles").iterdir()}
    return [
        f"--workflow-profile={own.get(known.workflow_profile, known.workflow_profile)}",
        *others,
    ]


def _stop(snakemake: "subprocess.Popen[bytes]") -> None:
    """Snakemake cancels a cluster's jobs, and waits for local ones: a terminal would stop those."""
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.SIG_IGN)
    snakemake.send_signal(signal.SIGINT)
    while snakemake.poll() is None:
        stop_jobs()
        with suppress(subprocess.TimeoutExpired):
            snakemake.wait(0.2)
